"""Runs pytest with a test loop that serves stepwatch. A test stays within its call of `benchmark` between requests."""

from __future__ import annotations

import gc
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.util import find_spec
from typing import Any

from stepwatch_server import Request, Server

server = Server()

# These come after the server has put the checkout first on the path, since they may import it.
import pytest
from _pytest.runner import call_and_report


def time_calls(
    fixture: Any,
    request: Request,
    function: Callable[..., Any],
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    count: int,
) -> Any:
    collecting = gc.isenabled()
    if fixture._disable_gc:
        gc.disable()
    try:
        return request.time(function, args, kwargs, count)
    finally:
        if collecting:
            gc.enable()


def answer_if_done(fixture: Any, request: Request) -> None:
    if request.left <= 0:
        server.answer(**request.usage())
    if fixture.stats is None:  # a test may look at its figures
        fixture._make_stats(request.done).update(request.wall / 1e9)


def benchmark(fixture: Any, function_to_benchmark: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    fixture._mode = "benchmark(...)"
    result = None
    while request := server.next_for(fixture.fullname):
        result = time_calls(fixture, request, function_to_benchmark, args, kwargs, request.left)
        answer_if_done(fixture, request)
    return result


def pedantic(
    fixture: Any,
    target: Callable[..., Any],
    args: Sequence[Any] = (),
    kwargs: Mapping[str, Any] | None = None,
    setup: Callable[[], Any] | None = None,
    teardown: Callable[..., Any] | None = None,
    rounds: int = 1,
    warmup_rounds: int = 0,
    iterations: int = 1,
) -> Any:
    """Makes no more calls than the test asks for, which may use up its data. More take another run of the test."""
    fixture._mode = "benchmark.pedantic(...)"
    result = None
    for number in range(-warmup_rounds, rounds):
        request = server.next_for(fixture.fullname)
        if not request:
            fixture.cut_short = True
            break
        own_args, own_kwargs = (setup and setup()) or (args, kwargs or {})
        if number < 0:
            target(*own_args, **own_kwargs)
        else:
            result = time_calls(fixture, request, target, own_args, own_kwargs, iterations)
        if teardown:
            teardown(*own_args, **own_kwargs)
        if number >= 0:
            answer_if_done(fixture, request)
    return result


def run_test(item: Any) -> dict[str, Any]:
    """Gives the reply for a test that failed or was skipped. The fixtures of its module stay set up."""
    item.session._setupstate.teardown_exact(item)
    item._initrequest()
    reports = [call_and_report(item, "setup", log=False)]
    if reports[0].passed:
        reports.append(call_and_report(item, "call", log=False))
    fixture = item.funcargs.get("benchmark")
    reports.append(call_and_report(item, "teardown", log=False, nextitem=item.parent))
    item._report_sections.clear()
    if getattr(fixture, "cut_short", False):  # the test may count the calls
        return {}
    for report in reports:
        if report.failed:
            return {"error": failure_of(report)}
    if any(report.skipped for report in reports) or fixture.stats is None:
        return {"skipped": True}
    return {}


def failure_of(report: Any) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    return str(crash.message if crash else report.longreprtext)


class Plugin:
    def __init__(self) -> None:
        self.unloaded: list[dict[str, str]] = []

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)  # type: ignore[untyped-decorator, unused-ignore]
    def pytest_load_initial_conftests(self, early_config: Any, args: list[str]) -> Iterator[None]:
        """Undoes those of a project's usual options that keep benchmarks from running, or slow them."""
        options = early_config.known_args_namespace
        args += ["--benchmark-enable", "--benchmark-only"]
        if hasattr(options, "numprocesses"):
            args += ["-n0", "--dist=no"]
        if hasattr(options, "no_cov"):
            options.cov_source = []
            args.append("--no-cov")
        if "bench" in options.markexpr and "-m" not in sys.argv:
            args += ["-m", ""]
        early_config.pluginmanager.set_blocked("timeout")
        yield

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            cause = re.sub(r"^E +", "", report.longreprtext.splitlines()[-1])
            self.unloaded.append({"name": report.nodeid, "error": cause})

    def pytest_runtestloop(self, session: Any) -> bool:
        from pytest_benchmark.fixture import BenchmarkFixture

        BenchmarkFixture.__call__ = benchmark
        BenchmarkFixture.pedantic = pedantic
        items = {item.nodeid: item for item in session.items if "benchmark" in getattr(item, "fixturenames", ())}
        outcome: dict[str, Any] = {}
        while request := server.next():
            if request.verb == "list":
                server.answer(cases=[{"name": name, "id": name} for name in items] + self.unloaded)
            elif request.verb == "end":
                server.answer(**outcome)
            elif request.id not in items:
                server.answer(error=f"pytest did not collect {request.id} again")
            else:
                outcome = run_test(items[request.id])
                if outcome and server.pending and server.pending.id == request.id:
                    server.answer(**outcome)
        session.testsfailed = 0  # each failure has been told to whom it concerns
        return True


if __name__ == "__main__":
    if not find_spec("pytest_benchmark"):
        sys.exit(f"pytest-benchmark is not installed for {sys.executable}")
    # A project's usual options may block the plug-in, and -p comes after them.
    sys.exit(pytest.main(["-q", "-W", "ignore", "--tb=short", "-p", "benchmark", *sys.argv[1:]], plugins=[Plugin()]))
