package job

import (
	"fmt"
	"strings"
	"testing"

	"stepwatch/internal/config"
	"stepwatch/internal/testenv"
)

const spinner = `#include <stdio.h>
__attribute__((noinline)) void steady(void) { for (volatile int i = 0; i < 10000000; i++); }
__attribute__((noinline)) void guilty(void) { for (volatile int i = 0; i < %[1]d * 10000000; i++); }
int main(void) { steady(); guilty(); printf("BenchmarkSpin 1 %%d ns/op\n", (1 + %[1]d) * 10000000); }
`

func TestProfilesInTheSandbox(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "cc")
	testenv.Program(t, "perf")
	executor, repo := sandboxed(t), testenv.NewRepo(t)
	spec := Spec{Kind: Compare, Profiler: true, Source: Source{URL: repo.Dir}, Suite: config.Suite{Build: "cc -g -O1 -o spin spin.c", Run: "./spin"}}
	repo.Write("spin.c", fmt.Sprintf(spinner, 1))
	spec.Base = repo.Commit("Spin")
	repo.Write("spin.c", fmt.Sprintf(spinner, 12))
	spec.Head = repo.Commit("Spin more")

	compared := succeed(t, executor, spec)
	if len(compared.Profiles) != 1 || compared.Profiles[0].Difference.Functions[0].Name != "guilty" {
		t.Fatalf("profiles %+v, warnings %q", compared.Profiles, compared.Warnings)
	}
	spec.Kind, spec.Base = Profile, ""
	alone := succeed(t, executor, spec)
	assembly, _ := alone.Artifact(alone.Profiles[0].Assembly)
	if page, _ := alone.Artifact(alone.Profiles[0].Page); page.Size == 0 || !strings.Contains(string(assembly.Data), "void guilty") {
		t.Errorf("no source beside the assembly:\n%s", assembly.Data)
	}
}
