#!/bin/sh
# Installs what is missing, and the project if it is a package, into the snippet's own folder.
set -e
install="python3 -m pip install --quiet --disable-pip-version-check --target stepwatch_snippet/lib"
python3 -c 'import pytest_benchmark' 2>/dev/null || $install pytest-benchmark
if [ -f setup.py ] || grep -qs '^\[build-system\]' pyproject.toml; then
	# Package discovery would take the snippet's folder for part of the project, unless it is hidden.
	mv stepwatch_snippet .stepwatch_snippet
	trap 'mv .stepwatch_snippet stepwatch_snippet' EXIT
	python3 -m pip install --quiet --disable-pip-version-check --target .stepwatch_snippet/lib .
elif [ -f requirements.txt ]; then
	$install -r requirements.txt
fi
