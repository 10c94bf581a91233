#!/bin/sh
set -e
cd stepwatch_snippet
cargo build --quiet --release --offline
cp "${CARGO_TARGET_DIR:-target}/release/snippet" .
