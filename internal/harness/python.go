package harness

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"stepwatch/internal/bench"
)

// pythonDriver is what pytest-benchmark and asv share: an interpreter that imports the checkout's own code,
// and a helper that stays alive in it.
type pythonDriver struct {
	*Checkout
	helper string
	// requirement is the harness's package, and runner is the module to install where it is missing, if any.
	requirement, runner string
	// targets finds the files or folders of the benchmarks.
	targets func(*project) []string
	results func(Case, reply) ([]bench.Result, error)
	plan    func() (pythonPlan, error)
}

// pythonPlan is read by the helper too.
type pythonPlan struct {
	Python   string   `json:"python"`
	Checkout string   `json:"checkout"`
	Dir      string   `json:"dir"`
	Targets  []string `json:"targets"`
	// Roots go first on the path, and Site holds what pip installed for this checkout.
	Roots []string `json:"roots"`
	Site  string   `json:"site"`
	// Packages has the folder of each of the project's own packages.
	Packages map[string]string `json:"packages"`
	// Built says that a build may have put the project's code where no comparison of the checkouts sees it.
	Built bool `json:"built"`
}

const (
	systemPython = "python3"
	pipInstall   = " -m pip install --quiet --disable-pip-version-check --target "
)

func (d *pythonDriver) Build(ctx context.Context) error {
	p, err := d.project()
	if err != nil {
		return err
	}
	plan := pythonPlan{Python: systemPython, Checkout: d.Root, Dir: d.Dir, Packages: map[string]string{}}
	targets := d.Suite.Packages
	if len(targets) == 0 {
		targets = d.targets(p)
	}
	if len(targets) == 0 {
		return fmt.Errorf("found no benchmarks of %s; name their folder in the suite's packages", d.Suite.Harness)
	}
	plan.Targets = d.inDir(targets)
	plan.Roots = []string{d.Dir}
	if d.Suite.Env["PYTHONPATH"] == "" {
		plan.Roots = d.inDir(importRoots(p))
	}
	for _, dir := range slices.Backward(pythonPackages(p)) {
		plan.Packages[path.Base(dir)] = filepath.Join(d.Dir, dir)
	}
	if err := d.install(ctx, p, &plan); err != nil {
		return err
	}
	if err := d.installHelpers(d.Scratch, "stepwatch_server.py", "stepwatch_probe.py", d.helper); err != nil {
		return err
	}
	return d.savePlan(plan)
}

func (c *Checkout) inDir(names []string) []string {
	var paths []string
	for _, name := range names {
		paths = append(paths, filepath.Join(c.Dir, filepath.FromSlash(name)))
	}
	return paths
}

// install gives the checkout its locked dependencies, or else just what the Python on PATH cannot have.
func (d *pythonDriver) install(ctx context.Context, p *project, plan *pythonPlan) error {
	plan.Site = d.scratchPath("site")
	locked := uvSync(p, d.requirement)
	var line string
	switch {
	case d.preparesItself():
		plan.Built = true
	case locked != "":
		uv := d.scratchPath("uv")
		line = "command -v uv || " + systemPython + pipInstall + quote(uv) + " uv && " +
			"PATH=$PATH:" + quote(filepath.Join(uv, "bin")) + " UV_PROJECT_ENVIRONMENT=.venv " + locked
	case makesFiles(p):
		plan.Built = true
		line = systemPython + pipInstall + quote(plan.Site) + " --no-deps --editable ."
	}
	if line != "" {
		if _, err := d.Run(ctx, Command{Step: StepFetch, Line: line}); err != nil {
			return err
		}
	}
	if own := filepath.Join(d.Dir, ".venv", "bin", "python"); d.exists(own) {
		plan.Python = own
	}
	if d.runner == "" {
		return nil
	}
	line = quote(plan.Python) + " -c 'import " + d.runner + "' 2>/dev/null || " +
		systemPython + pipInstall + quote(plan.Site) + " " + d.runner
	return d.runAll(ctx, Command{Step: StepFetch, Line: line})
}

// uvSync is the command that installs what uv.lock holds, or "" if the harness is not among that.
func uvSync(p *project, requirement string) string {
	if !strings.Contains(p.read("uv.lock"), `name = "`+requirement+`"`) {
		return ""
	}
	var manifest struct {
		Groups  map[string]any `toml:"dependency-groups"`
		Project struct {
			Extras map[string]any `toml:"optional-dependencies"`
		}
		Tool struct{ UV struct{ Conflicts []any } }
	}
	_ = toml.Unmarshal([]byte(p.read("pyproject.toml")), &manifest) // uv reports a broken manifest better
	holding := func(option string, lists map[string]any) (options string) {
		for _, name := range slices.Sorted(maps.Keys(lists)) {
			if strings.Contains(strings.ReplaceAll(fmt.Sprint(lists[name]), "_", "-"), requirement) {
				options += " " + option + " " + word(name)
			}
		}
		return options
	}
	extras := " --all-extras"
	if len(manifest.Tool.UV.Conflicts) > 0 {
		extras = holding("--extra", manifest.Project.Extras)
	}
	return "uv sync --quiet --frozen --all-packages" + extras + holding("--group", manifest.Groups)
}

// makesFiles reports whether the package needs files that only its build writes, and so a fresh checkout lacks.
func makesFiles(p *project) bool {
	signs := regexp.MustCompile(`version[-_]file\b|\bwrite_to\b|ext[-_]modules|rust_extensions|maturin|(?i:cython)|` +
		`mesonpy|scikit_build_core`)
	return signs.MatchString(p.read("pyproject.toml") + p.read("setup.py"))
}

// asideFolder matches the folders whose packages are samples, and no part of what is measured.
var asideFolder = regexp.MustCompile(`(^|/)(tests?|testing|docs?|examples?|samples?|fixtures|templates?)/`)

// importRoots are the folders in which the project, and each member of a workspace, keeps its packages.
func importRoots(p *project) []string {
	projects := []string{"."}
	for _, name := range p.names {
		if slices.Contains([]string{"pyproject.toml", "setup.py"}, path.Base(name)) && !asideFolder.MatchString(name) {
			projects = append(projects, path.Dir(name))
		}
	}
	var roots []string
	for _, dir := range projects {
		for _, folder := range []string{"src", "lib", "python", "."} {
			root := path.Join(dir, folder)
			isSource := func(name string) bool { return strings.HasPrefix(name, root+"/") && path.Ext(name) == ".py" }
			holdsCode := root == "." || slices.ContainsFunc(p.names, isSource) && !p.has(root+"/__init__.py")
			if holdsCode && !slices.Contains(roots, root) {
				roots = append(roots, root)
			}
		}
	}
	return roots
}

// pythonPackages are the folders of the packages that lie within no other, nearest to the top first.
func pythonPackages(p *project) []string {
	var packages []string
	for _, name := range p.names {
		inOther := slices.ContainsFunc(packages, func(dir string) bool { return strings.HasPrefix(name, dir+"/") })
		if strings.HasSuffix(name, "/__init__.py") && !inOther && !asideFolder.MatchString(name) {
			packages = append(packages, path.Dir(name))
		}
	}
	return packages
}

// Groups has one entry, since an interpreter takes longer to start than to survey a file.
func (d *pythonDriver) Groups(context.Context) ([]string, error) {
	return []string{d.Suite.Harness}, nil
}

// command gives both sides one seed for hashing, which orders sets and fills dictionaries, and each layout another.
func (d *pythonDriver) command(plan pythonPlan, layout int) Command {
	start := []string{plan.Python, d.scratchPath(d.helper)}
	command := Command{Step: StepRun, Args: slices.Concat(start, plan.Targets, d.Suite.Args)}
	if d.Suite.Env["PYTHONHASHSEED"] == "" {
		command.Env = []string{fmt.Sprint("PYTHONHASHSEED=", layout+1)}
	}
	// Many CI images set this, and each of the many interpreters would then compile all that it imports.
	command.Env = append(command.Env, "PYTHONDONTWRITEBYTECODE="+d.Suite.Env["PYTHONDONTWRITEBYTECODE"])
	return command
}

func (d *pythonDriver) Open(ctx context.Context, number int) (Layout, error) {
	plan, err := d.plan()
	if err != nil {
		return nil, err
	}
	layout := &served{Checkout: d.Checkout, results: d.results}
	layout.command = func(Case) Command { return d.command(plan, number) }
	return layout.open(ctx), nil
}

func (d *pythonDriver) Command(c Case, iterations int) (Command, error) {
	plan, err := d.plan()
	return once(d.command(plan, 0), c, iterations), err
}
