//go:build unix

package measure

import (
	"fmt"
	"path/filepath"
	"testing"

	"stepwatch/internal/config"
	"stepwatch/internal/git"
	"stepwatch/internal/testenv"
)

func TestCargoCompilesDependenciesOnceAndEachSideItsOwnCode(t *testing.T) {
	testenv.Program(t, "cargo")
	t.Setenv("CARGO_TARGET_DIR", t.TempDir())
	log := filepath.Join(t.TempDir(), "compiled")
	manifest := "[package]\nname = '%s'\nversion = '1.0.0'\nedition = '2021'\n"
	dependency := testenv.NewRepo(t)
	dependency.Write("Cargo.toml", fmt.Sprintf(manifest, "dependency"))
	dependency.Write("src/lib.rs", "")
	dependency.Commit("first")

	repo := testenv.NewRepo(t)
	repo.Write("Cargo.toml", fmt.Sprintf(manifest+"[dependencies]\ndependency = { git = 'file://%s' }", "own", dependency.Dir))
	repo.Write("src/main.rs", `fn main() { println!("BenchmarkA 1 {} ns/op", own::TIME) }`)
	repo.Write("src/lib.rs", "pub const TIME: u32 = 100;")
	base := repo.Commit("fast")
	repo.Write("src/lib.rs", "pub const TIME: u32 = 300;")
	engine := &Engine{Repo: &git.Repo{Dir: repo.Dir}, CacheDir: t.TempDir()}
	suite := config.Suite{
		Build: "cargo build 2>&1 | grep -c 'Compiling dependency' >>$LOG; cargo build", Run: "${CARGO_TARGET_DIR:-target}/debug/own",
		Env: map[string]string{"LOG": log, "CARGO_HOME": t.TempDir(), "CARGO_TERM_COLOR": "never"},
	}
	outcome := mustCompare(t, engine, CompareRequest{Workload: Workload{Suite: suite}, Base: Side{Revision: base}})
	if c := outcome.Comparisons[0]; c.Base != 100 || c.Head != 300 {
		t.Errorf("measured %v and %v", c.Base, c.Head)
	}
	if counts := fmt.Sprint(linesOf(t, log)); counts != "[1 0]" {
		t.Error("the dependency's compilations in each build:", counts)
	}
}
