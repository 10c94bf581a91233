#!/bin/sh
# Makes each of the project's library crates that the snippet names a dependency, at the project's locked versions.
set -e
cd stepwatch_snippet
if [ -f ../Cargo.lock ]; then cp ../Cargo.lock .; fi
for crate in .. ../* ../*/*; do
	if [ ! -f "$crate/Cargo.toml" ] || [ ! -f "$crate/src/lib.rs" ]; then continue; fi
	name=$(sed -n 's/^name *= *"\([^"]*\)".*/\1/p' "$crate/Cargo.toml" | head -n 1 | tr - _)
	if [ "$crate" = .. ] || grep -qw -- "$name" snippet.rs; then cargo add --quiet --path "$crate"; fi
done
cargo fetch --quiet
