package pages

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"stepwatch/internal/bench"
	"stepwatch/internal/lab"
	"stepwatch/internal/policy"
	"stepwatch/internal/report"
	"stepwatch/internal/store"
	"stepwatch/internal/text"
	"stepwatch/internal/web/source"
)

// pullsAtOnce is a page of the list, and all that a static site has. Each takes as much work as a recording.
const pullsAtOnce = 25

type pullsPage struct {
	Rows  []pullRow
	Older string
}

type pullRow struct {
	Status                   *gateStatus
	URL, Title, Detail, When string
	Tally                    []count
}

// gateStatus is a gate's answer as a badge.
type gateStatus struct {
	Words string
	Tone  bench.Verdict
}

func newGateStatus(decision policy.Decision) *gateStatus {
	switch decision.Status {
	case policy.Pass:
		return &gateStatus{"passes", bench.Improvement}
	case policy.Fail:
		return &gateStatus{"fails", bench.Regression}
	}
	return &gateStatus{"not judged", "muted"}
}

func pullPath(number int) string { return "/pulls/" + strconv.Itoa(number) }

// pullLink leads to the configuration that stands worst, unless a pair names another.
func (v *visit) pullLink(number int, pairs ...string) string {
	return v.to(pullPath(number), append([]string{"project", v.project.Name}, pairs...)...)
}

func (v *visit) pulls() error {
	if err := v.openProject(); err != nil {
		return err
	}
	before, _ := strconv.ParseInt(v.query.Get("before"), 10, 64) // anything else means the newest
	pulls, err := v.Source.PullRequests(v.ctx, v.project, max(0, before), pullsAtOnce)
	if err != nil {
		return err
	}
	body := &pullsPage{}
	for _, pull := range pulls {
		body.Rows = append(body.Rows, v.pullRow(pull))
	}
	if len(pulls) == pullsAtOnce {
		last := pulls[pullsAtOnce-1].LastRun
		older, err := v.project.PullRequests(v.ctx, last, 1)
		if err != nil {
			return err
		}
		if len(older) > 0 {
			body.Older = v.served("/pulls", "before", strconv.FormatInt(last, 10))
		}
	}
	return v.show("pulls", "Pull requests", body)
}

// pullRow tells of the configuration that stands worst, as the pull request's page does at first.
func (v *visit) pullRow(pull source.PullRequest) pullRow {
	worst := pull.Checks[0]
	row := pullRow{
		Status: newGateStatus(worst.Gate), URL: v.pullLink(pull.Number), When: v.ago(pull.Time),
		Title: text.Line(fmt.Sprint("#", pull.Number, " ", cmp.Or(pull.Commit.Subject, pull.Branch))),
	}
	commits, config := bench.ShortHash(pull.Commit.Hash), ""
	if worst.Base != "" {
		commits += " against " + bench.ShortHash(worst.Base)
	}
	if len(pull.Checks) > 1 {
		config = fmt.Sprintf("%s and %d more", configTitle(worst.Config), len(pull.Checks)-1)
	}
	row.Detail = joined(commits, pull.Branch, config)
	for _, standing := range lab.Standings {
		if worst.Tally[standing] == 0 || standing == lab.Steady || standing == lab.TooNew {
			continue
		}
		address := row.URL
		if v.site == nil {
			address = v.pullLink(pull.Number, "show", string(standing))
		}
		words := text.Counted(worst.Tally[standing], string(standing))
		row.Tally = append(row.Tally, count{words, address, standingWords[standing].Verdict})
	}
	return row
}

func (v *visit) pull() error {
	number, err := v.number()
	if err != nil {
		return err
	}
	if err := v.openProject(); err != nil {
		return err
	}
	pull, err := v.Source.PullRequest(v.ctx, v.project, int(number))
	if err != nil {
		return err
	}
	config := *cmp.Or(v.configIn("head_config"), &pull.Checks[0].Config)
	head := source.Side{Revision: fmt.Sprint("#", number), Config: config}
	comparison, err := v.comparison(source.Side{Config: config}, head)
	if err != nil {
		return err
	}
	body := &comparePage{Intro: joined(pull.Commit.Subject, pull.Branch, config.Title())}
	for i, check := range pull.Checks {
		words := configTitle(check.Config) + ": " + newGateStatus(check.Gate).Words
		tab := option{Name: words, URL: v.pullLink(pull.Number), Current: check.Config == config}
		if i > 0 {
			tab.URL = v.pullLink(pull.Number, "head_config", string(check.Config))
		}
		body.Configs = append(body.Configs, tab)
	}
	if err := v.addComparison(body, comparison, "head_config"); err != nil {
		return err
	}
	var links menu
	if v.snapshot != nil {
		links.add("Compare with another base", v.served("/compare", "head", head.Revision), false)
	}
	links.add("View commit", report.CommitLink(v.settings, comparison.Head.Commit.Hash)[0].URL, false)
	body.Links = links.Options
	body.Pushes, err = v.earlierPushes(comparison.Head)
	if err != nil {
		return err
	}
	return v.show("compare", fmt.Sprint("Pull request #", number), body)
}

// earlierPushes leads to the other commits of a pull request that Compare can show.
func (v *visit) earlierPushes(head bench.RunInfo) ([]option, error) {
	if v.site != nil || v.snapshot == nil {
		return nil, nil
	}
	filter := store.RunFilter{PullRequest: head.PullRequest, Config: &head.Config, Limit: pageSize}
	runs, err := v.project.Runs(v.ctx, filter)
	var pushes []option
	for _, run := range runs {
		push := option{
			Name: runWords(run.RunInfo), URL: v.link("/compare", "head", run.Commit.Hash), Note: v.ago(run.Time),
		}
		listed := slices.ContainsFunc(pushes, func(other option) bool { return other.URL == push.URL })
		if !listed && !run.Hidden && !run.Dirty && run.Commit.Hash != head.Commit.Hash {
			pushes = append(pushes, push)
		}
	}
	return pushes, err
}
