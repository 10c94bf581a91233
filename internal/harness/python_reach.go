package harness

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// A probe repeats the set-up that cases share. Past this much time, it costs more than it saves.
const probeAllowance, probeAllowanceForCase = 5 * time.Second, 500 * time.Millisecond

// ownRecords matches what Python's tools write about each checkout: its paths, its version, and its last run.
var ownRecords = regexp.MustCompile(
	`(^|/)(\.pytest_cache/|\.venv/(bin/|pyvenv\.cfg$|.*\.pth$|.*\.dist-info/|.*/__editable__[^/]*$))`)

// Reach imports the changed files with a trap in every changed function, and runs each case once on each side.
// A case that springs no trap and opens no changed file runs the same code on the same data.
// A change to anything else in a module reaches all that import it.
func (d *pythonDriver) Reach(ctx context.Context, base Driver, changed []string, cases []Case) (map[string]Reach, error) {
	sides := [2]*pythonDriver{base.(*pythonDriver), d}
	changed = changedForPython(changed)
	for side, driver := range sides { // before either is watched
		if err := driver.writeChangedSources(sides[1-side].Checkout, changed); err != nil {
			return nil, err
		}
	}
	var found [2]map[string]Reach
	var probing errgroup.Group
	for side, driver := range sides {
		probing.Go(func() (err error) {
			found[side], err = driver.probe(ctx, sides[1-side].Checkout, changed, cases)
			return err
		})
	}
	if err := probing.Wait(); err != nil {
		return nil, err
	}
	for name, reach := range found[1] {
		if reach == Unreached && found[0][name] != Unreached {
			found[1][name] = Reached
		}
	}
	return found[1], context.Cause(ctx)
}

// changedForPython leaves out the files that differ in any two checkouts. Compiled files hold their own paths.
func changedForPython(changed []string) []string {
	isChanged := map[string]bool{}
	for _, name := range changed {
		isChanged[name] = true
	}
	return slices.DeleteFunc(slices.Clone(changed), func(name string) bool {
		folder, file := path.Split(name)
		if path.Base(folder) != "__pycache__" {
			return ownRecords.MatchString(name)
		}
		module, _, _ := strings.Cut(file, ".")
		source := path.Join(folder, "..", module+".py")
		return !isChanged[source] || ownRecords.MatchString(source)
	})
}

// probe gives no answer for the cases that it does not get to.
func (d *pythonDriver) probe(ctx context.Context, other *Checkout, changed []string, cases []Case) (map[string]Reach, error) {
	plan, err := d.plan()
	if err != nil || plan.Built {
		return nil, err
	}
	command := d.command(plan, 0)
	command.Env = append(command.Env, probeVariable+"="+d.scratchPath(changedSourcesFile))
	watch, err := watchFiles(d.Root, changed, d.unsharedData(other, changed))
	if err != nil {
		return nil, err
	}
	defer watch.Close()
	helper := &lane{runner: d.Runner, life: ctx}
	defer helper.close()
	reach := map[string]Reach{}
	err = helper.use(command, "", func(s *server) error { return probeInForks(ctx, s, watch, cases, reach) })
	return reach, err
}

func probeInForks(ctx context.Context, helper *server, watch *fileWatch, cases []Case, reach map[string]Reach) error {
	imported, err := helper.ask(ctx, request{verb: verbList})
	if err != nil {
		return err
	}
	reachesAll := imported.Reached || watch.opened()
	deadline := time.Now().Add(probeAllowance + probeAllowanceForCase*time.Duration(len(cases)))
	for _, c := range cases {
		switch {
		case slices.Contains(imported.Edited, pythonFunctionOf(c.ID)):
			reach[c.Name] = OwnCode
		case reachesAll || time.Now().After(deadline):
		default:
			reached, err := probeCase(ctx, helper, c)
			reachesAll = err != nil // the helper is past trusting
			if !watch.opened() && !reached && err == nil {
				reach[c.Name] = Unreached
			}
		}
	}
	return nil
}

func probeCase(ctx context.Context, helper *server, c Case) (reached bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, probePatience(c))
	defer cancel()
	run, runErr := helper.ask(ctx, request{verbRun, probeIterations(c), c.ID})
	end, endErr := helper.ask(ctx, request{verb: verbEnd})
	return run.Skipped || end.Reached, errors.Join(runErr, endErr)
}

var pythonFunction = regexp.MustCompile(`(\w+)(\[.*|-\d+)?$`)

// pythonFunctionOf takes pytest's or asv's ID of a case.
func pythonFunctionOf(id string) string {
	if match := pythonFunction.FindStringSubmatch(id); match != nil {
		return match[1]
	}
	return ""
}

// writeChangedSources gives the helper both sides' versions.
func (d *pythonDriver) writeChangedSources(other *Checkout, changed []string) error {
	root, err := filepath.EvalSymlinks(d.Root)
	if err != nil {
		return err
	}
	sources := map[string]map[string][]byte{}
	for _, name := range changed {
		if path.Ext(name) != ".py" || !d.exists(filepath.Join(d.Root, name)) {
			continue
		}
		if len(sources) == maxProbedSources {
			return errors.New("too many Python files differ")
		}
		own, err := d.read(filepath.Join(d.Root, name))
		if err != nil {
			return err
		}
		theirs, err := other.read(filepath.Join(other.Root, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		sources[filepath.Join(root, name)] = map[string][]byte{"own": own, "other": theirs}
	}
	content, err := json.Marshal(sources)
	if err != nil {
		return err
	}
	return d.write(d.scratchPath(changedSourcesFile), content)
}

// unsharedData leaves out modules: every import lists their folders, and one that is then imported springs a trap.
func (d *pythonDriver) unsharedData(other *Checkout, changed []string) []string {
	return slices.DeleteFunc(d.unshared(other, changed), func(name string) bool {
		return path.Ext(name) == ".py" || path.Ext(name) == ".pyc"
	})
}
