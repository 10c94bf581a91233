package job

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"stepwatch/internal/measure"
	"stepwatch/internal/measure/sandbox"
)

// confined runs the experiment in a sandbox.
func (x *execution) confined(ctx context.Context) (err error) {
	work := filepath.Dir(filepath.Dir(x.dir))
	options := sandbox.Options{
		Home: filepath.Join(work, trustFolder(true), filepath.Base(x.dir), "home"), Scratch: work,
		Readable: x.Readable, Hidden: append(x.hidden(), work), Env: x.spec.Suite.With(x.spec.Variants...).Env,
		PassEnv: x.PassEnv, Trusted: x.spec.Trusted, Mirrors: x.Mirrors, Limits: x.Limits, Log: x.log,
	}
	var own layer
	if !x.spec.Trusted {
		if own, err = openLayer(x.dir, x.spec); err != nil {
			return passing{err}
		}
		defer own.prune()
		options.Layer, x.engine.CacheDir = own.home(), string(own)
	}
	if x.box, err = sandbox.New(options); err != nil {
		return passing{err}
	}
	defer func() { _ = x.box.Close() }() // the next sandbox removes what is left
	watched, stop := x.box.Watch(ctx)
	defer stop()
	err = x.experiment(watched)
	if own != "" && watched.Err() == nil {
		own.keep()
	}
	if err != nil {
		return cmp.Or(context.Cause(watched), err)
	}
	return nil
}

// hidden adds the files that SQLite keeps beside a database.
func (x *execution) hidden() []string {
	var paths []string
	for _, path := range x.Hidden {
		if absolute, err := filepath.Abs(path); err == nil && path != "" {
			paths = append(paths, absolute, absolute+"-wal", absolute+"-shm")
		}
	}
	return paths
}

func (x *execution) wrap(cmd *exec.Cmd, step measure.Step) error {
	if x.box != nil {
		return x.box.Wrap(cmd, sandbox.Access{
			Checkout: step.Checkout, Readable: step.Readable, Network: step.Network,
			Builds: step.Kind != measure.StepRun,
		})
	}
	if x.Workspace != nil {
		return nil
	}
	inherited := os.Environ()
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		passed := slices.Contains(x.PassEnv, name) || !slices.Contains(inherited, variable)
		return looksSecret().MatchString(name) && !passed
	})
	return nil
}

// looksSecret picks the variables that even trusted code outside the sandbox is not given.
var looksSecret = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(STEPWATCH_|PG|GIT_CONFIG_)|TOKEN|SECRET|PASSWORD|CREDENTIAL|_KEY`)
})
