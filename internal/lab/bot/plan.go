package bot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"stepwatch/internal/config"
	"stepwatch/internal/forge"
	"stepwatch/internal/git"
	"stepwatch/internal/lab/bot/command"
	"stepwatch/internal/lab/bot/snippet"
	"stepwatch/internal/lab/connect"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/store"
)

// plan is a request with everything settled, so that no later push or setting can change what runs.
type plan struct {
	// Thread is where the results go.
	Thread forge.Thread `json:"thread"`
	// Targets has "" for any worker.
	Targets  []string     `json:"targets"`
	Variants []string     `json:"variants,omitempty"`
	Links    config.Links `json:"links"`
	Spec     job.Spec     `json:"spec"`
}

// planner makes the plan of one request.
type planner struct {
	*task
	asked *command.Command
	// settings are those of the pull request's base branch, or else of the main branch.
	settings *config.Config
	pull     *forge.PullRequest
}

// prepare answers -help, or else stores a plan. The main branch's settings say who may do how much.
func (t *task) prepare(ctx context.Context, main *config.Config, self forge.User) (done bool, err error) {
	p := &planner{task: t, settings: main}
	if err := p.read(ctx, self); err != nil {
		return false, err
	}
	if p.asked.Help {
		return true, t.answer(ctx, command.Manual(p.settings, command.VocabularyOf(p.settings)))
	}
	made, err := p.plan(ctx)
	if err != nil {
		return false, err
	}
	request, quota := t.request, command.Quota(main.Bot)
	if request.Plan, err = json.Marshal(made); err != nil {
		return false, err
	}
	t.request.Plan, err = t.requests.SetPlan(ctx, request, len(made.Targets), quota)
	if errors.Is(err, store.ErrOverQuota) {
		err = refusef("this would take you over the quota of %d jobs in 24 hours, at one job for each target", quota)
	}
	return false, err
}

// read parses the comment. Its words depend on the base branch of its pull request, and -pr may name another.
func (p *planner) read(ctx context.Context, self forge.User) error {
	parse := func() (err error) {
		if p.asked, err = command.Parse(p.comment.Body, command.VocabularyOf(p.settings), self.Login); err != nil {
			return refusal{err}
		}
		return nil
	}
	if p.comment.Thread.Pull {
		if err := p.usePull(ctx, p.comment.Thread.Number); err != nil {
			return err
		}
	}
	if err := parse(); err != nil || p.asked.PR == nil || p.pull != nil && p.pull.Number == *p.asked.PR {
		return err
	}
	if err := p.usePull(ctx, *p.asked.PR); err != nil {
		return err
	}
	return parse()
}

func (p *planner) usePull(ctx context.Context, number int) error {
	pull, err := p.project.Forge.PullRequest(ctx, number)
	if errors.Is(err, forge.ErrNotFound) {
		return refusef("there is no pull request %d", number)
	} else if err != nil {
		return err
	}
	p.pull = &pull
	settings, err := p.project.SettingsOn(ctx, pull.BaseBranch)
	switch {
	case errors.Is(err, git.ErrNoCommit): // The base branch has been deleted, so the main one serves.
		return nil
	case errors.Is(err, connect.ErrSettings):
		return refusal{err}
	}
	p.settings = settings
	return err
}

func (p *planner) plan(ctx context.Context) (*plan, error) {
	bot := p.settings.Bot
	made := &plan{Variants: p.asked.Variants, Links: p.settings.Links, Spec: job.Spec{
		Title: fmt.Sprintf("Asked by %s on %s", p.comment.Author.Login, p.comment.Thread), SuiteName: bot.Suite,
		Args: p.asked.Args, Profiler: p.asked.Profiler, Events: p.asked.Events,
		Budget: bot.Budget.Duration, Timeout: bot.Timeout.Duration,
	}}
	if err := p.chooseBenchmarks(&made.Spec); err != nil {
		return nil, refusal{err}
	}
	if err := p.pinCommits(ctx, &made.Spec); err != nil {
		return nil, err
	}
	var err error
	made.Spec, err = p.builder().Build(ctx, made.Spec)
	if err != nil {
		return nil, refusal{err}
	}
	if made.Targets, err = p.targets(ctx); err != nil {
		return nil, err
	}
	made.Thread, err = p.resultsThread(ctx)
	return made, err
}

// builder knows no branches, so that no job of the bot is trusted or enters the history.
// Credentials are added when a job is submitted.
func (p *planner) builder() job.Builder {
	source := func(context.Context) (job.Source, error) {
		return job.Source{URL: p.project.Options.URL() + ".git"}, nil
	}
	return job.Builder{Project: p.project.Name, Settings: p.settings, Dir: p.settings.Forge.Dir, Origin: job.Origin{Source: source}}
}

func (p *planner) chooseBenchmarks(spec *job.Spec) error {
	for _, name := range p.asked.Variants {
		spec.Variants = append(spec.Variants, p.settings.Variants[name])
	}
	if p.asked.Snippet == "" {
		return nil
	}
	if index := slices.IndexFunc(spec.Variants, func(v config.Variant) bool { return v.Run != "" }); index >= 0 {
		return fmt.Errorf("-%s has a run command of its own, which would run in place of the snippet", p.asked.Variants[index])
	}
	wrapped, err := snippet.Wrap(p.asked.Language, p.asked.Snippet, p.asked.Args, p.settings.Bot.Templates)
	if err != nil {
		return err
	}
	// A variant's build makes the project; the snippet still has to be built after it.
	for i, variant := range spec.Variants {
		if variant.Build != "" && wrapped.Suite.Build != "" {
			spec.Variants[i].Build = "(\n" + variant.Build + "\n) && (\n" + wrapped.Suite.Build + "\n)"
		}
	}
	spec.SuiteName, spec.Suite, spec.Files = "snippet", wrapped.Suite, wrapped.Files
	return nil
}

// targets lets any worker take a project's jobs until it has named its targets, so that one machine needs no settings.
func (p *planner) targets(ctx context.Context) ([]string, error) {
	if bot := p.settings.Bot; !p.asked.Defaulted || len(bot.Targets) > 0 || bot.DefaultTarget != "" {
		return p.asked.Targets, nil
	}
	workers, err := p.Queue.Serving(ctx, p.asked.Targets[0])
	if len(workers) == 0 {
		return []string{""}, err
	}
	return p.asked.Targets, err
}

func (p *planner) resultsThread(ctx context.Context) (forge.Thread, error) {
	number := p.settings.Bot.TrackingIssue
	if number == 0 || number == p.comment.Thread.Number && !p.comment.Thread.Pull {
		return p.comment.Thread, nil
	}
	_, err := p.project.Forge.Issue(ctx, number)
	if errors.Is(err, forge.ErrNotFound) {
		err = refusef("bot.tracking_issue is %d, but there is no such issue", number)
	}
	return forge.Thread{Number: number}, err
}

// pinCommits turns what was asked into hashes.
func (p *planner) pinCommits(ctx context.Context, spec *job.Spec) error {
	if p.pull != nil {
		spec.Source.Refs = []string{p.pull.Ref}
	}
	revisions := p.asked.Commits
	if len(revisions) == 0 && p.pull != nil {
		spec.Kind, spec.Base, spec.Head, spec.MergeBase, spec.PullRequest = job.Compare, p.pull.Base, p.pull.Head, true, p.pull.Number
		return p.checkSeen(ctx)
	}
	if len(revisions) == 0 {
		revisions = []string{"refs/heads/" + p.project.Branch()}
	}
	repo, err := p.project.Mirror(ctx, spec.Source.Refs...)
	if err != nil {
		return err
	}
	for _, revision := range revisions {
		spec.Base = spec.Head
		if spec.Head, err = p.resolve(ctx, repo, revision); err != nil {
			return err
		}
	}
	switch {
	case spec.Base != "":
		spec.Kind = job.Compare
	case spec.Profiler:
		spec.Kind = job.Profile
	default:
		spec.Kind = job.Run
	}
	return nil
}

// resolve accepts a commit that only a pull request has if it is named in full, or if that pull request has
// not moved since the comment. Otherwise its author could push another commit under the same short name.
func (p *planner) resolve(ctx context.Context, repo *git.Repo, revision string) (string, error) {
	hash, err := repo.Resolve(ctx, revision)
	if errors.Is(err, git.ErrNoCommit) {
		return "", refusef("%s is no commit, branch or tag of this repository; for a commit from a fork, add -pr with its pull request", revision)
	} else if err != nil || strings.EqualFold(hash, revision) {
		return hash, err
	}
	reaches := func(tips ...string) (bool, error) {
		beyond, err := repo.Run(ctx, slices.Concat([]string{"rev-list", "--max-count=1", hash, "--not"}, tips, []string{"--"})...)
		return err == nil && beyond == "", err
	}
	if own, err := reaches("--branches", "--tags"); own || err != nil {
		return hash, err
	}
	if p.pull != nil {
		if inPull, _ := reaches(p.pull.Head); inPull {
			return hash, p.checkSeen(ctx)
		}
	}
	return "", refusef("%s is on no branch of this repository, so it needs its full hash", revision)
}

// errUnvouched is for the moment after a push in which the forge has not yet recorded it.
var errUnvouched = errors.New("the forge does not say yet when the pull request was pushed")

// checkSeen refuses a head that the comment's author cannot have seen. Forges count in whole
// seconds, and a push from a fork in the comment's own second gets no benefit of the doubt.
func (p *planner) checkSeen(ctx context.Context) error {
	if p.pull.Merged {
		return nil
	}
	pushed, err := p.project.Forge.LastPush(ctx, *p.pull)
	lead := p.comment.Created.Unix() - pushed.Unix()
	switch {
	case err != nil:
		return err
	case pushed.IsZero() && time.Since(p.request.Received) < 20*time.Second:
		return errUnvouched
	case pushed.IsZero():
		return refusef("the forge does not say when the pull request was last pushed, so name its commits in full: -commit BASE vs %s", p.pull.Head)
	case lead < 0 || lead == 0 && p.pull.Fork:
		return refusef("the pull request has been pushed to since you asked; look at its new head %.10s, and ask again", p.pull.Head)
	}
	return nil
}
