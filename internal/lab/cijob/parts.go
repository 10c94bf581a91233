package cijob

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/document"
	"stepwatch/internal/measure"
	"stepwatch/internal/policy"
	"stepwatch/internal/report"
	"stepwatch/internal/text"
)

// part is one suite on one configuration, as judged.
type part struct {
	name string
	// plain is the gate's answer, and accepted its answer if any slowdown is intended.
	plain, accepted policy.Decision
	// first says that the part passes because there is nothing to compare it with yet.
	first    bool
	verdicts map[bench.Verdict]int
	headline document.Text
	blocks   []document.Block
}

// gravity is 0 for a part that is no news.
func (p *part) gravity() int {
	switch {
	case p.plain.Status == policy.Fail:
		return 3
	case p.plain.Status == policy.Unjudged:
		return 2
	case p.first || p.verdicts[bench.Regression]+p.verdicts[bench.Improvement] > 0:
		return 1
	}
	return 0
}

// gaps names the jobs and shards that should have left a check, and did not.
func gaps(checks []*Check) []string {
	if len(checks) == 0 {
		return []string{"no job saved a result"}
	}
	jobs, shards, plans := map[string][]measure.Shard{}, map[string][]measure.Shard{}, map[string]string{}
	var reasons []string
	for _, check := range checks {
		jobs[check.Job] = append(jobs[check.Job], check.Place)
		if check.Shard.Count == 0 {
			continue
		}
		name := check.title(true)
		shards[name] = append(shards[name], check.Shard)
		plan := fmt.Sprint(check.Shard.Count, check.Plan)
		if cmp.Or(plans[name], plan) != plan {
			reasons = append(reasons, "the shards of "+name+" split it in different ways, so run them all again")
		}
		plans[name] = plan
	}
	reasons = append(reasons, absent(shards, "shard")...)
	if len(reasons) == 0 { // a missing shard is also a missing job
		reasons = absent(jobs, "job")
	}
	return slices.Compact(reasons)
}

func absent(places map[string][]measure.Shard, noun string) []string {
	var reasons []string
	for _, name := range slices.Sorted(maps.Keys(places)) {
		count, present := 0, map[int]bool{}
		for _, place := range places[name] {
			count, present[place.Index] = max(count, place.Count), true
		}
		for index := 1; index <= count; index++ {
			if !present[index] {
				reasons = append(reasons, fmt.Sprintf("%s %d/%d of %s saved no result", noun, index, count, name))
				break
			}
		}
	}
	return reasons
}

// title names what a check measured, with the platform if that is asked for.
func (c *Check) title(platform bool) string {
	words := slices.Concat([]string{c.Dir, c.Suite}, c.Config.Extras())
	if platform {
		words = append(words, c.Config.Platform())
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

// isEmptyShard reports whether no benchmark fell to the check's shard.
func (c *Check) isEmptyShard() bool {
	found := c.Comparison
	return c.Shard.Count > 1 && found != nil &&
		len(found.Comparisons)+len(found.OnlyBase)+len(found.OnlyHead)+len(found.Failures) == 0
}

// joinShards makes one check of the paired comparisons that are shards of one suite.
func joinShards(checks []*Check) []*Check {
	var joined []*Check
	wholes := map[string]*measure.Outcome{}
	owners := map[string]*Check{}
	for _, check := range checks {
		name := check.title(true)
		switch {
		case check.Shard.Count == 0 || check.Comparison == nil || check.Failure != nil:
			joined = append(joined, check)
		case wholes[name] == nil:
			owner := *check
			owner.Comparison, owner.Causes = &measure.Outcome{}, nil
			wholes[name], owners[name] = owner.Comparison, &owner
			joined = append(joined, &owner)
			fallthrough
		default:
			addShard(wholes[name], check.Comparison)
			owners[name].Causes = append(owners[name].Causes, check.Causes...)
		}
	}
	return joined
}

func addShard(whole, shard *measure.Outcome) {
	whole.Threshold = cmp.Or(whole.Threshold, shard.Threshold)
	whole.Seconds = max(whole.Seconds, shard.Seconds)
	if whole.Stopped != measure.OutOfBudget {
		whole.Stopped = cmp.Or(shard.Stopped, whole.Stopped)
	}
	whole.Comparisons = append(whole.Comparisons, shard.Comparisons...)
	whole.OnlyBase = append(whole.OnlyBase, shard.OnlyBase...)
	whole.OnlyHead = append(whole.OnlyHead, shard.OnlyHead...)
	whole.NewResults = append(whole.NewResults, shard.NewResults...)
	whole.Failures = union(whole.Failures, shard.Failures)
	whole.Cautions = union(whole.Cautions, shard.Cautions)
	whole.Summarise()
}

func union[T comparable](known, more []T) []T {
	seen := make(map[T]bool, len(known))
	for _, item := range known {
		seen[item] = true
	}
	return append(known, slices.DeleteFunc(slices.Clone(more), func(item T) bool { return seen[item] })...)
}

// settingsOf are those in the folder that a check was made in, as this job's checkout has them.
func (j *Job) settingsOf(check *Check) (*config.Config, error) {
	if check.Dir == j.Dir || j.repo == nil || !filepath.IsLocal(cmp.Or(check.Dir, ".")) {
		return j.Settings, nil
	}
	settings, err := config.Find(filepath.Join(j.repo.Dir, filepath.FromSlash(check.Dir)))
	if err == nil {
		settings.Project.URL = j.Settings.Project.URL
	}
	return settings, err
}

func judgePart(settings *config.Config, check *Check) *part {
	p := &part{verdicts: map[bench.Verdict]int{}}
	switch {
	case check.Failure != nil:
		p.unmeasured(check.Failure.Message, check.Failure.Output)
	case check.Comparison != nil:
		p.paired(settings, check)
	case check.History != nil:
		p.historic(settings, check.History)
	default:
		p.unmeasured("there is no result", "")
	}
	if p.first {
		p.plain, p.accepted = policy.Decision{Status: policy.Pass}, policy.Decision{Status: policy.Pass}
	}
	return p
}

func (p *part) unmeasured(message, output string) {
	p.plain = policy.Decision{Status: policy.Unjudged, Reasons: []string{"the benchmarks could not be measured"}}
	p.accepted, p.headline = p.plain, document.Code(message)
	if output != "" {
		listing := []document.Block{document.Listing{Content: output}}
		p.blocks = []document.Block{document.Details{Summary: document.Plain("What it printed"), Blocks: listing}}
	}
}

func (p *part) paired(settings *config.Config, check *Check) {
	outcome := check.Comparison
	evidence := outcome.Evidence()
	p.plain = policy.Of(settings).Gate(policy.OnRegression, evidence)
	evidence.Accepted = true
	p.accepted = policy.Of(settings).Gate(policy.OnRegression, evidence)
	for _, comparison := range outcome.Comparisons {
		p.verdicts[comparison.Verdict]++
	}
	p.headline = report.ComparisonHeadline(outcome)
	p.blocks = report.ComparisonBlocks(&outcome.Result)
	if p.first = p.plain.NoBaseline && len(outcome.OnlyBase) == 0 && len(outcome.OnlyHead) > 0; p.first {
		p.headline = document.Plain("The merge base has no benchmarks to compare these with. Later requests will have.")
		return
	}
	p.blocks = append(p.blocks, report.Causes(settings, check.Head, check.Causes)...)
	note := document.Join("Paired with its merge base on ", document.Code(check.Machine.String()), ".")
	if len(check.SetUp) > 0 {
		note = document.Join(note, " Both sides had what the job's earlier steps wrote: ",
			document.Code(text.FirstFew(check.SetUp)), ".")
	}
	p.blocks = append(p.blocks, document.Say(note))
}

func (p *part) historic(settings *config.Config, history *HistoryCheck) {
	p.plain, p.accepted, p.first = history.Gate, history.Accepted, history.Gate.NoBaseline
	for _, change := range history.Changes {
		p.verdicts[change.Verdict]++
	}
	p.verdicts[bench.Unchanged] = max(0, history.Judged-len(history.Changes))
	p.headline = document.Plain("Judged against the history, since there is no suite to run in pairs.")
	p.blocks = history.Document(settings).Blocks[1:] // the first says that the run was recorded
}
