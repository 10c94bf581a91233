package profile

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"stepwatch/internal/profile/jit"
)

var (
	//go:embed hooks/sitecustomize.py
	siteHook string
	//go:embed hooks/spy.py
	spyHook string
	//go:embed hooks/peak.py
	peakHook string
)

// pythonHookName is what sitecustomize.py imports.
const pythonHookName = "stepwatch_hook.py"

// pythonLine is a frame as py-spy writes it: "decode (/src/json.py:12)".
var pythonLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\S+) \((.+\.py|<.+>):(\d+)\)$`) })

func pythonFrame(label string) (Frame, bool) {
	match := pythonLine().FindStringSubmatch(label)
	if match == nil {
		return Frame{}, false
	}
	file := strings.ReplaceAll(match[2], `\`, "/")
	line, _ := strconv.Atoi(match[3])
	name := fmt.Sprintf("%s (%s)", match[1], path.Base(file))
	return Frame{Name: name, Source: jit.TierPython, Kind: Interpreter, File: file, Line: line}, true
}

// hookPython makes every interpreter that the command starts run a script first.
func (r *recording) hookPython(script string) error {
	r.Env = prepended(r.environment(), "PYTHONPATH", r.scratch, string(os.PathListSeparator))
	_, siteErr := r.hook("sitecustomize.py", siteHook)
	_, err := r.hook(pythonHookName, script)
	return errors.Join(siteErr, err)
}

// findSpy looks for py-spy beside the program, in the project's environment and on the PATH.
func (c Command) findSpy(program string) string {
	for _, folder := range []string{filepath.Dir(program), filepath.Join(c.Dir, ".venv", "bin")} {
		absolute, _ := filepath.Abs(filepath.Join(folder, "py-spy"))
		if found, err := exec.LookPath(absolute); err == nil {
			return found
		}
	}
	found, _ := exec.LookPath("py-spy")
	return found
}

// recordPython samples Python's own functions and lines, in any version and without perf events.
func recordPython(ctx context.Context, command Command, options Options, program string) (*Profile, error) {
	spy := command.findSpy(program)
	if spy == "" {
		return nil, errNoFile
	}
	p, err := command.recordFiles(ctx, options, "*.folded", readSpy, func(r *recording) ([]string, error) {
		r.Env = append(r.environment(), "STEPWATCH_PY_SPY="+spy)
		return command.Args, r.hookPython(spyHook)
	})
	if err != nil {
		return nil, err
	}
	// The samples follow the wall clock, so they do not tell work from waiting.
	p.Runs, p.Elapsed = 0, 0
	p.note("This is from py-spy: native code and waiting count for the Python line that started them. --event " +
		"cpu-clock shows native code.")
	return p, nil
}

func readSpy(in io.Reader, title string, options Options) (*Profile, error) {
	parked := strings.Fields(pythonHookName + " threading.py thread.py queue.py selectors.py subprocess.py connection.py")
	c := newCollector(title, options)
	err := c.addFolded(in, pythonFrame, func(leaf Frame) bool {
		return !slices.Contains(parked, leaf.base()) || leaf.Own() && leaf.base() != pythonHookName
	})
	if err != nil {
		return nil, err
	}
	c.keepMeasuredStacks()
	return c.finish(), nil
}
