#!/bin/sh
# Runs apart from the project's own pytest settings, whose plug-ins may not be installed.
PYTHONPATH=$PWD/stepwatch_snippet/lib:$PWD:$PWD/src${PYTHONPATH:+:$PYTHONPATH}
export PYTHONPATH
cd stepwatch_snippet && exec python3 -m pytest -q -c /dev/null --rootdir . --noconftest -p no:cacheprovider snippet.py "$@"
