package harness

import (
	"testing"

	"stepwatch/internal/bench"
)

const reachedLibrary = `
import functools

def cost(): return @@
def added_@@(): pass  # a comment: @@
def other(): return 0
def closure(): return lambda: @@

@functools.lru_cache
def cached(): return [0] * @@

class A:
    def size(self): return 0

class B:
    def size(self): return @@
`

const reachingCases = `
import inspect, os, pathlib, pytest
from concurrent.futures import ThreadPoolExecutor
import library

@pytest.fixture(scope="module")
def shared(): return library.cost()

def test_calls(benchmark): benchmark(library.cost)
def test_other(benchmark): benchmark(library.other)
def test_closure(benchmark): benchmark(library.closure())
def test_namesake(benchmark): benchmark(library.A().size)
def test_method(benchmark): benchmark(library.B().size)
def test_fixture(benchmark, shared): benchmark(range, shared)
def test_fixture_again(benchmark, shared): benchmark(range, shared)
def test_cache(benchmark): benchmark(len, library.cached())
def test_cache_again(benchmark): benchmark(len, library.cached())
def test_data(benchmark): benchmark(int, pathlib.Path("tests/data.txt").read_text())
def test_source(benchmark): benchmark(len, inspect.getsource(library))
def test_constant(benchmark): benchmark(__import__("constants").size)
def test_docstring(benchmark): benchmark(len, __import__("grammar").rule.__doc__)
def test_thread(benchmark): benchmark(range, ThreadPoolExecutor().submit(library.cost).result())
def test_process(benchmark): benchmark(range, os.system("cd src && python3 -c 'import library'"))
`

func TestOnlyThePytestCasesThatAChangeCannotAffectAreUnreached(t *testing.T) {
	needPython(t, "pytest_benchmark")
	got := reachOf(t, "pytest", bench.HarnessPytest,
		"README.md", "@@", "tests/data.txt", "@@", "tests/test_cases.py", reachingCases,
		"src/library.py", reachedLibrary, "src/constants.py", "SIZE = @@\ndef size(): return SIZE",
		"src/grammar.py", "def rule():\n    '@@'")
	if got != "unreached [test_namesake test_other test_sum], own []" {
		t.Error(got)
	}
}

func TestWhatAnImportRunsReachesEveryCase(t *testing.T) {
	needPython(t, "pytest_benchmark")
	got := reachOf(t, "pytest", bench.HarnessPytest,
		"src/library.py", "def size(): return @@\nSIZE = size()", "tests/conftest.py", "import library")
	if got != "unreached [], own []" {
		t.Error(got)
	}
}

func TestAnEditedPytestCaseIsNamed(t *testing.T) {
	needPython(t, "pytest_benchmark")
	const cases = "import pytest\n@pytest.mark.parametrize('n', ['a.b'])\ndef test_edited(benchmark, n): benchmark(int, @@)"
	got := reachOf(t, "pytest", bench.HarnessPytest, "tests/test_cases.py", cases)
	if got != "unreached [], own [test_edited]" {
		t.Error(got)
	}
}

func TestAnASVCaseIsReachedThroughItsCache(t *testing.T) {
	needPython(t, "asv_runner")
	const cases = `
import library

def time_calls(): library.cost()
def time_other(): library.other()

class Cached:
    def setup_cache(self): return library.cost()
    def time_cached(self, cache): range(cache)
`
	got := reachOf(t, "asv", bench.HarnessASV, "library.py", reachedLibrary, "asv/speed/cases.py", cases)
	if got != "unreached [time_other time_total], own []" {
		t.Error(got)
	}
}
