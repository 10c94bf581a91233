package profile

import (
	"strings"
	"testing"
)

func TestAnAsvBenchmarksSetUpIsNotProfiled(t *testing.T) {
	const helper = "main (/h/stepwatch_asv.py:119);time_calls (/h/stepwatch_asv.py:66);"
	stacks := helper + "redo_setup (/site/_base.py:640);setup (/src/bench.py:8) 900\n" +
		helper + "time (/h/stepwatch_server.py:68);time_parse (/src/bench.py:12) 100\n"
	p, err := readSpy(strings.NewReader(stacks), "asv", Options{MeasuredOnly: true})
	if err != nil {
		t.Fatal(err)
	}
	if share := shareOf(p, "time_parse (bench.py)"); share != 1 || p.Samples != 100 {
		t.Errorf("the benchmark has a share of %v in %d samples, want all of 100", share, p.Samples)
	}
}
