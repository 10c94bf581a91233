package pages

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/report"
	"stepwatch/internal/store"
	"stepwatch/internal/web/source"
)

// suggested is how many of the newest commits, and of pull requests, the form offers.
const suggested = 30

type compareForm struct {
	Sides                [2]formSide
	Configs, Suggestions []choice
}

type formSide struct {
	Name, Label string
	source.Side
}

func (v *visit) compare() error {
	if err := v.openHistory(); err != nil {
		return err
	}
	form, err := v.compareForm()
	if err != nil {
		return err
	}
	body := &comparePage{Intro: "Any two recorded commits, judged as the gate judges a run."}
	if v.site == nil {
		body.Form = form
	}
	comparison, err := v.comparison(form.Sides[0].Side, form.Sides[1].Side)
	if errors.Is(err, store.ErrNotFound) {
		v.status, body.Problem = source.Status(err), sentence(err.Error())
		return v.show("compare", "Compare", body)
	}
	if err != nil {
		return err
	}
	if comparison.OwnBase.Commit.Hash != "" {
		own := choice{Value: bench.ShortHash(comparison.OwnBase.Commit.Hash), Name: "the head's own base"}
		form.Suggestions = slices.Insert(form.Suggestions, 0, own)
	}
	if err := v.addComparison(body, comparison, "base", "head", "base_config", "head_config"); err != nil {
		return err
	}
	return v.show("compare", "Compare", body)
}

// compareForm starts from the last release. A head that is asked for without a base gets its own.
func (v *visit) compareForm() (*compareForm, error) {
	releases, err := v.Source.Releases(v.ctx, v.project, v.snapshot)
	if err != nil {
		return nil, err
	}
	runs := v.snapshot.Runs
	base := v.query.Get("base")
	last := slices.IndexFunc(releases, func(release source.Release) bool { return release.Run < len(runs)-1 })
	if last >= 0 && !v.query.Has("base") && !v.query.Has("head") {
		base = releases[last].Name
	}
	head := cmp.Or(v.query.Get("head"), v.line.Branch, runs[len(runs)-1].Commit.Hash)
	side := func(name, label, revision string) formSide {
		config := *cmp.Or(v.configIn(name+"_config"), &v.line.Config)
		return formSide{name, label, source.Side{Revision: revision, Config: config}}
	}
	form := &compareForm{Sides: [2]formSide{side("base", "Base", base), side("head", "Head", head)}}
	for _, line := range v.lines {
		form.offerConfig(line.Config)
	}
	for _, side := range form.Sides {
		form.offerConfig(side.Config)
	}
	form.Suggestions, err = v.revisions(releases)
	return form, err
}

func (f *compareForm) offerConfig(config bench.Config) {
	offer := choice{Value: string(config), Name: configTitle(config)}
	if !slices.Contains(f.Configs, offer) {
		f.Configs = append(f.Configs, offer)
	}
}

// revisions lists the newest of each kind that a side can be.
func (v *visit) revisions(releases []source.Release) ([]choice, error) {
	var choices []choice
	for _, release := range releases {
		choices = append(choices, choice{Value: release.Name, Name: "release"})
	}
	for _, line := range v.lines {
		branch := choice{Value: line.Branch, Name: "branch"}
		if line.Branch != "" && !slices.Contains(choices, branch) {
			choices = append(choices, branch)
		}
	}
	pulls, err := v.project.PullRequests(v.ctx, 0, suggested)
	for _, run := range pulls {
		words := joined("pull request", run.Commit.Subject)
		choices = append(choices, choice{Value: fmt.Sprint("#", run.PullRequest), Name: words})
	}
	runs := v.snapshot.Runs
	for _, run := range slices.Backward(runs[max(0, len(runs)-suggested):]) {
		words := joined(report.RunDate(run), run.Commit.Subject)
		choices = append(choices, choice{Value: bench.ShortHash(run.Commit.Hash), Name: words})
	}
	return choices, err
}
