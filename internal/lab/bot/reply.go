package bot

import (
	"cmp"
	"slices"
	"strings"

	"stepwatch/internal/config"
	"stepwatch/internal/document"
	"stepwatch/internal/lab/bot/command"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/lab/queue"
	"stepwatch/internal/policy"
	"stepwatch/internal/report"
)

const submitFailedNote = "The commits could not be handed to a worker yet. This is tried again for a day; the server's log has the cause."

func documentOf(blocks ...document.Block) *document.Document {
	return &document.Document{Blocks: blocks}
}

func delayedReply() *document.Document {
	return documentOf(document.Say("Received, but the repository cannot be read just now. This is tried again for a day; the server's log has the cause."))
}

func pointerReply(address string) *document.Document {
	return documentOf(document.Say("Received. The results will be in ", document.Plain("the tracking issue").Link(address), "."))
}

func bisectingReply() *document.Document {
	return documentOf(document.Say("Received. The outcome will be added to this issue's description."))
}

func (t *task) finishedReply(results string) *document.Document {
	return documentOf(document.Say(document.Mention(t.comment.Author.Login), " ", document.Plain("your results").Link(results), " are in."))
}

func (t *task) refusalReply(reason error) *document.Document {
	return documentOf(
		document.Say(document.Mention(t.comment.Author.Login), " Nothing was started:"),
		document.Listing{Content: reason.Error()},
		document.Say("Ask again in a new comment, since edits are not read. ", document.Code("@"+command.Name+" -help"), " lists the options."))
}

// progressReply gives each target fewer rows until the whole fits in a comment.
func (t *task) progressReply(p *plan, jobs []*queue.Job, note string) *document.Document {
	for rows := 64; ; rows /= 2 {
		reply := documentOf(document.Say(t.subject(p, jobs)))
		if note != "" {
			reply.Add(document.Say(note))
		}
		for i, target := range p.Targets {
			reply.Add(document.Heading{Level: 2, Text: document.Plain(cmp.Or(target, "Results"))})
			reply.Add(t.jobSection(jobs[i], rows)...)
		}
		if !slices.ContainsFunc(jobs, func(j *queue.Job) bool { return j == nil || !j.Ended() }) {
			reply.Add(document.Say(document.Plain("The request").Link(t.comment.URL), " has finished."))
		}
		if rows == 0 || len(reply.Markdown()) <= t.project.Forge.BodyLimit() {
			return reply
		}
	}
}

// subject says what is measured. A merge base is known once a job has found it.
func (t *task) subject(p *plan, jobs []*queue.Job) document.Text {
	spec := &p.Spec
	settings := &config.Config{Project: config.Project{URL: t.project.Options.URL()}, Forge: t.project.Own.Forge, Links: p.Links}
	words := document.Join("The suite ", document.Code(spec.SuiteName))
	if len(spec.Files) > 0 {
		words = document.Plain("The snippet")
	}
	words = document.Join(words, " on ", report.CommitLink(settings, spec.Head))
	if spec.MergeBase {
		words = document.Join(words, " of pull request ", spec.PullRequest, ", against its merge base")
		if index := slices.IndexFunc(jobs, func(j *queue.Job) bool { return j != nil && j.Outcome != nil && j.Outcome.Base.Hash != "" }); index >= 0 {
			words = document.Join(words, " ", report.CommitLink(settings, jobs[index].Outcome.Base.Hash))
		}
	} else if spec.Base != "" {
		words = document.Join(words, ", against ", report.CommitLink(settings, spec.Base))
	}
	var options []string
	for _, variant := range p.Variants {
		options = append(options, "-"+variant)
	}
	if options = append(options, spec.Args...); len(options) > 0 {
		words = document.Join(words, ", with ", document.Code(clip(strings.Join(options, " "), 500)))
	}
	return document.Join(words, ".")
}

func (t *task) jobSection(j *queue.Job, rows int) []document.Block {
	if j == nil {
		return []document.Block{document.Say("Received.")}
	}
	page := document.Plainf("Job %d", j.ID).Link(t.JobURL(j.ID))
	if j.Outcome == nil || !j.Ended() {
		state := map[queue.State]string{queue.Queued: " is queued", queue.Failed: " failed", queue.Cancelled: " was cancelled"}[j.State]
		line := document.Join(page, cmp.Or(state, " is running"))
		if j.Note != "" && j.State != queue.Cancelled {
			return []document.Block{document.Say(line, ": ", document.Code(clip(j.Note, 500)))}
		}
		return []document.Block{document.Say(line, ".")}
	}
	outcome := j.Outcome
	blocks := []document.Block{document.Say("On ", document.Code(clip(outcome.Machine.String(), 200)), ".")}
	if failure := outcome.Failure; failure != nil {
		blocks = append(blocks, document.Caution{Text: document.Join("Failed: ", document.Code(clip(failure.Message, 500)))})
		if output := strings.TrimSpace(failure.Output); output != "" {
			blocks = append(blocks, document.Listing{Content: clip(output, 400+100*rows)})
		}
	}
	if outcome.Comparison != nil && rows > 0 {
		decision := j.Spec.Policy.Gate(policy.OnRegression, outcome.Comparison.Evidence())
		blocks = append(blocks, report.Refusal(&decision)...)
	}
	blocks = append(blocks, resultBlocks(outcome, rows)...)
	for _, warning := range outcome.Warnings[:min(len(outcome.Warnings), 1+rows/16)] {
		blocks = append(blocks, document.Say("Warning: ", document.Code(clip(warning, 500))))
	}
	blocks = append(blocks, t.profileBlocks(j, rows)...)
	return append(blocks, document.Say(document.Separated(" · ", page,
		t.artifactLink(j, "full report", job.ReportName), t.artifactLink(j, "events", job.EventsName),
		document.Plain("all artifacts (zip)").Link(t.ArtifactURL(j.ID, job.ZipName)))))
}

func (t *task) artifactLink(j *queue.Job, words, name string) document.Text {
	if _, exists := j.Outcome.Artifact(name); !exists {
		return nil
	}
	return document.Plain(words).Link(t.ArtifactURL(j.ID, name))
}

// clip leaves out the middle of a long text, since compilers put the cause first and build tools last.
func clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit/2]+" […] "+s[len(s)-limit/2:], "")
}
