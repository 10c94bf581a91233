//go:build linux

package main

import (
	"strings"
	"testing"

	"stepwatch/internal/profile"
	"stepwatch/internal/profile/sampler"
	"stepwatch/internal/testenv"
)

func TestSharesAgreeWithPerf(t *testing.T) {
	t.Parallel()
	for _, tool := range []string{"perf", "objdump", "gcc"} {
		testenv.Program(t, tool)
	}
	if refusal := sampler.Probe(t.Context()).Refusal; refusal != nil {
		testenv.Lacks(t, refusal.Error())
	}
	r := &rig{dir: t.TempDir()}
	rec := r.record("C", []string{"-g"}, r.compile(c)...)
	p, err := profile.Open(rec.path, profile.Options{Threshold: 0.02})
	if err != nil {
		t.Fatal(err)
	}
	if gap, compared := methodGap(rec, p); gap > 1 || compared < 3 {
		t.Errorf("%d functions differ from perf report by up to %.2f points", compared, gap)
	}
	if gap, compared := instructionGap(rec, p); gap > 1 || compared < 20 {
		t.Errorf("%d instructions differ from perf annotate by up to %.2f points", compared, gap)
	}
}

func TestBoundariesAgreeWithObjdump(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "objdump")
	library := strings.TrimSpace(run("", testenv.Program(t, "gcc"), "-print-file-name=libm.so.6"))
	if faults, compared := boundaryFaults(library); faults > 0 || compared < 10_000 {
		t.Errorf("%d of %d boundaries differ in %s", faults, compared, library)
	}
}
