package main

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"stepwatch/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite the golden files in testdata/script")

// TestScripts runs the sessions in testdata/script. Beside testscript's own commands, they have:
//
//	stepwatch ARG...           must end with exit status 0
//	status N stepwatch ARG...  must end with exit status N
//	commit SUBJECT             commits all files here, in a repository that the first call makes
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:           filepath.Join("testdata", "script"),
		UpdateScripts: *update,
		Setup:         setUpScript,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"stepwatch": scriptCommand(func(ts *testscript.TestScript, args []string) { runStepwatch(ts, 0, args) }),
			"status":    scriptCommand(runWithStatus),
			"commit":    scriptCommand(commitAll),
		},
	})
}

// setUpScript fixes git's author and dates, so that the same files give the same hashes.
func setUpScript(env *testscript.Env) error {
	env.Setenv("ROOT", testenv.Root())
	env.Setenv("STEPWATCH_CACHE", filepath.Join(env.WorkDir, ".cache"))
	env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	for _, role := range []string{"AUTHOR", "COMMITTER"} {
		env.Setenv("GIT_"+role+"_NAME", "Test")
		env.Setenv("GIT_"+role+"_EMAIL", "test@example.invalid")
		env.Setenv("GIT_"+role+"_DATE", "2026-03-01T12:00:00Z")
	}
	return nil
}

func scriptCommand(run func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) == 0 {
			ts.Fatalf("this command needs arguments, and cannot be negated")
		}
		run(ts, args)
	}
}

func runWithStatus(ts *testscript.TestScript, args []string) {
	want, err := strconv.Atoi(args[0])
	if err != nil || len(args) < 3 || args[1] != "stepwatch" {
		ts.Fatalf("usage: status N stepwatch ARG...")
	}
	runStepwatch(ts, want, args[2:])
}

func runStepwatch(ts *testscript.TestScript, want int, args []string) {
	err := ts.Exec(testenv.Must(os.Executable()), args...)
	got := 0
	if exit, exited := errors.AsType[*exec.ExitError](err); exited {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("exit status %d, want %d", got, want)
	}
}

func commitAll(ts *testscript.TestScript, args []string) {
	ts.Check(ts.Exec("git", "init", "--quiet", "--initial-branch=main"))
	ts.Check(ts.Exec("git", "add", "--all"))
	ts.Check(ts.Exec("git", "commit", "--quiet", "--allow-empty", "--message", args[0]))
}
