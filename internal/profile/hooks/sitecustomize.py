"""Python loads this at its start. It runs the module of the same name that it hides, and then stepwatch's hook."""

import importlib
import importlib.machinery
import runpy
import sys
from pathlib import Path

others = [folder for folder in sys.path if Path(folder) != Path(__file__).parent]
hidden = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
if hidden and hidden.origin:
    runpy.run_path(hidden.origin)
importlib.import_module("stepwatch_hook")
