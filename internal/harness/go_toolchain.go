package harness

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"go/version"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

//go:embed go_clock.go.txt
var goClockSource []byte

// goClockHooks are the places in testing/benchmark.go that go_clock.go.txt takes over, as Go 1.23 and later have them.
var goClockHooks = [][2]string{
	{"b.start = highPrecisionTimeNow()", "stepwatchStart()"},
	{"highPrecisionTimeSince(b.start)", "stepwatchElapsed()"},
	{"b.benchFunc(b)", "stepwatchRun(b)"},
	{"int64(r.MemAllocs) / int64(r.N)", "stepwatchPerOperation(r.MemAllocs, r.N)"},
	{"int64(r.MemBytes) / int64(r.N)", "stepwatchPerOperation(r.MemBytes, r.N)"},
}

// goToolchain is what the project's version of Go allows.
type goToolchain struct {
	program string
	env     []string
	// ldflags are those in GOFLAGS, which a flag would replace.
	ldflags string
	relinks bool
	// ownOverlay says that the project has an overlay, and Go takes only one.
	ownOverlay bool
	// overlay gives the testing package our clock. It and its file are empty where that cannot be done.
	overlay     map[string]string
	overlayFile string
}

func (t goToolchain) command(dir string, args []string) Command {
	return Command{Step: StepBuild, Args: append([]string{t.program}, args...), Dir: dir, Env: t.env}
}

func (d *goDriver) findToolchain(ctx context.Context) (goToolchain, error) {
	t := goToolchain{program: "go"}
	output, err := d.Run(ctx, t.command(d.Dir, strings.Fields("env -json GOROOT GOMODCACHE GOFLAGS GOVERSION")))
	if err != nil {
		return t, err
	}
	var env struct{ GOROOT, GOMODCACHE, GOFLAGS, GOVERSION string }
	if err := json.Unmarshal(output.Stdout, &env); err != nil {
		return t, fmt.Errorf("reading 'go env': %w", err)
	}
	t.ldflags = sortGoFlags(strings.Fields(env.GOFLAGS)).ldflags
	t.ownOverlay = strings.Contains(env.GOFLAGS, "-overlay")
	release, _, _ := strings.Cut(env.GOVERSION, " ")
	t.relinks = version.Compare(release, "go1.23") >= 0
	source, patched := hookGoClock(env.GOROOT)
	if !patched || t.ownOverlay {
		return t, nil
	}
	root := env.GOROOT
	if strings.HasPrefix(root, env.GOMODCACHE) { // a downloaded toolchain, which Go will overlay only by another name
		root = filepath.Join(d.Scratch, "goroot")
		err := d.inScratch(func(scratch *os.Root) error {
			return cmp.Or(scratch.RemoveAll("goroot"), scratch.Symlink(env.GOROOT, "goroot"))
		})
		if err != nil {
			return t, err
		}
		t.program = filepath.Join(root, "bin", "go")
		t.env = []string{"GOROOT=" + root}
	}
	testing := filepath.Join(root, "src", "testing")
	t.overlay = map[string]string{}
	t.overlayFile, err = d.writeOverlay("clock", t.overlay, map[string][]byte{
		filepath.Join(testing, "benchmark.go"): source,
		filepath.Join(testing, "stepwatch.go"): goClockSource,
	})
	return t, err
}

// hookGoClock gives testing/benchmark.go with the hooks in place, if it has them all.
func hookGoClock(goRoot string) ([]byte, bool) {
	original, _ := os.ReadFile(filepath.Join(goRoot, "src", "testing", "benchmark.go"))
	source := string(original)
	for _, hook := range goClockHooks {
		if !strings.Contains(source, hook[0]) {
			return nil, false
		}
		source = strings.ReplaceAll(source, hook[0], hook[1])
	}
	return []byte(source), runtime.GOOS == "linux"
}

// writeOverlay adds files to an overlay, and returns the file that describes it to the go command.
func (d *goDriver) writeOverlay(name string, overlay map[string]string, files map[string][]byte) (string, error) {
	return filepath.Join(d.Scratch, name+".json"), d.inScratch(func(scratch *os.Root) error {
		for original, content := range files {
			replacement := fmt.Sprintf("%s-%d.txt", name, len(overlay))
			overlay[original] = filepath.Join(d.Scratch, replacement)
			if err := scratch.WriteFile(replacement, content, 0o644); err != nil {
				return err
			}
		}
		description, err := json.Marshal(map[string]any{"Replace": overlay})
		return cmp.Or(err, scratch.WriteFile(name+".json", description, 0o644))
	})
}

// inScratch opens the folder through the worktree, since the measured code may have put a link in its place.
func (c *Checkout) inScratch(work func(*os.Root) error) error {
	worktree, err := os.OpenRoot(c.Root)
	if err != nil {
		return err
	}
	defer worktree.Close()
	name, err := filepath.Rel(c.Root, c.Scratch)
	if err != nil {
		return err
	}
	scratch, err := worktree.OpenRoot(name)
	if err != nil {
		return err
	}
	defer scratch.Close()
	return work(scratch)
}
