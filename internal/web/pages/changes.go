package pages

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/document"
	"stepwatch/internal/report"
	"stepwatch/internal/text"
	"stepwatch/internal/web/source"
)

const (
	// mostReportRows keeps the page of a change in thousands of series quick to make and to read.
	mostReportRows = 200
	// runsAround is how many runs on each side of a change its page charts.
	runsAround = 80
)

type listPage struct {
	Intro, Nothing string
	Tabs           []option
	Rows           []findingRow
	Pager          pager
}

// findingRow is an alert, or a group of changes, in a list.
type findingRow struct {
	Move                      move
	URL, Title, Detail, State string
	Sparkline                 template.HTML
}

type findingPage struct {
	State, Detail string
	Links         []option
	Evidence      template.HTML
	// History is that of Lead, the first change.
	Lead    name
	History historyChart
	Reports []template.HTML
	Actions []choice
	// Locked says that the visitor may not act.
	Locked, Live bool
	Jobs         []jobRow
	// Saw goes back with an action, which judges the alert as the page showed it.
	Saw        alert.Sight
	ProfileURL string
	Log        template.HTML
}

func (v *visit) findings() []report.Finding {
	return report.Findings([]*report.Detection{v.detection()})
}

func (v *visit) changes() error {
	if err := v.openHistory(); err != nil {
		return err
	}
	v.offerSamePage()
	body := &listPage{Intro: "Every step in the history, grouped by likely cause, newest first.", Nothing: "No change has been found in this history."}
	findings, pager := paginate(v, v.findings())
	rows, err := v.findingRows(findings)
	if err != nil {
		return err
	}
	body.Rows, body.Pager = rows, pager
	return v.show("alerts", "Changes", body)
}

func largerFirst(a, b *detect.Change) int { return cmp.Compare(b.Size(), a.Size()) }

func (v *visit) findingRows(findings []report.Finding) ([]findingRow, error) {
	var leads []int
	for _, finding := range findings {
		leads = append(leads, slices.MinFunc(finding.Changes, largerFirst).Series)
	}
	if err := v.readValues(leads...); err != nil {
		return nil, err
	}
	var rows []findingRow
	for _, finding := range findings {
		largest := slices.MinFunc(finding.Changes, largerFirst)
		series := &v.snapshot.Series[largest.Series]
		row := findingRow{
			Move: newMove(largest.Verdict, largest.Ratio, largest.Before), URL: v.commitLink(finding.Group.Run),
			Title: andOthers(series.Measure, len(finding.Changes)), Detail: runWords(v.snapshot.Runs[finding.Group.Run]),
			Sparkline: sparkline(series, series.Search(largest.Run)),
		}
		switch {
		case finding.Group.SuiteWide:
			row.State = "whole suite"
		case !slices.ContainsFunc(finding.Changes, func(c *detect.Change) bool { return c.UndoneBy == detect.NoChange }):
			row.State = "undone"
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func andOthers(lead bench.Measure, count int) string {
	if count > 1 {
		return fmt.Sprintf("%s and %d more", newName(lead, "").Label(), count-1)
	}
	return newName(lead, "").Label()
}

func (v *visit) commitLink(run int) string {
	return v.link("/commit", "at", v.snapshot.Runs[run].Commit.Hash)
}

// commit shows what changed at one commit.
func (v *visit) commit() error {
	if err := v.openHistory(); err != nil {
		return err
	}
	run, ok := v.snapshot.RunOf(v.query.Get("at"))
	if !ok {
		return source.Missing("a run of the commit %q", v.query.Get("at"))
	}
	commit := v.snapshot.Runs[run].Commit
	body := &findingPage{Detail: joined(runWords(v.snapshot.Runs[run]), v.page.Scope)}
	title := "Commit " + bench.ShortHash(commit.Hash)
	for _, finding := range v.findings() {
		if finding.Group.Run == run {
			if len(body.Reports) == 0 {
				title = finding.Tally() + " at " + bench.ShortHash(commit.Hash)
			}
			omitted := max(0, len(finding.Changes)-mostReportRows)
			finding.Changes = slices.SortedStableFunc(slices.Values(finding.Changes), largerFirst)[:len(finding.Changes)-omitted]
			account, err := v.accountOf(finding)
			if err != nil {
				return err
			}
			v.addAccount(body, account, omitted)
		}
	}
	var links menu
	if run > 0 {
		links.add("Compare with the run before", v.served("/compare", "base", v.snapshot.Runs[run-1].Commit.Hash, "head", commit.Hash), false)
	}
	links.add("View commit", report.CommitLink(v.settings, commit.Hash)[0].URL, false)
	body.Links = links.Options
	return v.show("finding", title, body)
}

func (v *visit) accountOf(finding report.Finding) (report.Account, error) {
	var series []int
	for _, change := range finding.Changes {
		series = append(series, v.snapshot.Named(v.snapshot.Series[change.Series].Benchmark)...)
	}
	if err := v.readValues(series...); err != nil {
		return report.Account{}, err
	}
	finding.Detection = v.detection()
	return finding.Account(v.settings), nil
}

func (v *visit) addAccount(body *findingPage, account report.Account, omitted int) {
	line, err := source.Line(v.lines, v.line.Branch, &account.History.Config)
	if err != nil {
		line = v.line
	}
	options := report.ChangeOptions{Settings: v.settings, HistoryLink: func(_ bench.Config, measure bench.Measure) string {
		return v.linkOn(line, "/benchmark", KeyPairs(measure.Key)...)
	}}
	if lead := account.Rows[0]; len(body.Reports) == 0 && lead.Series != nil {
		from, _, to := lead.Around(runsAround)
		runs := account.History.Runs
		body.Lead = newName(lead.Measure, options.HistoryLink(line.Config, lead.Measure))
		body.History = v.interactive(forPage(lead.Chart(runs, lead.Series, from, to), runs), line)
	}
	blocks := account.Summary(options)
	if omitted > 0 {
		blocks = append(blocks, document.Say(text.Counted(omitted, "more change"), " did not fit on this page. ", document.Code("stepwatch detect"), " lists them all."))
	}
	blocks = slices.Concat(blocks, account.Charts(options), account.Repro(options), report.DocsLinks(v.settings))
	body.Reports = append(body.Reports, fragment(blocks...))
}
