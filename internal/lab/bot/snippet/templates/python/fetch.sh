#!/bin/sh
# Installs what is missing, and the project if it is a package, into the snippet's own folder.
set -e
# A version manager's shim would try to write to its own folder after pip has run.
python=$(python3 -c 'import sys; print(sys.executable)')
install() { "$python" -m pip install --quiet --disable-pip-version-check --target "$@"; }
"$python" -c 'import pytest_benchmark' 2>/dev/null || install stepwatch_snippet/lib pytest-benchmark
if [ -f setup.py ] || grep -qs '^\[build-system\]' pyproject.toml; then
	# Package discovery would take the snippet's folder for part of the project, unless it is hidden.
	mv stepwatch_snippet .stepwatch_snippet
	trap 'mv .stepwatch_snippet stepwatch_snippet' EXIT
	install .stepwatch_snippet/lib .
elif [ -f requirements.txt ]; then
	install stepwatch_snippet/lib -r requirements.txt
fi
