"""Serves stepwatch's requests to run one case, for the helpers of pytest-benchmark and asv."""

from __future__ import annotations

import itertools
import json
import os
import resource
import site
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from stepwatch_probe import Probe

REQUESTS, REPLIES = 3, 4


class Clocks(NamedTuple):
    wall: int
    cpu: int
    own_cpu: int
    children_cpu: float
    queued: int | None
    switches: int

    @staticmethod
    def now() -> Clocks:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        schedule = about_thread("schedstat")
        return Clocks(
            wall=time.perf_counter_ns(),
            cpu=time.process_time_ns(),
            own_cpu=time.thread_time_ns(),
            children_cpu=(children.ru_utime + children.ru_stime) * 1e9,
            queued=int(schedule[1]) if schedule else None,
            switches=resource.getrusage(getattr(resource, "RUSAGE_THREAD", resource.RUSAGE_SELF)).ru_nvcsw,
        )


def about_thread(name: str) -> list[bytes]:
    try:
        with open("/proc/thread-self/" + name, "rb") as file:
            return file.read().split()
    except OSError:
        return []


class Request:
    """One request, with what has been measured for it so far."""

    def __init__(self, line: str) -> None:
        self.verb, wanted, self.id = line.rstrip("\n").split(" ", 2)
        self.wanted = int(wanted)
        self.done = self.wall = self.cpu = 0
        self.start = Clocks.now()

    @property
    def left(self) -> int:
        return self.wanted - self.done

    def time(self, function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any], count: int) -> Any:
        """Calls a function so many times, and gives its last result."""
        all_but_last = itertools.repeat(None, count - 1)
        cpu = time.process_time_ns()
        wall = time.perf_counter_ns()
        for _ in all_but_last:
            function(*args, **kwargs)
        result = function(*args, **kwargs)
        self.wall += time.perf_counter_ns() - wall
        self.cpu += time.process_time_ns() - cpu
        self.done += count
        return result

    def usage(self) -> dict[str, Any]:
        start, end = self.start, Clocks.now()
        wall, cpu = end.wall - start.wall, end.cpu - start.cpu
        blocked = end.switches > start.switches
        others = cpu - (end.own_cpu - start.own_cpu) + end.children_cpu - start.children_cpu
        if blocked and about_thread("children"):  # a pool of processes is not counted until it ends
            others += wall - cpu
        return {
            "iterations": self.done,
            "timed": {"wall": self.wall, "cpu": self.cpu},
            "whole": {"wall": wall, "cpu": cpu},
            "queued": None if start.queued is None or end.queued is None else end.queued - start.queued,
            "blocked": blocked,
            "others": others,
        }


class Server:
    """Holds a request until it is answered, so that the case that is set up can leave it to another."""

    def __init__(self) -> None:
        self.plan: dict[str, Any] = json.loads(Path(__file__).with_name("plan.json").read_text("utf-8"))
        self.pending: Request | None = None
        self.only = os.environ.pop("STEPWATCH_REQUEST", None)
        self.requests: Iterator[str]
        if self.only:
            self.requests = iter([self.only])
        else:
            os.set_inheritable(REQUESTS, False)
            os.set_inheritable(REPLIES, False)
            self.requests = os.fdopen(REQUESTS, encoding="utf-8", newline="\n")
            self.replies = os.fdopen(REPLIES, "w", encoding="utf-8")
        probe_plan = os.environ.pop("STEPWATCH_PROBE", None)
        self.probe = Probe(probe_plan) if probe_plan else None
        if self.probe:
            self.requests = self.probe.isolate(self.requests)
        self.import_own_code_first()

    def import_own_code_first(self) -> None:
        roots = self.plan["roots"]
        sys.path[:1] = roots
        given = [os.path.abspath(folder) for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep) if folder]
        os.environ["PYTHONPATH"] = os.pathsep.join(roots + given)  # for the processes that a benchmark starts
        sys.path.insert(len(roots), self.plan["site"])
        site.addsitedir(self.plan["site"])

    def next(self) -> Request | None:
        if self.pending is None:
            line = next(self.requests, None)
            self.pending = Request(line) if line else None
        return self.pending

    def next_for(self, case: str) -> Request | None:
        request = self.next()
        return request if request and request.id == case else None

    def answer(self, **reply: Any) -> None:
        request, self.pending = self.pending, None
        if request and request.verb == "try" and "error" not in reply:
            reply["error"] = self.foreign_import()
        if self.probe:
            reply["reached"] = bool(self.probe.sprung[0])
        if self.probe and "cases" in reply:
            reply["edited"] = self.probe.edited_functions(self.plan["targets"])
        if not self.only:
            print(json.dumps(reply), file=self.replies, flush=True)
        elif reply.get("error"):
            print(reply["error"], file=sys.__stderr__, flush=True)
            os._exit(1)

    def foreign_import(self) -> str:
        """Names a package of the checkout that was imported from a copy elsewhere, which both sides would share."""
        for name, own in self.plan["packages"].items():
            file = getattr(sys.modules.get(name), "__file__", None)
            if not file or Path(self.plan["checkout"]).resolve() in Path(file).resolve().parents:
                continue
            theirs = {module.name for module in Path(file).parent.glob("*.py")}
            ours = {module.name for module in Path(own).glob("*.py")}
            if 2 * len(theirs & ours) > len(theirs):  # or else it is another package of that name
                folder = os.path.relpath(Path(own).parent, self.plan["dir"])
                return (
                    f"{name} was imported from {Path(file).parent}, so this side does not run its own code. "
                    f"Give the suite env = {{ PYTHONPATH = '{folder}' }}, or uninstall that copy"
                )
        return ""
