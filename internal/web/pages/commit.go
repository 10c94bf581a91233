package pages

import (
	"fmt"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/report"
	"stepwatch/internal/store"
	"stepwatch/internal/web/source"
)

const (
	commitPath = "/commit"
	// rowsAnchor is where a commit's page lists its changes.
	rowsAnchor = "#rows"
	// showNearby asks a commit's page for the shifts that it may have caused, and that are not in its report.
	showNearby = "nearby"
)

type commitPage struct {
	findingPage
	Notice string
	// Recounts are the alerts that give other numbers for the commit.
	Recounts []option
	Tabs     []option
	Nearby   []nearbyRow
	Pager    pager
}

func (v *visit) commitLink(run int, pairs ...string) string {
	return v.link(commitPath, append([]string{"at", v.snapshot.Runs[run].Commit.Hash}, pairs...)...)
}

// findingAt finds the changes that are put down to a run. There is at most one such group.
func (v *visit) findingAt(run int) (report.Finding, bool) {
	groups := v.snapshot.Found.Groups
	at, found := slices.BinarySearchFunc(groups, run, func(group detect.Group, run int) int { return group.Run - run })
	if !found {
		return report.Finding{}, false
	}
	return v.detection().Finding(&groups[at]), true
}

// tallyOf leads from each of a finding's counts to its rows.
func (v *visit) tallyOf(finding report.Finding) []count {
	var tally []count
	counts := report.TallyOf(finding).Counts()
	for _, counted := range counts {
		show := string(counted.Verdict)
		if len(counts) == 1 {
			show = ""
		}
		address := v.commitLink(finding.Group.Run, "show", show) + rowsAnchor
		tally = append(tally, count{counted.Words, address, counted.Verdict})
	}
	return tally
}

// commit shows what changed at one commit.
func (v *visit) commit() error {
	if err := v.openHistory(); err != nil {
		return err
	}
	body := &commitPage{}
	run, err := v.openCommit(body)
	if err != nil {
		return err
	}
	commit := v.snapshot.Runs[run].Commit
	body.Detail = joined(runWords(v.snapshot.Runs[run]), v.page.Scope)
	var links menu
	if run > 0 {
		before := v.snapshot.Runs[run-1].Commit.Hash
		links.add("Compare with the run before", v.served("/compare", "base", before, "head", commit.Hash), false)
	}
	links.add("View commit", report.CommitLink(v.settings, commit.Hash)[0].URL, false)
	body.Links = links.Options

	title := "Commit " + bench.ShortHash(commit.Hash)
	show, nearby := v.query.Get("show"), v.nearbyShifts(run)
	finding, found := v.findingAt(run)
	if found {
		title = fmt.Sprint(report.TallyOf(finding), " at ", bench.ShortHash(commit.Hash))
		show = v.offerRows(body, finding, len(nearby), show)
		body.Recounts, err = v.recounts(finding)
		if err != nil {
			return err
		}
	}
	if !found || show == showNearby {
		nearby, body.Pager = paginate(v, nearby, "at", commit.Hash, "show", show)
		body.Nearby = v.nearbyRows(run, nearby)
		return v.show("commit", title, body)
	}
	finding.Changes = slices.DeleteFunc(finding.Ranked(), func(change *detect.Change) bool {
		return show != "" && string(change.Verdict) != show
	})
	finding.Changes, body.Pager = paginateBy(v, mostReportRows, finding.Changes, "at", commit.Hash, "show", show)
	account, err := v.accountOf(finding)
	if err != nil {
		return err
	}
	if show == "" && body.Pager.First == 1 {
		v.addAccount(&body.findingPage, account, 0)
	} else { // graphs are most of a page's size, and a static site has many such pages
		options := v.addLead(&body.findingPage, account)
		body.Reports = append(body.Reports, fragment(account.Summary(options)...))
	}
	return v.show("commit", title, body)
}

// openCommit finds the run that the address names, on another line if the visit's own lacks it.
func (v *visit) openCommit(body *commitPage) (int, error) {
	hash := v.query.Get("at")
	run, found := v.snapshot.RunOf(hash)
	if found {
		hash = v.snapshot.Runs[run].Commit.Hash
	}
	var measured []store.Line
	for _, line := range v.linesByNearness() {
		if found && !line.Main && line.Branch != v.line.Branch { // too many to read for a menu
			break
		}
		timeline, err := v.project.Timeline(v.ctx, line.Config, line.Branch)
		if err != nil {
			return 0, err
		}
		if timeline.Index(hash) >= 0 {
			measured = append(measured, line)
		}
	}
	if !found && len(measured) > 0 {
		var err error
		if body.Notice, err = v.moveTo(measured[0], "this commit"); err != nil {
			return 0, err
		}
		run, found = v.snapshot.RunOf(hash)
	}
	if !found {
		return 0, source.Missing("a run of the commit %q", hash)
	}
	v.offerLines(func(line store.Line) string {
		if line != v.line && !slices.Contains(measured, line) {
			return ""
		}
		return v.linkOn(line, commitPath, "at", hash)
	})
	return run, nil
}

// offerRows has a tab for each list of a commit's page. It returns the one asked for, or "" for all changes.
func (v *visit) offerRows(body *commitPage, finding report.Finding, nearby int, asked string) (chosen string) {
	lists := []choice{{Name: report.TallyOf(finding).String()}}
	counts := report.TallyOf(finding).Counts()
	if len(counts) > 1 {
		lists[0].Name = fmt.Sprintf("All %d changes", len(finding.Changes))
		for _, counted := range counts {
			lists = append(lists, choice{Value: string(counted.Verdict), Name: counted.Words})
		}
	}
	if nearby > 0 {
		lists = append(lists, choice{Value: showNearby, Name: fmt.Sprint(nearby, " more that may have begun here")})
	}
	chosen = among(lists, asked)
	for _, list := range lists {
		address := v.commitLink(finding.Group.Run, "show", list.Value) + rowsAnchor
		body.Tabs = append(body.Tabs, option{Name: list.Name, URL: address, Current: list.Value == chosen})
	}
	return chosen
}
