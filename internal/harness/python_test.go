//go:build unix

package harness

import (
	"os/exec"
	"path/filepath"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/testenv"
)

func needPython(t *testing.T, modules string) {
	t.Helper()
	t.Parallel()
	if exec.Command(systemPython, "-c", "import "+modules).Run() != nil {
		testenv.Lacks(t, systemPython+" lacks one of "+modules)
	}
}

const pytestCases = `
import hashlib, os, time
from concurrent.futures import ThreadPoolExecutor
import pytest

pytestmark = pytest.mark.benchmark

class TestSizes:
    @pytest.mark.parametrize("text", ["a, b", "é"])
    def test_upper(self, benchmark, text):
        assert benchmark(text.upper) == text.upper()
        assert benchmark.stats.stats.mean > 0

def test_sleep(benchmark): benchmark(time.sleep, 0.002)

def test_threads(benchmark):
    with ThreadPoolExecutor(2) as pool:
        benchmark(lambda: list(pool.map(hashlib.sha256, [bytes(1 << 21)] * 4)))

def test_used_up(benchmark):
    items = [1, 2, 3]
    benchmark.pedantic(items.pop, rounds=3)
    assert items == []

def test_set_up(benchmark): benchmark.pedantic(list.pop, setup=lambda: (([1],), {}), rounds=50, warmup_rounds=1)
def test_raises(benchmark): benchmark(lambda: 1 / 0)
def test_wrong(benchmark): assert benchmark(int) == 1, "a wrong result"
def test_crashes(benchmark): benchmark(os._exit, 7)
def test_skips(benchmark): pytest.skip()
def test_never_measures(benchmark): pass
`

func TestPytestIsDrivenWhateverItsUsualOptions(t *testing.T) {
	needPython(t, "pytest_benchmark, xdist")
	const file = "tests/test_cases.py::"
	d := checkOut(t, "pytest", config.Suite{Harness: bench.HarnessPytest},
		"pytest.ini", "[pytest]\naddopts = -p no:benchmark --benchmark-disable -n 2 -m 'not benchmark'\nfilterwarnings = error",
		"tests/test_cases.py", pytestCases,
		"tests/test_broken.py", "import absent\ndef test_a(benchmark): pass")
	cases := d.survey()
	d.expect(cases, map[string]string{
		"tests/test_sums.py::test_sum": "", "tests/test_broken.py": "No module named 'absent'",
		file + "TestSizes::test_upper[a, b]": "", file + `TestSizes::test_upper[\xe9]`: "",
		file + "test_sleep": "", file + "test_threads": "", file + "test_used_up": "", file + "test_set_up": "",
		file + "test_raises": "ZeroDivisionError", file + "test_wrong": "a wrong result",
		file + "test_crashes": "process ended",
	})
	showsSleep(t, cases[file+"test_sleep"])
	if !cases[file+"test_threads"].Parallel || cases[file+"test_sleep"].Parallel {
		t.Error("only the case with threads is parallel")
	}
	d.runsAlone(cases[file+"test_used_up"])
	d.agreesWith("python3 -m pytest -o addopts= tests/test_cases.py -k upper --benchmark-max-time=0.001 --benchmark-json=out >&2; cat out",
		cases[file+"TestSizes::test_upper[a, b]"])
}

func TestAnInstalledCopyIsNeverMeasured(t *testing.T) {
	needPython(t, "pytest_benchmark")
	installed := writeFiles(t, map[string]string{"sums/__init__.py": "def total(): pass"})
	// As a tool does that installs a project for editing, this goes before anything on the path.
	redirect := "import sys\nsys.path.insert(0, '" + filepath.ToSlash(installed) + "')"
	d := checkOut(t, "pytest", config.Suite{Harness: bench.HarnessPytest}, "tests/conftest.py", redirect)
	d.expect(d.survey(), map[string]string{"tests/test_sums.py::test_sum": "does not run its own code"})
}

const asvCases = `
import time

def time_sleep(): time.sleep(0.002)
def time_raises(): 1 / 0
def peakmem_list(): bytearray(1 << 20)
def track_depth(): return 7
track_depth.unit = "levels"
def timeraw_import(): return "import sums"

class Pops:
    params = [[1, 2], ["a"]]
    number = 1
    def setup_cache(self): return [0]
    def setup(self, cache, size, text):
        if size == 2:
            raise NotImplementedError
        self.items = list(cache)
    def time_pop(self, cache, size, text): self.items.pop()
`

func TestASVIsDriven(t *testing.T) {
	needPython(t, "asv_runner")
	d := checkOut(t, "asv", config.Suite{Harness: bench.HarnessASV}, "asv/speed/cases.py", asvCases)
	cases := d.survey()
	d.expect(cases, map[string]string{
		"totals.time_total": "", "cases.time_sleep": "", "cases.time_raises": "ZeroDivisionError", "cases.peakmem_list": "",
		"cases.track_depth": "", "cases.timeraw_import": "", "cases.Pops.time_pop(1, 'a')": "",
	})
	showsSleep(t, cases["cases.time_sleep"])
	d.runsAlone(cases["cases.Pops.time_pop(1, 'a')"])
	depth, peak := cases["cases.track_depth"].Results[0], cases["cases.peakmem_list"].Results[0]
	if depth.Value != 7 || depth.Unit != "levels" || peak.Metric != bench.MetricMaxRSS {
		t.Errorf("got %+v and %+v", depth, peak)
	}
}
