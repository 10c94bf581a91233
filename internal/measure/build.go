package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/git"
	"stepwatch/internal/harness"
	"stepwatch/internal/measure/process"
)

// privateFolder is where stepwatch keeps its own files in a worktree.
const privateFolder = ".stepwatch"

// Subject says what a side was.
type Subject struct {
	Label  string       `json:"label"`
	Commit bench.Commit `json:"commit,omitzero"`
	// Uncommitted says that it had changes on top of Commit.
	Uncommitted bool   `json:"uncommitted,omitempty"`
	Toolchain   string `json:"toolchain,omitempty"`
	// Cached says that an earlier build was used.
	Cached bool `json:"cached,omitempty"`
}

// Built is one side, ready to run. It must be closed.
type Built struct {
	Subject
	// Root is the worktree, and empty for a command in place. Dir is where commands run.
	Root, Dir string
	// Suite has the side's variants and the workload's arguments applied.
	Suite config.Suite

	engine   *Engine
	workload Workload
	env      []string
	// objects are the folders that the worktree's git reads.
	objects []string
	absent  []git.Submodule
	// entry holds the worktree in the cache.
	entry *entry
	// driver is nil for a command, and for a suite with a run command. driven is its worktree, and groups its parts.
	driver harness.Driver
	driven *harness.Checkout
	groups []string
	copies *rotation
	// elsewhere, if set, tells the cases that another shard measures.
	elsewhere func(benchmark string) bool
	// surveyed are the cases that its last survey found.
	surveyed []harness.Case
	// viaShell keeps a command from starting directly, when the other side's cannot.
	viaShell bool
	// warnings are from reading its results.
	warnings []string
	failures []bench.Failure
	// unwanted are the series that it produced and the workload left out.
	unwanted map[bench.Key]bool
}

// Build checks out and builds one side, or finds it in the cache.
func (e *Engine) Build(ctx context.Context, workload Workload, side Side) (*Built, error) {
	b, err := e.open(ctx, workload, side)
	if err != nil {
		return nil, err
	}
	if err := buildAll(ctx, b); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

// buildAll runs the sides' own commands in turn, since those may share files. Their drivers then work at once.
func buildAll(ctx context.Context, sides ...*Built) error {
	for _, b := range sides {
		if err := b.build(ctx); err != nil {
			return err
		}
	}
	defer sides[0].workload.Shard.narrow(sides) // once the groups are known
	if sides[0].driver == nil {
		return nil
	}
	defer sides[0].engine.ticking("building the benchmarks")()
	failures := make([]error, len(sides))
	var listing sync.WaitGroup
	for i, b := range sides {
		listing.Go(func() {
			b.groups, failures[i] = b.driver.Groups(ctx)
			failures[i] = b.blame(ctx, StepBuild, failures[i])
		})
	}
	listing.Wait()
	return cmp.Or(failures...)
}

// blame makes what a driver finds wrong the side's own fault.
func (b *Built) blame(ctx context.Context, kind StepKind, err error) error {
	if _, blamed := errors.AsType[*StepError](err); err == nil || blamed {
		return err
	}
	return cmp.Or[error](context.Cause(ctx), &StepError{Kind: kind, Side: b.Label, Err: err})
}

// open fixes a side's content. From here on the user may go on editing.
func (e *Engine) open(ctx context.Context, workload Workload, side Side) (*Built, error) {
	workload.Command = cmp.Or(side.Command, workload.Command)
	b := &Built{engine: e, unwanted: map[bench.Key]bool{}, workload: workload, Suite: workload.Suite.With(side.Variants...).With(config.Variant{Args: workload.Args})}
	b.workload.Suite, b.Label = b.Suite, cmp.Or(side.Label, side.Command, side.Revision, "the working tree")
	err := b.workload.check()
	if err != nil {
		return nil, err
	}
	if side.Command != "" {
		b.Dir, err = os.Getwd()
		b.setEnv(os.Environ())
		return b, err
	}
	if e.Repo == nil {
		return nil, git.ErrNoRepository
	}
	if b.Commit, err = e.Repo.Commit(ctx, cmp.Or(side.Revision, "HEAD")); err != nil {
		return nil, err
	}
	if b.Label == b.Commit.Hash {
		b.Label = bench.ShortHash(b.Label)
	}
	if side.Revision == "" {
		changed, err := e.Repo.Uncommitted(ctx)
		if err != nil {
			return nil, err
		}
		b.Uncommitted = len(changed) > 0
	}
	if err := b.claim(ctx); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	b.Root = b.entry.tree()
	b.copies = newRotation(b.Root)
	b.Dir = filepath.Join(b.Root, filepath.FromSlash(workload.Dir))
	b.setEnv(withoutSharedBuilds(git.WithoutRepository(os.Environ())))
	if workload.Command == "" {
		b.driven = &harness.Checkout{
			Root: b.Root, Dir: b.Dir, Scratch: filepath.Join(b.Root, privateFolder),
			Suite: b.Suite, Chosen: workload.Cases, Confined: e.Wrap != nil, Runner: runner{b},
		}
		b.driver, _ = harness.New(b.driven)
	}
	return b, nil
}

func (b *Built) setEnv(inherited []string) {
	for _, name := range slices.Sorted(maps.Keys(b.Suite.Env)) {
		inherited = append(inherited, name+"="+b.Suite.Env[name])
	}
	b.env = slices.Clip(inherited)
}

// claim takes the side's place in the cache, and has a worktree there, built or not.
func (b *Built) claim(ctx context.Context) error {
	repo := b.engine.Repo
	cache, err := openCache(b.engine.CacheDir)
	if err != nil {
		return err
	}
	b.engine.progress("checking out %s", b.Label)
	identify := repo.Tree
	if b.Uncommitted {
		identify = repo.Content
	}
	content, err := identify(ctx, b.Commit.Hash)
	if err != nil {
		return err
	}
	if b.entry, err = cache.claim(b.cacheKey(content)); err != nil || b.entry.record != nil {
		return err
	}
	return b.checkout(ctx)
}

// checkout fills the side's empty place in the cache.
func (b *Built) checkout(ctx context.Context) (err error) {
	var tree git.Worktree
	if b.Uncommitted {
		var content string
		tree, content, err = b.engine.Repo.Snapshot(ctx, b.Commit.Hash, b.entry.tree())
		b.entry.disposable = b.cacheKey(content) != b.entry.key // edited since
	} else {
		tree, err = b.engine.Repo.Checkout(ctx, b.Commit.Hash, b.entry.tree())
	}
	b.objects, b.absent = tree.Objects, tree.Absent
	return err
}

// cacheKey covers all that a build depends on, but for the toolchain's version, which only the worktree can tell.
func (b *Built) cacheKey(content string) string {
	var driven []any
	if b.workload.Command == "" && b.Suite.Run == "" {
		driven = []any{b.Suite.Harness, b.Suite.Packages, b.Suite.Args, harness.Stamp()}
	}
	commands := []any{b.Suite.Fetch, b.Suite.Build, b.Suite.Env, driven, toolchainStamp(b.Suite.Build), b.engine.Repo.SetUp.Stamp()}
	return digest(b.engine.Repo.Dir, content, b.workload.Dir, b.workload.Files, commands)
}

func (b *Built) build(ctx context.Context) error {
	if b.entry == nil {
		return nil
	}
	if record := b.entry.record; record != nil {
		b.objects = record.Objects
		toolchain, err := b.toolchain(ctx)
		if err != nil {
			return err
		}
		if toolchain == record.Toolchain {
			b.Toolchain, b.Cached = toolchain, true
			b.engine.logf("%s is already built", b.Label)
			return nil
		}
		if err := b.entry.clear(); err != nil { // another version of the toolchain made it
			return err
		}
		if err := b.checkout(ctx); err != nil {
			return err
		}
	}
	b.engine.logf("building %s", b.Label)
	defer b.engine.ticking("building " + b.Label)()
	if err := b.prepare(ctx); err != nil {
		return err
	}
	if err := b.borrowCrates(ctx); err != nil {
		return err
	}
	if err := b.runSteps(ctx); err != nil {
		return err
	}
	if b.Suite.Fetch == "" && b.Suite.Build == "" && b.driver == nil {
		return nil // a bare checkout is not worth keeping
	}
	return b.entry.keep(buildRecord{Recipe: b.recipe(), Toolchain: b.Toolchain, Objects: b.objects})
}

// prepare completes the worktree with the extra files and the submodules that this clone lacks.
func (b *Built) prepare(ctx context.Context) error {
	root, err := os.OpenRoot(b.Root)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for _, absent := range b.absent {
		cmd := b.inDir(exec.Command("git", "submodule", "update", "--init", "--recursive", "--", absent.Path), absent.Parent)
		cmd.Env = append(cmd.Env, "GIT_TERMINAL_PROMPT=0")
		if err := b.step(ctx, StepFetch, cmd); err != nil {
			return err
		}
	}
	for name, content := range b.workload.Files {
		name = path.Join(b.workload.Dir, name)
		if err := cmp.Or(root.MkdirAll(path.Dir(name), 0o755), root.WriteFile(name, []byte(content), 0o644)); err != nil {
			return &StepError{Kind: StepBuild, Side: b.Label, Err: err}
		}
	}
	if _, err := root.Stat(cmp.Or(b.workload.Dir, ".")); err != nil {
		return &StepError{Kind: StepBuild, Side: b.Label, Err: fmt.Errorf("it has no folder %s", b.workload.Dir)}
	}
	return root.MkdirAll(privateFolder, 0o755)
}

func (b *Built) runSteps(ctx context.Context) (err error) {
	for _, step := range []struct {
		kind StepKind
		line string
	}{{StepFetch, b.Suite.Fetch}, {StepBuild, b.Suite.Build}} {
		if step.line == "" {
			continue
		}
		if err := b.step(ctx, step.kind, b.inDir(process.Shell(step.line), b.Dir)); err != nil {
			return err
		}
	}
	if b.driver != nil {
		if err := b.driver.Build(ctx); err != nil {
			return b.blame(ctx, StepBuild, err)
		}
	}
	b.Toolchain, err = b.toolchain(ctx)
	return err
}

// inDir gives a command its folder and the side's environment.
func (b *Built) inDir(cmd *exec.Cmd, dir string) *exec.Cmd {
	cmd.Dir, cmd.Env = dir, append(slices.Clip(b.env), "PWD="+dir)
	return cmd
}

// Close removes the worktree, unless it holds a finished build, which the cache keeps.
func (b *Built) Close() error {
	if b == nil || b.entry == nil {
		return nil
	}
	if b.copies != nil {
		b.copies.clear()
	}
	entry := b.entry
	b.entry = nil
	return entry.release()
}
