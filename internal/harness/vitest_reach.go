package harness

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

var (
	scriptFile = regexp.MustCompile(`\.[cm]?[jt]sx?$`)
	// npmRecords matches what Node's tools write about each checkout: its paths, and its last run.
	npmRecords = regexp.MustCompile(`(^|/)node_modules/(\.bin/|\.vite|\.modules\.yaml$|\.pnpm-workspace-state)`)
)

// footprint is a helper's account of a probe.
type footprint struct {
	// Before and After stand for the code of changed files that the case's worker had run by then.
	Before, After string
	// Name is the case's, and Own stands for its function.
	Name, Own string
}

// Reach runs each case once on each side, and has the functions of the changed files note that they were entered.
// A case that enters the same code on both sides, and opens no changed file, runs the same code on the same data.
func (d vitestDriver) Reach(ctx context.Context, base Driver, changed []string, cases []Case) (map[string]Reach, error) {
	changed = slices.DeleteFunc(slices.Clone(changed), npmRecords.MatchString)
	sides := [2]vitestDriver{base.(vitestDriver), d}
	var probes vitestProbes
	for side, driver := range sides {
		probe, err := driver.newProbe(ctx, changed, cases)
		if err != nil {
			return nil, err
		}
		defer probe.close()
		probes[side] = probe
	}
	// vitest lists every folder as it starts, so folders are watched only once it has answered.
	if _, err := probes.ask(ctx, request{verb: verbEnd}); err != nil {
		return nil, err
	}
	for side, driver := range sides {
		if err := probes[side].watch.addFolders(driver.Root, driver.unshared(sides[1-side].Checkout, changed)); err != nil {
			return nil, err
		}
	}
	return probes.compare(ctx, cases), context.Cause(ctx)
}

// compare gives no answer for the cases that it does not get to.
func (probes vitestProbes) compare(ctx context.Context, cases []Case) map[string]Reach {
	reach := map[string]Reach{}
	differsOnImport := map[string]bool{}
	for _, c := range cases {
		file := vitestFileOf(c)
		if differsOnImport[file] {
			continue
		}
		prints, err := probes.run(ctx, c)
		// Vite keeps what it has read, so one opening may serve every later case.
		if err != nil || probes[0].watch.opened() || probes[1].watch.opened() {
			break
		}
		reach[c.Name] = reachByFootprints(prints[0], prints[1], probes[1].edited[file])
		if reach[c.Name] == Unreached {
			continue
		}
		differsOnImport[file] = prints[0].Before != prints[1].Before
		// A new worker keeps the next case from using what changed code has left in a cache.
		if _, err := probes.ask(ctx, request{verb: verbEnd}); err != nil {
			break
		}
	}
	return reach
}

// reachByFootprints is told whether the case's own file has changed.
func reachByFootprints(base, head footprint, edited bool) Reach {
	switch {
	case edited && head.Own == "": // it may have no notes, as in a project with a Vite of its own
		return Reached
	case base == head:
		return Unreached
	case edited && base.Name == head.Name && base.Own != head.Own:
		return OwnCode
	}
	return Reached
}

func vitestFileOf(c Case) string {
	file, _, _ := strings.Cut(c.ID, "\t")
	return file
}

type vitestProbe struct {
	helper  *lane
	command Command
	watch   *fileWatch
	// edited are the changed files that hold cases.
	edited map[string]bool
}

func (d vitestDriver) newProbe(ctx context.Context, changed []string, cases []Case) (*vitestProbe, error) {
	if err := d.writeChangedScripts(changed); err != nil {
		return nil, err
	}
	probe := &vitestProbe{helper: &lane{runner: d.Runner, life: ctx}, command: d.command(Case{})}
	probe.command.Env = append(probe.command.Env, probeVariable+"="+d.scratchPath(changedSourcesFile))
	files := map[string]string{}
	for _, c := range cases {
		files[absolute(d.Dir, vitestFileOf(c))] = vitestFileOf(c)
	}
	probe.edited = map[string]bool{}
	var watched []string
	for _, name := range changed {
		// vitest reads a benchmarks' file for the comment that names its environment, which the footprint covers.
		if file, holdsCases := files[absolute(d.Root, name)]; holdsCases && scriptFile.MatchString(name) {
			probe.edited[file] = true
		} else {
			watched = append(watched, name)
		}
	}
	var err error
	probe.watch, err = watchFiles(d.Root, watched, nil)
	return probe, err
}

func (p *vitestProbe) close() {
	p.helper.close()
	_ = p.watch.Close()
}

func (d vitestDriver) writeChangedScripts(changed []string) error {
	root, err := filepath.EvalSymlinks(d.Root)
	if err != nil {
		return err
	}
	scripts := map[string]map[string]string{}
	for _, name := range changed {
		if !scriptFile.MatchString(name) || !d.exists(filepath.Join(d.Root, name)) {
			continue
		}
		if len(scripts) == maxProbedSources {
			return errors.New("too many scripts differ")
		}
		source, err := d.read(filepath.Join(d.Root, name))
		if err != nil {
			return err
		}
		scripts[filepath.Join(root, name)] = map[string]string{"name": name, "source": string(source)}
	}
	content, err := json.Marshal(scripts)
	if err != nil {
		return err
	}
	return d.write(d.scratchPath(changedSourcesFile), content)
}

// vitestProbes are those of base and head, which go in step.
type vitestProbes [2]*vitestProbe

func (probes vitestProbes) run(ctx context.Context, c Case) ([2]footprint, error) {
	ctx, cancel := context.WithTimeout(ctx, probePatience(c))
	defer cancel()
	answers, err := probes.ask(ctx, request{verbRun, probeIterations(c), c.ID})
	return [2]footprint{answers[0].Footprint, answers[1].Footprint}, err
}

func (probes vitestProbes) ask(ctx context.Context, question request) (answers [2]reply, _ error) {
	var asking errgroup.Group
	for side, probe := range probes {
		asking.Go(func() error {
			return probe.helper.use(probe.command, "", func(helper *server) (err error) {
				answers[side], err = helper.ask(ctx, question)
				return err
			})
		})
	}
	err := asking.Wait()
	return answers, err
}
