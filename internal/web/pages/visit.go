package pages

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/report"
	"stepwatch/internal/store"
	"stepwatch/internal/web/auth"
	"stepwatch/internal/web/source"
	"stepwatch/internal/web/view"
)

// visit is one request for a page, with as much of its subject as has been opened.
type visit struct {
	*Pages
	ctx    context.Context
	w      http.ResponseWriter
	r      *http.Request
	query  url.Values
	status int
	page   page

	project  *store.Project
	projects []string
	settings *config.Config
	lines    []store.Line
	line     store.Line
	snapshot *view.Snapshot
}

// page is what the layout shows around a page's own Body.
type page struct {
	Title, Project, Scope string
	Home, SignIn          string
	Who                   auth.Identity
	Static, Behind        bool
	Sections              []option
	Projects              menu
	Branches, Configs     menu
	Body                  any
}

// Asset is the address of a style sheet, script or image.
func (p *page) Asset(name string) string {
	address := "assets/" + name + "?" + assets()[name].version
	if p.Static {
		return address
	}
	return "/" + address
}

func (p *Pages) newVisit(w http.ResponseWriter, r *http.Request) *visit {
	return &visit{
		Pages: p, ctx: r.Context(), w: w, r: r, query: r.URL.Query(), status: http.StatusOK,
		page: page{Who: auth.From(r.Context()), Static: p.site != nil},
	}
}

// openProject opens the project and line that the address names; there may be no line yet.
func (v *visit) openProject() (err error) {
	if v.project, err = v.Source.Project(v.ctx, v.query.Get("project")); err != nil {
		v.project = nil
		return err
	}
	v.page.Project = v.project.Name
	if v.settings, err = v.linkingSettings(); err != nil {
		return err
	}
	if v.projects, err = v.Source.Projects(v.ctx); err != nil {
		return err
	}
	if v.lines, err = v.project.Lines(v.ctx); err != nil || len(v.lines) == 0 {
		return err
	}
	v.line, err = source.Line(v.lines, v.query.Get("branch"), v.configIn("config"))
	return err
}

// linkingSettings are the project's, with the address that was imported with it if they have none.
func (v *visit) linkingSettings() (*config.Config, error) {
	settings := *v.Source.SettingsOf(v.project.Name)
	imported, err := v.project.Repository(v.ctx)
	settings.Origin = cmp.Or(settings.Origin, imported)
	return &settings, err
}

func (v *visit) configIn(parameter string) *bench.Config {
	if !v.query.Has(parameter) {
		return nil
	}
	return new(bench.Config(v.query.Get(parameter)))
}

// openHistory is openProject for pages that show the line's history.
func (v *visit) openHistory() error {
	if err := v.openProject(); err != nil {
		return err
	}
	if len(v.lines) == 0 {
		return errNoResults
	}
	return v.openLine(v.line)
}

func (v *visit) openLine(line store.Line) error {
	v.line = line
	snapshot, current, err := v.Source.Snapshot(v.ctx, v.project, line)
	v.snapshot, v.page.Behind = snapshot, err == nil && !current && v.site == nil
	v.page.Scope = v.lineTitle()
	return err
}

// lineTitle says "no labels" only where another configuration has some.
func (v *visit) lineTitle() string {
	if v.hasLabels() {
		return joined(v.line.Branch, configTitle(v.line.Config))
	}
	return joined(v.line.Branch)
}

func (v *visit) hasLabels() bool {
	return slices.ContainsFunc(v.lines, func(line store.Line) bool { return line.Config != "" })
}

// linesByNearness are where to look for what the visit's line lacks: its own branch, the main one, then the rest.
func (v *visit) linesByNearness() []store.Line {
	distance := func(line store.Line) int {
		switch {
		case line.Branch == v.line.Branch:
			return 0
		case line.Main && line.Config == v.line.Config:
			return 1
		case line.Main:
			return 2
		}
		return 3
	}
	nearerFirst := func(a, b store.Line) int { return distance(a) - distance(b) }
	return slices.SortedStableFunc(slices.Values(v.lines), nearerFirst)
}

// moveTo opens a line that has something which the visit's own lacks, and returns a notice of that.
func (v *visit) moveTo(line store.Line, subject string) (notice string, err error) {
	asked := v.page.Scope
	err = v.openLine(line)
	return fmt.Sprintf("There is no result for %s on %s. This page shows %s.", subject, asked, v.page.Scope), err
}

// readValues makes sure that the visit's snapshot has the values of some series.
func (v *visit) readValues(series ...int) error {
	filled, err := v.snapshot.With(v.ctx, series...)
	if err == nil {
		v.snapshot = filled
	}
	return err
}

func (v *visit) detection() *report.Detection {
	return &report.Detection{History: v.snapshot.History, Result: v.snapshot.Found}
}

// number reads the number in the path.
func (v *visit) number() (int64, error) {
	number, err := strconv.ParseInt(v.r.PathValue("number"), 10, 64)
	if err != nil {
		return 0, source.Missing("this page")
	}
	return number, nil
}

// to is the address of a page. On a static site it is a file's name, and asking for it has the file written.
func (v *visit) to(path string, pairs ...string) string {
	address := Address(path, pairs...)
	if v.site != nil {
		return v.site.fileFor(address)
	}
	return address
}

// link is the address of a page on the visit's own line.
func (v *visit) link(path string, pairs ...string) string { return v.linkOn(v.line, path, pairs...) }

func (v *visit) linkOn(line store.Line, path string, pairs ...string) string {
	return v.to(path, append(v.scope(line), pairs...)...)
}

func (v *visit) scope(line store.Line) []string {
	pairs := []string{"project", v.page.Project}
	if line.Config != "" || v.hasLabels() && line.Runs > 0 {
		pairs = append(pairs, "config", string(line.Config))
	}
	if !line.Main {
		pairs = append(pairs, "branch", line.Branch)
	}
	return pairs
}

// served is link for pages too many for a static site to hold; there it is empty.
func (v *visit) served(path string, pairs ...string) string {
	if v.site != nil {
		return ""
	}
	return v.link(path, pairs...)
}

// offerLines fills the menus of branches and configurations; address gives a line's page, or "" for none.
func (v *visit) offerLines(address func(store.Line) string) {
	v.page.Branches, v.page.Configs = menu{Label: "Branch"}, menu{Label: "Configuration"}
	for i, line := range v.lines {
		if line.Branch == v.line.Branch {
			v.page.Configs.add(configTitle(line.Config), address(line), line.Config == v.line.Config)
		}
		if v.site != nil || i > 0 && v.lines[i-1].Branch == line.Branch {
			continue
		}
		if alike, err := source.Line(v.lines, line.Branch, &v.line.Config); err == nil && alike.Branch == line.Branch {
			line = alike
		}
		v.page.Branches.add(line.Branch, address(line), line.Branch == v.line.Branch)
	}
}

// offerSamePage is offerLines for a page that every line has; pairs are the choices that go along.
func (v *visit) offerSamePage(pairs ...string) {
	v.offerLines(func(line store.Line) string { return v.linkOn(line, v.r.URL.Path, pairs...) })
}

type section struct {
	name, path string
	// parts are the first words of the paths that belong to it.
	parts []string
	// served marks what a static site lacks.
	served bool
}

var sections = []section{
	{"Overview", "/", []string{""}, false},
	{"Alerts", "/alerts", []string{"alerts"}, false},
	{"Changes", "/changes", []string{"changes", "commit"}, false},
	{"Benchmarks", "/benchmarks", []string{"benchmarks", "benchmark"}, false},
	{"Compare", "/compare", []string{"compare"}, false},
	{"Pull requests", "/pulls", []string{"pulls"}, false},
	{"Profiles", "/profiles", []string{"profiles"}, true},
	{"Jobs", "/jobs", []string{"jobs"}, true},
}

// frame fills in the header.
func (v *visit) frame() {
	v.page.Home = v.link("/")
	part, _, _ := strings.Cut(strings.TrimPrefix(v.r.URL.Path, "/"), "/")
	if v.site == nil && part != "signin" && v.status != http.StatusUnauthorized {
		v.page.SignIn = Address("/signin", "next", v.r.URL.RequestURI())
	}
	for _, s := range sections {
		if v.page.Who.Reads() && (!s.served || v.site == nil) {
			v.page.Sections = append(v.page.Sections, option{Name: s.name, URL: v.link(s.path), Current: slices.Contains(s.parts, part)})
		}
	}
	v.page.Projects.Label = "Project"
	for _, name := range v.projects {
		if v.site == nil {
			v.page.Projects.add(name, Address("/", "project", name), name == v.page.Project)
		}
	}
}

func configTitle(config bench.Config) string { return cmp.Or(config.Title(), "no labels") }
