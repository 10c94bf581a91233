"""Writes what was allocated near the peak of memory as folded stacks, beside this file."""

from __future__ import annotations

import ast
import atexit
import functools
import os
import threading
import time
import tracemalloc
from pathlib import Path

FOLDER = Path(__file__).parent
FRAMES = 24
POLL_SECONDS = 0.002
# A snapshot is slow, so one is taken only when memory has grown by this factor.
GROWTH = 1.05


@functools.cache
def functions_in(file: str) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
    try:
        tree = ast.parse(Path(file).read_bytes())
    except (OSError, SyntaxError, ValueError):
        return []
    return [node for node in ast.walk(tree) if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))]


def label(frame: tracemalloc.Frame) -> str:
    """Adds the function, which tracemalloc does not keep. Inner functions come later in a walk."""
    name = "<module>"
    for node in functions_in(frame.filename):
        if node.lineno <= frame.lineno <= (node.end_lineno or 0):
            name = node.name
    return f"{name} ({frame.filename}:{frame.lineno})"


class Peak:
    def __init__(self) -> None:
        self.size = 0
        self.snapshot: tracemalloc.Snapshot | None = None
        self.lock = threading.Lock()

    def look(self) -> None:
        with self.lock:
            if tracemalloc.get_traced_memory()[0] > GROWTH * self.size:
                self.snapshot = None
                self.snapshot = tracemalloc.take_snapshot()
                self.size = tracemalloc.get_traced_memory()[0]

    def watch(self) -> None:
        while True:
            time.sleep(POLL_SECONDS)
            self.look()

    def write(self) -> None:
        self.look()
        with self.lock:
            tracemalloc.stop()
        stacks = self.snapshot.statistics("traceback") if self.snapshot else []
        with (FOLDER / f"{os.getpid()}.folded").open("w", encoding="utf-8") as out:
            for stack in stacks:
                if all(frame.filename != __file__ for frame in stack.traceback):
                    print(";".join(map(label, stack.traceback)), stack.size, file=out)


peak = Peak()
atexit.register(peak.write)
threading.Thread(target=peak.watch, daemon=True).start()
tracemalloc.start(FRAMES)
