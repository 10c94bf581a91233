package pages

import (
	"cmp"
	"errors"
	"fmt"
	"html/template"
	"slices"
	"strconv"
	"sync"

	"stepwatch/internal/bench"
	"stepwatch/internal/report"
	"stepwatch/internal/store"
	"stepwatch/internal/web/source"
)

// suggestedCommits is how many of the newest commits the form offers.
const suggestedCommits = 30

type comparePage struct {
	Summary, Problem     string
	Sides                [2]compareSide
	Configs, Suggestions []choice
	Tiles                []tile
	Rows                 []compareRow
	Pager                pager
	Cautions             []string
}

type compareSide struct {
	Name, Label string
	source.Side
}

type compareRow struct {
	Name       name
	Base, Head string
	Ratio      template.HTML
	Move       move
	Changed    bool
}

func (v *visit) compare() error {
	if err := v.openHistory(); err != nil {
		return err
	}
	body := &comparePage{Summary: "Any two recorded commits, branches, releases or configurations."}
	if err := v.fillCompareForm(body); err != nil {
		return err
	}
	base, head := body.Sides[0].Side, body.Sides[1].Side
	comparison, err := v.comparison(base, head)
	if errors.Is(err, store.ErrNotFound) {
		v.status, body.Problem = source.Status(err), sentence(err.Error())
		return v.show("compare", "Compare", body)
	}
	if err != nil {
		return err
	}
	body.Summary = runWords(comparison.Base) + "  →  " + runWords(comparison.Head)
	body.Tiles, body.Cautions = comparisonTiles(comparison), slices.Clone(comparison.Cautions)
	if onlyBase, onlyHead := len(comparison.OnlyBase), len(comparison.OnlyHead); onlyBase+onlyHead > 0 {
		body.Cautions = append(body.Cautions, fmt.Sprintf("Left out: %d series that only the base has, and %d that only the head has.", onlyBase, onlyHead))
	}
	var asked []string
	for _, parameter := range []string{"base", "head", "base_config", "head_config"} {
		if v.query.Has(parameter) {
			asked = append(asked, parameter, v.query.Get(parameter))
		}
	}
	shown, pager := paginate(v, comparison.Comparisons, asked...)
	body.Pager = pager
	if line, err := source.Line(v.lines, v.line.Branch, &base.Config); err == nil {
		v.line = line // where the rows' histories are
	}
	for _, c := range shown {
		scale := c.Unit.ScaleFor(c.Base, c.Head)
		row := compareRow{Name: v.nameOf(c.Measure), Base: scale.Format(c.Base), Head: scale.Format(c.Head), Changed: c.Changed(),
			Ratio: template.HTML(report.RatioWithInterval(c.Ratio, c.Low, c.High).HTML()), Move: newMove(c.Verdict, c.Ratio, c.Base)}
		body.Rows = append(body.Rows, row)
	}
	return v.show("compare", "Compare", body)
}

// comparison is worked out once for all its pages on a static site.
func (v *visit) comparison(base, head source.Side) (*source.Comparison, error) {
	compare := func() (*source.Comparison, error) { return v.Source.Compare(v.ctx, v.project, base, head) }
	if v.site == nil {
		return compare()
	}
	once, _ := v.site.comparisons.LoadOrStore([2]source.Side{base, head}, sync.OnceValues(compare))
	return once.(func() (*source.Comparison, error))()
}

// fillCompareForm starts from the last release, or else the run before the newest.
func (v *visit) fillCompareForm(body *comparePage) error {
	releases, err := v.Source.Releases(v.ctx, v.project, v.snapshot)
	runs := v.snapshot.Runs
	base := runs[max(0, len(runs)-2)].Commit.Hash
	for _, release := range slices.Backward(releases) {
		body.Suggestions = slices.Insert(body.Suggestions, 0, choice{Value: release.Name, Name: "release"})
		if release.Run < len(runs)-1 {
			base = release.Name
		}
	}
	for _, line := range v.lines {
		if branch := (choice{Value: line.Branch, Name: "branch"}); line.Branch != "" && !slices.Contains(body.Suggestions, branch) {
			body.Suggestions = append(body.Suggestions, branch)
		}
		if config := (choice{Value: string(line.Config), Name: configTitle(line.Config)}); !slices.Contains(body.Configs, config) {
			body.Configs = append(body.Configs, config)
		}
	}
	for _, run := range slices.Backward(runs[max(0, len(runs)-suggestedCommits):]) {
		body.Suggestions = append(body.Suggestions, choice{Value: bench.ShortHash(run.Commit.Hash), Name: joined(report.RunDate(run), run.Commit.Subject)})
	}
	side := func(name, label, revision string) compareSide {
		config := *cmp.Or(v.configIn(name+"_config"), &v.line.Config)
		return compareSide{name, label, source.Side{Revision: cmp.Or(v.query.Get(name), revision), Config: config}}
	}
	body.Sides = [2]compareSide{side("base", "Base", base), side("head", "Head", cmp.Or(v.line.Branch, runs[len(runs)-1].Commit.Hash))}
	return err
}

func comparisonTiles(c *source.Comparison) []tile {
	count := func(title string, verdict bench.Verdict, note string) tile {
		t := tile{Name: title, Value: strconv.Itoa(c.Count(verdict)), Note: note}
		if c.Count(verdict) > 0 {
			t.Verdict = verdict
		}
		return t
	}
	threshold := report.Percent(c.Threshold)
	if c.Overridden {
		threshold = "the threshold"
	}
	tiles := []tile{
		count("Regressions", bench.Regression, "beyond noise and "+threshold),
		count("Improvements", bench.Improvement, "beyond noise and "+threshold),
		count("Unchanged", bench.Unchanged, "surely within "+threshold),
		count("Inconclusive", bench.Inconclusive, "too noisy to tell"),
	}
	for _, overall := range c.Overall[:min(len(c.Overall), 1)] {
		tiles = append(tiles, tile{Name: "Overall " + overall.Metric, Value: report.PercentChange(overall.Ratio), Note: "geometric mean of " + strconv.Itoa(overall.Cases)})
	}
	return tiles
}
