package pages

import (
	"html/template"
	"slices"
	"strings"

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
	Tally                     []count
	Sparkline                 template.HTML
	// Recounts are the alerts that give other numbers for the same commit.
	Recounts []option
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
	body := &listPage{Intro: "Every step that the whole history shows now, grouped by likely cause, newest first.", Nothing: "No change has been found in this history."}
	findings, pager := paginate(v, v.findings())
	rows, err := v.findingRows(findings)
	if err != nil {
		return err
	}
	body.Rows, body.Pager = rows, pager
	return v.show("alerts", "Changes", body)
}

// findingRows show each finding by its worst change.
func (v *visit) findingRows(findings []report.Finding) ([]findingRow, error) {
	var leads []*detect.Change
	var series []int
	for i, finding := range findings {
		leads = append(leads, finding.Extremes()[0])
		series = append(series, leads[i].Series)
	}
	if err := v.readValues(series...); err != nil {
		return nil, err
	}
	var rows []findingRow
	for i, finding := range findings {
		lead, series := leads[i], &v.snapshot.Series[series[i]]
		row := findingRow{
			Move: newMove(lead.Verdict, lead.Ratio, lead.Before), URL: v.commitLink(finding.Group.Run),
			Title: v.nameAt(series.Measure, "").Label(), Detail: runWords(v.snapshot.Runs[finding.Group.Run]),
			State: strings.Join(finding.Notes(), ", "), Sparkline: sparkline(series, series.Search(lead.Run)),
		}
		if len(finding.Changes) > 1 {
			row.Tally = v.tallyOf(finding)
		}
		recounts, err := v.recounts(finding)
		if err != nil {
			return nil, err
		}
		row.Recounts = recounts
		rows = append(rows, row)
	}
	return rows, nil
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

// addLead charts an account's first row, unless the page has a chart, and returns the options for its report.
func (v *visit) addLead(body *findingPage, account report.Account) report.ChangeOptions {
	line, err := source.Line(v.lines, v.line.Branch, &account.History.Config)
	if err != nil {
		line = v.line
	}
	options := report.ChangeOptions{Settings: v.settings, HistoryLink: func(_ bench.Config, measure bench.Measure) string {
		return v.chartLink(chartChoices{line: line, key: measure.Key})
	}}
	if lead := account.Rows[0]; len(body.Reports) == 0 && lead.Series != nil {
		from, _, to := lead.Around(runsAround)
		runs := account.History.Runs
		body.Lead = v.nameAt(lead.Measure, options.HistoryLink(line.Config, lead.Measure))
		body.History = v.interactive(forPage(lead.Chart(runs, lead.Series, from, to), runs), line)
	}
	return options
}

func (v *visit) addAccount(body *findingPage, account report.Account, omitted int) {
	options := v.addLead(body, account)
	blocks := account.Summary(options)
	if omitted > 0 {
		blocks = append(blocks, document.Say(text.Counted(omitted, "more change"), " did not fit on this page. ", document.Code("stepwatch detect"), " lists them all."))
	}
	blocks = slices.Concat(blocks, account.Charts(options), account.Repro(options), report.DocsLinks(v.settings))
	body.Reports = append(body.Reports, fragment(blocks...))
}
