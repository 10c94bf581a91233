package filer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/document"
	"stepwatch/internal/forge"
	"stepwatch/internal/store"
)

const (
	// claimLasts is how long other filers leave an issue to the one that said it would file it.
	claimLasts = 10 * time.Minute
	// mostParts bounds the issue's body and the comments that continue it.
	mostParts = 10
)

// publish brings the forge and the webhook up to date with the alert.
func (c *openCase) publish(ctx context.Context) error {
	if c.Forge == nil {
		return c.notify(ctx)
	}
	if c.worthFiling() && c.shown() != c.Posts.Shown {
		if err := c.acceptIfIntended(ctx); err != nil {
			return err
		}
	}
	if err := c.file(ctx); err != nil {
		return err
	}
	if err := c.update(ctx); errors.Is(err, forge.ErrNotFound) && c.isDeleted(ctx) {
		c.Posts.Deleted = true
		return errors.Join(c.save(ctx), c.notify(ctx))
	} else if err != nil {
		return err
	}
	return c.notify(ctx)
}

// update brings a filed issue up to date, unless the alert has moved in a way that is not yet worth telling.
func (c *openCase) update(ctx context.Context) error {
	if c.filing.Issue == 0 || c.Posts.Deleted || c.untold() && !c.isNews(c.Posts.Announced) {
		return nil
	}
	for _, post := range []func(context.Context) error{c.refresh, c.announce, c.blame} {
		if err := post(ctx); err != nil {
			return err
		}
	}
	return nil
}

// isDeleted tells a deleted issue from a repository that the token cannot see just now.
func (c *openCase) isDeleted(ctx context.Context) bool {
	issues, err := c.Forge.OwnIssues(ctx)
	isOurs := func(issue forge.Issue) bool { return issue.Number == c.filing.Issue }
	if err != nil || slices.ContainsFunc(issues, isOurs) {
		return false
	}
	_, err = c.Forge.Issue(ctx, c.filing.Issue)
	return errors.Is(err, forge.ErrNotFound)
}

func (c *openCase) key() string {
	return fmt.Sprintf("%s/alert/%d/%s", c.Project.Name, c.alert.Number, c.alert.Key)
}

func (c *openCase) thread() forge.Thread { return forge.Thread{Number: c.filing.Issue} }

// file makes the alert's issue if it is due, or finds the one that was made just before a crash.
func (c *openCase) file(ctx context.Context) error {
	if c.filing.Issue != 0 || !c.worthFiling() && c.Posts.Claimant == "" {
		return nil
	}
	if c.Posts.Claimant != "" {
		if c.Posts.Claimant != c.Owner && time.Since(c.Posts.ClaimedAt) < claimLasts {
			return store.ErrOvertaken
		}
		if issue, err := forge.FindIssue(ctx, c.Forge, c.key()); err == nil {
			return c.filed(ctx, issue)
		} else if !errors.Is(err, forge.ErrNotFound) {
			return err
		}
	}
	if !c.worthFiling() {
		return nil
	}
	title, parts, err := c.render(ctx, nil)
	if err != nil {
		return err
	}
	c.Posts.Claimant, c.Posts.ClaimedAt = c.Owner, time.Now().UTC()
	c.Posts.Announced, c.Posts.Sight = c.standing(), c.alert.Sight()
	if err := c.save(ctx); err != nil {
		return err
	}
	settings := c.Settings.Alerts.WithDefaults()
	draft := forge.Draft{Title: title, Body: parts[0], Labels: settings.Labels}
	if c.alert.Verdict == bench.Improvement {
		draft.Labels = settings.ImprovementLabels
	}
	issue, err := forge.EnsureIssue(ctx, c.Forge, c.key(), draft)
	if err != nil {
		return err
	}
	return c.filed(ctx, issue)
}

func (c *openCase) filed(ctx context.Context, issue forge.Issue) error {
	c.filing.Issue, c.Posts.IssueURL, c.Posts.Claimant, c.Posts.ClaimedAt = issue.Number, issue.URL, "", time.Time{}
	if err := c.log(ctx, alert.Event{Kind: "filed", Note: issue.URL}); err != nil {
		return err
	}
	return c.save(ctx)
}

// shown changes whenever the issue's text may have.
func (c *openCase) shown() string {
	a := c.alert
	return fingerprint(c.standing(), a.Sight(), a.Lead.Key, a.Span, a.ChangeCount,
		len(c.Trials), c.Obstacle, a.BisectAsked)
}

// refresh rewrites the issue, and the comments that continue it, if the evidence has changed.
func (c *openCase) refresh(ctx context.Context) error {
	shown := c.shown()
	if shown == c.Posts.Shown {
		return nil
	}
	title, parts, err := c.render(ctx, func(name, svg string) string { return c.upload(ctx, name, svg) })
	if err != nil {
		return err
	}
	issue, err := c.Forge.Issue(ctx, c.filing.Issue)
	if err != nil {
		return err
	}
	if issue.Title != title || !sameBody(issue.Body, forge.Marked(c.Forge, c.key(), parts[0])) {
		if err := forge.UpdateIssue(ctx, c.Forge, c.filing.Issue, c.key(), title, parts[0]); err != nil {
			return err
		}
	}
	c.Posts.Parts = max(c.Posts.Parts, len(parts))
	for i := 1; i < c.Posts.Parts; i++ {
		body := "(The report no longer reaches this far.)"
		if i < len(parts) {
			body = parts[i]
		}
		key := fmt.Sprintf("%s/part/%d", c.key(), i+1)
		if _, err := forge.UpsertComment(ctx, c.Forge, c.thread(), key, body); err != nil {
			return err
		}
	}
	c.Posts.Shown, c.Posts.Sight = shown, c.alert.Sight()
	return c.save(ctx)
}

// upload stores a chart once for each standing of the alert. A forge that takes none gets the chart as text.
func (c *openCase) upload(ctx context.Context, name, svg string) string {
	key := fingerprint(c.standing(), c.alert.Span, c.alert.Lead.Key, c.alert.ChangeCount) + "-" + name
	if c.Posts.Images[key] == "" {
		address, err := c.Forge.UploadImage(ctx, c.filing.Issue, key, []byte(svg))
		if err != nil {
			return ""
		}
		if c.Posts.Images == nil {
			c.Posts.Images = map[string]string{}
		}
		c.Posts.Images[key] = address
	}
	return c.Posts.Images[key]
}

// announce says in a comment that the alert's standing has changed, and closes or reopens the issue to match.
func (c *openCase) announce(ctx context.Context) error {
	if c.standing() == c.Posts.Announced {
		return nil
	}
	issue, err := c.Forge.Issue(ctx, c.filing.Issue)
	if err != nil {
		return err
	}
	self, err := c.Forge.Self(ctx)
	if err != nil {
		return err
	}
	wantOpen, news := c.alert.State == alert.Open, c.news()
	closedByPerson := !issue.Open && issue.ClosedBy.ID != self.ID
	if wantOpen && closedByPerson {
		news = document.Join(news, " This issue stays closed, since a person closed it.")
	}
	key := fmt.Sprintf("%s/news/%d", c.key(), c.Posts.Announcements+1)
	if _, err := forge.UpsertComment(ctx, c.Forge, c.thread(), key, markdown(document.Say(news))); err != nil {
		return err
	}
	if issue.Open != wantOpen && !closedByPerson {
		if err := c.Forge.SetIssueOpen(ctx, c.filing.Issue, wantOpen); err != nil {
			return err
		}
	}
	c.Posts.Announced, c.Posts.Announcements = c.standing(), c.Posts.Announcements+1
	return c.save(ctx)
}

// notify tells the webhook. A webhook cannot be asked what it has had, so
// the record comes first: a crash may lose a message, but never doubles one.
func (c *openCase) notify(ctx context.Context) error {
	before := c.Posts.Notified
	if c.Notifier == nil || c.Rehearsal != nil || !c.isNews(before) {
		return nil
	}
	title, _, err := c.document(ctx, nil)
	if err != nil {
		return err
	}
	if before != (standing{}) {
		title += ": " + c.news().String()
	}
	link := c.Posts.IssueURL
	if link == "" && c.Links.Alert != nil {
		link = c.Links.Alert(c.alert.Number)
	}
	c.Posts.Notified = c.standing()
	if err := c.save(ctx); err != nil {
		return err
	}
	err = c.Notifier.Notify(ctx, title, link)
	if !errors.Is(err, forge.ErrUnavailable) {
		return err
	}
	c.Posts.Notified = before
	// Only the words are passed on, since this is no outage of the forge, which would hold up the other alerts.
	return errors.Join(errors.New(err.Error()), c.save(ctx))
}
