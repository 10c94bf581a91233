"""Tells whether a case runs changed code, by importing the changed files with a trap in each changed function."""

from __future__ import annotations

import ast
import base64
import builtins
import json
import mmap
import os
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
TRAP = "__stepwatch_trap__"


def functions_in(node: ast.AST) -> Iterator[ast.FunctionDef | ast.AsyncFunctionDef]:
    """Yields the functions and methods that lie within no other function."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, FUNCTIONS):
            yield child
        else:
            yield from functions_in(child)


def is_inert(statement: ast.stmt) -> bool:
    """Reports whether a statement defines a function that can matter only once it is called."""
    if not isinstance(statement, FUNCTIONS) or statement.decorator_list or statement.name.startswith("__"):
        return False
    return not any(isinstance(node, ast.Call) for node in ast.walk(statement.args))


def start_of_code(function: ast.FunctionDef | ast.AsyncFunctionDef) -> int:
    """A docstring is data, which parser generators and others read without a call."""
    return 0 if ast.get_docstring(function, clean=False) is None else 1


def outline_of(source: bytes, other_names: set[str]) -> str:
    """Gives what an import does: a module without its functions' code, and without inert functions of its own."""
    module = ast.parse(source)
    module.body = [part for part in module.body if not is_inert(part) or getattr(part, "name", "") in other_names]
    for function in functions_in(module):
        del function.body[start_of_code(function) :]
    return ast.dump(module)


def names_in(module: ast.Module) -> set[str]:
    return {function.name for function in functions_in(module)}


def functions_by_place(module: ast.Module) -> dict[tuple[str, int], ast.FunctionDef | ast.AsyncFunctionDef]:
    """Tells namesakes, such as the methods of several classes, apart by their order."""
    places: dict[tuple[str, int], ast.FunctionDef | ast.AsyncFunctionDef] = {}
    counts: dict[str, int] = {}
    for function in functions_in(module):
        counts[function.name] = counts.get(function.name, 0) + 1
        places[function.name, counts[function.name]] = function
    return places


class ChangedFile:
    """One side's version of a file that differs. The other side's is None where it lacks the file."""

    def __init__(self, own: bytes, other: bytes | None) -> None:
        self.module = ast.parse(own)
        theirs = ast.parse(other or b"")
        self.same_outline = other is not None and (
            outline_of(own, names_in(theirs)) == outline_of(other, names_in(self.module))
        )
        known = {place: ast.dump(function) for place, function in functions_by_place(theirs).items()}
        ours = functions_by_place(self.module)
        self.functions = [function for place, function in ours.items() if known.get(place) != ast.dump(function)]

    def with_traps(self, path: str) -> CodeType:
        for function in self.functions:
            function.body.insert(start_of_code(function), ast.parse(TRAP + "()").body[0])
        return compile(self.module, path, "exec", dont_inherit=True)


class Probe:
    """Never opens a changed file, since stepwatch takes that for a use of it which no trap would show."""

    def __init__(self, plan: str) -> None:
        self.sources: dict[str, dict[str, str]] = json.loads(Path(plan).read_text("utf-8"))
        self.sprung = mmap.mmap(-1, 1)  # shared with the processes that a case forks
        setattr(builtins, TRAP, self.spring)
        plain_get_code = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            path = os.path.realpath(loader.path)
            if path not in self.sources:
                return plain_get_code(loader, name)
            file = self.changed_file(path)
            if not file.same_outline:
                self.spring()
            return file.with_traps(loader.path)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]

    def spring(self) -> None:
        self.sprung[0] = 1

    def changed_file(self, path: str) -> ChangedFile:
        own, other = self.sources[path]["own"], self.sources[path]["other"]
        return ChangedFile(base64.b64decode(own), None if other is None else base64.b64decode(other))

    def edited_functions(self, targets: list[str]) -> list[str]:
        """Names the changed functions in the benchmarks' own files."""
        folders = tuple(os.path.realpath(target) + os.sep for target in targets)
        paths = [path for path in self.sources if (path + os.sep).startswith(folders)]
        return [function.name for path in paths for function in self.changed_file(path).functions]

    def isolate(self, requests: Iterator[str]) -> Iterator[str]:
        """Serves each case in a fork, so that none uses what changed code left in a fixture or a cache for another."""
        yield next(requests)  # the list, which imports the suite
        for line in requests:
            self.sprung[0] = 0
            child = os.fork()
            if child == 0:
                yield line
                yield next(requests)  # the case's end
                os._exit(0)
            if os.waitpid(child, 0)[1] != 0:
                os._exit(1)
