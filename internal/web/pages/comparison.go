package pages

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"
	"strconv"
	"sync"

	"stepwatch/internal/bench"
	"stepwatch/internal/document"
	"stepwatch/internal/lab"
	"stepwatch/internal/report"
	"stepwatch/internal/text"
	"stepwatch/internal/web/source"
)

// comparePage is the page of Compare, and of a pull request.
type comparePage struct {
	Intro, Problem string
	Form           *compareForm
	Status         *gateStatus
	Configs, Links []option
	// Sides names the two commits, with the gate's reasons and all that qualifies the answer.
	Sides       template.HTML
	Tiles       []tile
	Filters     []option
	Rows        []compareRow
	Pager       pager
	Sensitivity string
	Pushes      []option
}

type compareRow struct {
	Name                name
	Base, Head, Visible string
	Ratio               template.HTML
	// Move is nil where nothing stands out. Note gives the standing where Move alone does not.
	Move *move
	Note string
	// Steps tells of those that the history has between the sides, where one run alone shows no change.
	Steps string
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

// addComparison fills a page, whose further pages keep some parameters of its address.
func (v *visit) addComparison(body *comparePage, c *source.Comparison, parameters ...string) error {
	var kept []string
	for _, parameter := range parameters {
		if v.query.Has(parameter) {
			kept = append(kept, parameter, v.query.Get(parameter))
		}
	}
	if c.Gate != nil {
		body.Status = newGateStatus(*c.Gate)
	}
	rows, show := c.Rows, lab.Standing(v.query.Get("show"))
	if slices.Contains(lab.Standings, show) {
		rows = slices.DeleteFunc(slices.Clone(rows), func(row lab.Row) bool { return row.Standing != show })
	} else {
		show = ""
	}
	only := func(standing lab.Standing) []string { return slices.Concat(kept, []string{"show", string(standing)}) }
	rows, body.Pager = paginate(v, rows, only(show)...)
	rowsOf := func(standing lab.Standing) string { return v.served(v.r.URL.Path, only(standing)...) }
	body.Tiles, body.Filters = comparisonTiles(c, rowsOf), standingFilters(c, show, rowsOf)
	if c.Sensitivity.Visible > 0 || len(c.Sensitivity.Noisy) > 0 {
		body.Sensitivity = c.Sensitivity.Sentence("No change above", "unchanged benchmark")
	}
	if err := v.openHistoryOf(c); err != nil {
		return err
	}
	body.Sides = fragment(v.sideBlocks(c)...)
	for _, row := range rows {
		body.Rows = append(body.Rows, v.compareRow(c, row))
	}
	return nil
}

// openHistoryOf moves the visit to the line on which a comparison's rows have their histories, if there is one.
func (v *visit) openHistoryOf(c *source.Comparison) (err error) {
	v.snapshot = nil
	branch := ""
	if !c.Base.Aside() && v.site == nil {
		branch = c.Base.Branch
	}
	line, missing := source.Line(v.lines, branch, &c.Base.Config)
	if missing != nil || c.Base.Commit.Hash == "" || v.site != nil && !line.Main {
		return nil
	}
	v.line = line
	v.snapshot, _, err = v.Source.Snapshot(v.ctx, v.project, line)
	return err
}

// runOf finds a side in the visit's history.
func (v *visit) runOf(side bench.RunInfo) (int, bool) {
	if v.snapshot == nil || side.Aside() || side.Config != v.line.Config {
		return 0, false
	}
	return v.snapshot.RunOf(side.Commit.Hash)
}

func (v *visit) sideBlocks(c *source.Comparison) []document.Block {
	base := document.Plain("none, as the head has no history before it")
	if c.Base.Commit.Hash != "" {
		base = v.sideWords(c.Base, c)
	}
	head := v.sideWords(c.Head, c)
	blocks := []document.Block{document.Facts{{Name: "Base", Value: base}, {Name: "Head", Value: head}}}
	if words := v.ownBaseWords(c); words != nil {
		blocks = append(blocks, document.Say(words))
	}
	blocks = append(blocks, report.Refusal(c.Gate)...)
	for _, caution := range c.Cautions() {
		blocks = append(blocks, document.Caution{Text: document.Plain(caution)})
	}
	return blocks
}

func (v *visit) sideWords(side bench.RunInfo, c *source.Comparison) document.Text {
	place := document.Plain(side.Branch)
	if side.PullRequest != 0 {
		place = document.Plainf("pull request #%d", side.PullRequest).Link(v.pullLink(side.PullRequest))
	}
	var config string
	if c.Base.Config != c.Head.Config {
		config = configTitle(side.Config)
	}
	details := document.Plain(joined(c.Released[side.Commit.Hash], side.Commit.Subject, report.RunDate(side), config))
	return document.Separated(separator, report.CommitLink(v.settings, side.Commit.Hash), details, place)
}

// ownBaseWords names the own base of a head that has left its branch, and leads to the other reading.
func (v *visit) ownBaseWords(c *source.Comparison) document.Text {
	own := c.OwnBase.Commit.Hash
	onBranch := !c.Head.Aside() && len(c.Newer) > 0 && c.Newer[0].Commit.Hash == c.Head.Commit.Hash
	if own == "" || onBranch || c.Base.Config != c.Head.Config {
		return nil
	}
	head, owner := c.Head.Commit.Hash, "the head's"
	if c.Head.PullRequest != 0 {
		owner = fmt.Sprint("#", c.Head.PullRequest, "'s")
	}
	against := func(words, base string) document.Text {
		config := string(c.Head.Config)
		address := v.served("/compare", "base", base, "head", head, "base_config", config, "head_config", config)
		if address == "" {
			return nil
		}
		return document.Join(" ", document.Plain(words).Link(address), ".")
	}
	branch := cmp.Or(c.Branch, "the main branch")
	switch {
	case !c.AgainstOwn:
		return document.Join("The base is not ", owner, " own, which is ", document.Code(bench.ShortHash(own)),
			" on ", branch, ". What changed between the two shows here too.", against("Compare with its own base", own))
	case len(c.Newer) == 0:
		return document.Join("The base is ", owner, " own, and the newest commit of ", branch, ".")
	}
	newest := c.Newer[len(c.Newer)-1].Commit.Hash
	return document.Join("The base is ", owner, " own. The changes of ", text.Counted(len(c.Newer), "newer commit"),
		" on ", branch, " are left out.", against("Compare with the newest", newest))
}

func (v *visit) compareRow(c *source.Comparison, row lab.Row) compareRow {
	scale := row.Unit.ScaleFor(row.Base, row.Head)
	shown := compareRow{
		Name: v.nameAt(row.Measure, ""), Base: scale.Format(row.Base), Head: scale.Format(row.Head),
		Ratio: template.HTML(report.RatioWithInterval(row.Ratio, row.Low, row.High).HTML()), Note: string(row.Standing),
	}
	if row.Changed() {
		shown.Move = new(newMove(row.Verdict, row.Ratio, row.Base))
	}
	if string(row.Standing) == string(row.Verdict) && row.Changed() {
		shown.Note = ""
	}
	if row.ReportOnly && row.Verdict == bench.Regression {
		shown.Note = joined(shown.Note, string(lab.ReportOnly))
	}
	if row.Crowded() {
		shown.Note = "moved with others"
	} else if row.Standing == lab.Steady && row.Visible > 0 {
		shown.Visible = report.Percent(float64(row.Visible))
	}
	if v.snapshot == nil {
		return shown
	}
	if series, known := v.snapshot.SeriesOf(row.Key); known {
		shown.Name = v.nameOf(row.Measure)
		if steps := v.stepsBetween(c, series); steps > 0 && row.Standing == lab.Steady {
			shown.Steps = text.Counted(steps, "step") + " between"
		}
	}
	return shown
}

func (v *visit) stepsBetween(c *source.Comparison, series int) (count int) {
	base, hasBase := v.runOf(c.Base)
	head, hasHead := v.runOf(c.Head)
	for _, change := range v.snapshot.Found.Series[series].Changes {
		run := v.snapshot.Found.Changes[change].Run
		if hasBase && hasHead && min(base, head) < run && run <= max(base, head) {
			count++
		}
	}
	return count
}

// standingWords has each standing's tile.
var standingWords = map[lab.Standing]tile{
	lab.Regressed:         {Name: "Regressions", Note: "beyond noise and threshold", Verdict: bench.Regression},
	lab.Suspected:         {Name: "Suspects", Note: "slower, but on a new CPU"},
	lab.PossiblyRegressed: {Name: "Possible regressions", Note: "undo one run's gain"},
	lab.Improved:          {Name: "Improvements", Note: "beyond noise and threshold", Verdict: bench.Improvement},
	lab.TooNew:            {Name: "Too new", Note: "noise not known yet"},
	lab.Steady:            {Name: "Unchanged", Note: "within noise or threshold"},
}

func comparisonTiles(c *source.Comparison, rowsOf func(lab.Standing) string) []tile {
	if len(c.Rows) == 0 {
		return nil
	}
	var tiles []tile
	tally := c.Tally()
	for _, standing := range lab.Standings {
		figure := standingWords[standing]
		figure.Value = strconv.Itoa(tally[standing])
		always := figure.Verdict != "" || standing == lab.Steady
		if tally[standing] == 0 {
			figure.Verdict = ""
		} else {
			figure.URL = rowsOf(standing)
		}
		if always || tally[standing] > 0 {
			tiles = append(tiles, figure)
		}
	}
	for _, overall := range c.Overall[:min(len(c.Overall), 1)] {
		tiles = append(tiles, tile{
			Name: "Overall " + overall.Metric, Value: report.PercentChange(overall.Ratio),
			Note: "geometric mean of " + strconv.Itoa(overall.Cases),
		})
	}
	return tiles
}

// standingFilters is empty where all rows stand alike.
func standingFilters(c *source.Comparison, shown lab.Standing, address func(lab.Standing) string) []option {
	var filters menu
	filters.add("All", address(""), shown == "")
	tally := c.Tally()
	for _, standing := range lab.Standings {
		if tally[standing] > 0 {
			filters.add(standingWords[standing].Name, address(standing), shown == standing)
		}
	}
	if len(tally) < 2 && shown == "" {
		return nil
	}
	return filters.Options
}
