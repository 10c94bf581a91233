"""Serves stepwatch with the benchmarks of an asv suite, which asv's own runner finds and sets up."""

from __future__ import annotations

import gc
import hashlib
import itertools
import math
import os
import pickle
import re
import sys
import traceback
from pathlib import Path
from typing import Any

from stepwatch_server import Request, Server

server = Server()

# These come after the server has put the checkout first on the path, since they may be installed there.
from asv_runner._aux import update_sys_path
from asv_runner.discovery import disc_benchmarks, get_benchmark_from_name

SUITE = server.plan["targets"][0]


def list_cases() -> list[dict[str, str]]:
    update_sys_path(SUITE)
    cases = {}
    for benchmark in disc_benchmarks(SUITE):
        for index, values in enumerate(itertools.product(*benchmark.params)):
            parameters = re.sub(r" at 0x[0-9a-fA-F]+>", ">", ", ".join(values))
            name = f"{benchmark.name}({parameters})" if values else benchmark.name
            cases[name] = f"{benchmark.name}-{index}" if values else benchmark.name
    return [{"name": name, "id": case} for name, case in cases.items()]


def enter_cache(benchmark: Any) -> None:
    """Works in the folder of the benchmark's setup_cache, which runs once for a checkout."""
    key = hashlib.sha256(str(benchmark.setup_cache_key).encode()).hexdigest()[:16]
    folder = Path(__file__).with_name("asv") / key
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    if benchmark.setup_cache_key is None:
        return
    saved = folder / "cache.pickle"
    if server.probe or not saved.exists():  # a probe must see the code that fills it
        saved.write_bytes(pickle.dumps(benchmark.do_setup_cache()))
    cache = pickle.loads(saved.read_bytes())
    if hasattr(benchmark, "set_cache"):
        benchmark.set_cache(cache)
    elif cache is not None:  # before asv_runner 0.3
        benchmark.insert_param(cache)


def parameters_of(benchmark: Any) -> Any:
    return benchmark._build_params() if hasattr(benchmark, "_build_params") else benchmark._current_params


def time_calls(benchmark: Any, request: Request) -> None:
    """Sets up again as often as asv does, and like timeit holds the collector off."""
    each_call = benchmark._setups and getattr(benchmark, "_setup_isolates_timed_calls", False)
    while request.left > 0:
        benchmark.redo_setup()
        parameters = parameters_of(benchmark)
        gc.disable()
        try:
            request.time(benchmark.func, parameters, {}, 1 if each_call else benchmark.number or request.left)
        finally:
            gc.enable()


def measure(benchmark: Any, request: Request) -> dict[str, Any]:
    if type(benchmark).__name__ == "TimeBenchmark":
        time_calls(benchmark, request)
        return request.usage()
    benchmark.redo_setup()
    if type(benchmark).__name__ == "TimerawBenchmark":
        value = benchmark._get_timer(*parameters_of(benchmark)).timeit(benchmark.number) / benchmark.number
    else:
        value = benchmark.do_run()
    if value is None or math.isnan(value):
        return {"skipped": True}
    return {"value": float(value), "detail": benchmark.unit}


def serve(case: str, used: bool) -> None:
    benchmark = get_benchmark_from_name(SUITE, case)
    if benchmark.type == "peakmemory" and used:  # the peak is the whole process's, so it needs a new one
        sys.exit(0)
    enter_cache(benchmark)
    if benchmark.do_setup():
        server.answer(skipped=True)
        return
    try:
        while request := server.next_for(case):
            server.answer(**measure(benchmark, request))
    finally:
        benchmark.do_teardown()


def main() -> None:
    used = False
    while request := server.next():
        try:
            if request.verb == "list":
                server.answer(cases=list_cases())
            elif request.verb == "end":
                server.answer()
            else:
                serve(request.id, used)
        except NotImplementedError:
            server.answer(skipped=True)
        except Exception as error:  # noqa: BLE001 - whatever a benchmark raises fails that case alone
            traceback.print_exc()
            if server.pending and server.pending.id in (request.id, ""):
                server.answer(error=f"{type(error).__name__}: {error}")
        used = True


if __name__ == "__main__":
    main()
