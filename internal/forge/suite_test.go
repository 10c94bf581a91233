package forge_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"stepwatch/internal/forge"
	"stepwatch/internal/testenv"
	"stepwatch/internal/testenv/forgetest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Every kind of forge passes the same tests.
func TestForges(t *testing.T) {
	for name, start := range map[string]func(testing.TB) *forgetest.Site{"gitea": forgetest.Gitea, "github": forgetest.GitHub, "gitlab": forgetest.GitLab} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := start(t)
			site.Repo.Commit("Start")
			site.Push("main")
			for _, part := range []struct {
				name string
				run  func(*testing.T, *forgetest.Site, forge.Forge)
			}{
				{"accounts", testAccounts}, {"life of an issue", testIssue}, {"markers of others", testForeignMarkers},
				{"lost answers", testLostAnswers}, {"races", testRaces}, {"outage", testOutage}, {"long bodies", testLongBodies},
				{"quick actions", testQuickActions}, {"pull requests", testPullRequests}, {"images", testImages},
				{"paging", testPaging}, {"webhooks", testWebhooks},
			} {
				t.Run(part.name, func(t *testing.T) {
					defer site.Intercept(nil)
					part.run(t, site, site.As(site.Bot))
				})
			}
		})
	}
}

func newThread(t *testing.T, site *forgetest.Site) forge.Thread {
	return forge.Thread{Number: testenv.Must(site.As(site.Maintainer).CreateIssue(t.Context(), forge.Draft{Title: t.Name()})).Number}
}

func issuesMarked(t *testing.T, bot forge.Forge, key string) []forge.Issue {
	return slices.DeleteFunc(testenv.Must(bot.OwnIssues(t.Context())), func(issue forge.Issue) bool { return forge.MarkerOf(issue.Body) != key })
}

func testAccounts(t *testing.T, site *forgetest.Site, bot forge.Forge) {
	for user, want := range map[forge.User]bool{site.Bot.User: true, site.Stranger.User: false} {
		if writes, err := site.As(site.Maintainer).CanWrite(t.Context(), user); writes != want || err != nil {
			t.Errorf("an account that is no administrator is told that %s writes: %v, %v", user.Login, writes, err)
		}
	}
	if self := testenv.Must(bot.Self(t.Context())); self != site.Bot.User {
		t.Errorf("Self = %v, want %v", self, site.Bot.User)
	}
	for user, want := range map[forge.User]bool{
		site.Maintainer.User: true, site.Stranger.User: false, {ID: 999, Login: "nobody"}: false,
		{ID: site.Stranger.ID, Login: site.Maintainer.Login}: false,
	} {
		if got := testenv.Must(bot.CanWrite(t.Context(), user)); got != want {
			t.Errorf("CanWrite(%v) = %v", user, got)
		}
	}
	_, err := site.As(forgetest.Account{Token: "a-revoked-token"}).Self(t.Context())
	if !errors.Is(err, forge.ErrForbidden) || strings.Contains(err.Error(), "a-revoked-token") {
		t.Errorf("with a bad token: %v", err)
	}
	if _, err := bot.Issue(t.Context(), 9999); !errors.Is(err, forge.ErrNotFound) {
		t.Errorf("a missing issue: %v", err)
	}
}

func testIssue(t *testing.T, site *forgetest.Site, bot forge.Forge) {
	const key = "alert/--> 1"
	ctx := t.Context()
	draft := forge.Draft{Title: "Slower\n" + strings.Repeat("é", 300), Body: "report", Labels: []string{"performance", "needs triage"}}
	issue := testenv.Must(forge.EnsureIssue(ctx, bot, key, draft))
	slices.Sort(issue.Labels)
	if !issue.Open || !strings.HasPrefix(issue.URL, site.URL()) || !strings.HasPrefix(issue.Title, "Slower é") || !slices.Equal(issue.Labels, []string{"needs triage", "performance"}) {
		t.Errorf("filed %+v", issue)
	}
	check(t, forge.UpdateIssue(ctx, bot, issue.Number, key, "Much slower", "new report"))
	check(t, bot.SetIssueOpen(ctx, issue.Number, false))
	if got := testenv.Must(bot.Issue(ctx, issue.Number)); got.Open || got.ClosedBy != site.Bot.User || got.Title != "Much slower" || !strings.HasSuffix(got.Body, "new report") {
		t.Errorf("after closing: %+v", got)
	}
	check(t, bot.SetIssueOpen(ctx, issue.Number, true))
	if got := testenv.Must(forge.FindIssue(ctx, bot, key)); !got.Open || got.ClosedBy != (forge.User{}) {
		t.Errorf("after reopening: %+v", got)
	}
	check(t, site.As(site.Maintainer).SetIssueOpen(ctx, issue.Number, false))
	if got := testenv.Must(forge.EnsureIssue(ctx, bot, key, draft)); got.Number != issue.Number || got.Open || got.ClosedBy != site.Maintainer.User {
		t.Errorf("after a person closed it: %+v", got)
	}
	if comments := testenv.Must(bot.Comments(ctx, forge.Thread{Number: issue.Number})); len(comments) != 0 {
		t.Errorf("events show as comments: %+v", comments)
	}
}

func testForeignMarkers(t *testing.T, site *forgetest.Site, bot forge.Forge) {
	ctx, pasted := t.Context(), forge.Marked(bot, "pasted", "not the bot's")
	theirs := testenv.Must(site.As(site.Stranger).CreateIssue(ctx, forge.Draft{Title: "Mine", Body: pasted}))
	if _, err := forge.FindIssue(ctx, bot, "pasted"); !errors.Is(err, forge.ErrNotFound) {
		t.Errorf("a stranger's issue counts as the bot's: %v", err)
	}
	thread := forge.Thread{Number: theirs.Number}
	site.Say(site.Stranger, thread, pasted)
	testenv.Must(forge.UpsertComment(ctx, bot, thread, "other", "quoting\n"+pasted))
	first := testenv.Must(forge.UpsertComment(ctx, bot, thread, "pasted", "one"))
	second := testenv.Must(forge.UpsertComment(ctx, bot, thread, "pasted", "two"))
	comments := testenv.Must(bot.Comments(ctx, thread))
	if len(comments) != 3 || comments[0].Body != pasted || !strings.HasSuffix(comments[1].Body, pasted) || first.ID != second.ID || !strings.HasSuffix(comments[2].Body, "two") {
		t.Errorf("comments: %+v", comments)
	}
}

func testLostAnswers(t *testing.T, site *forgetest.Site, bot forge.Forge) {
	site.LoseNextAnswer(nil)
	issue := testenv.Must(forge.EnsureIssue(t.Context(), bot, "lost", forge.Draft{Title: "Lost"}))
	thread := forge.Thread{Number: issue.Number}
	site.LoseNextAnswer(nil)
	testenv.Must(forge.UpsertComment(t.Context(), bot, thread, "lost", "body"))
	site.LoseNextAnswer(nil)
	if _, err := bot.CreateComment(t.Context(), thread, "plain"); !errors.Is(err, forge.ErrUnavailable) {
		t.Errorf("a lost answer: %v", err)
	}
	if issues, replies := issuesMarked(t, bot, "lost"), site.Replies(thread); len(issues) != 1 || len(replies) != 2 {
		t.Errorf("%d issues and %d comments, want 1 and 2", len(issues), len(replies))
	}
}

func testRaces(t *testing.T, site *forgetest.Site, bot forge.Forge) {
	ctx := t.Context()
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() { testenv.Must(forge.EnsureIssue(ctx, site.As(site.Bot), "race", forge.Draft{Title: "Race"})) })
	}
	group.Wait()
	first := issuesMarked(t, bot, "race")
	if len(first) != 1 {
		t.Fatalf("%d issues, want 1", len(first))
	}
	// What another process leaves behind if it loses the race and dies.
	thread := forge.Thread{Number: first[0].Number}
	twin := testenv.Must(bot.CreateIssue(ctx, forge.Draft{Title: "Race", Body: forge.Marked(bot, "race", "")}))
	site.Say(site.Bot, thread, forge.Marked(bot, "race", "a"))
	site.Say(site.Bot, thread, forge.Marked(bot, "race", "b"))
	if got := testenv.Must(forge.FindIssue(ctx, bot, "race")); got.Number != thread.Number || testenv.Must(bot.Issue(ctx, twin.Number)).Open || len(issuesMarked(t, bot, "race")) != 1 {
		t.Errorf("the twin of issue %d was not withdrawn", got.Number)
	}
	testenv.Must(forge.UpsertComment(ctx, bot, thread, "race", "c"))
	if replies := site.Replies(thread); len(replies) != 1 || !strings.HasSuffix(replies[0].Body, "c") {
		t.Errorf("comments: %+v", replies)
	}
}

func testOutage(t *testing.T, site *forgetest.Site, bot forge.Forge) {
	thread := newThread(t, site)
	var failures atomic.Int32
	site.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if failures.Add(-1) >= 0 {
			http.Error(w, "<html>down</html>", http.StatusServiceUnavailable)
		} else {
			next.ServeHTTP(w, r)
		}
	})
	failures.Store(1000)
	if _, err := forge.UpsertComment(t.Context(), bot, thread, "outage", "body"); !errors.Is(err, forge.ErrUnavailable) {
		t.Errorf("during a long outage: %v", err)
	}
	failures.Store(2)
	testenv.Must(forge.UpsertComment(t.Context(), bot, thread, "outage", "body"))
	if replies := site.Replies(thread); len(replies) != 1 {
		t.Errorf("%d comments after a short outage, want 1", len(replies))
	}
}

func testLongBodies(t *testing.T, site *forgetest.Site, bot forge.Forge) {
	thread := newThread(t, site)
	fits := strings.Repeat("x", bot.BodyLimit())
	if got := testenv.Must(forge.UpsertComment(t.Context(), bot, thread, "fits", fits)); !strings.HasSuffix(got.Body, fits) {
		t.Error("a body of the stated limit was cut")
	}
	if got := testenv.Must(forge.UpsertComment(t.Context(), bot, thread, "long", strings.Repeat("/a\né", 300_000))); !strings.HasSuffix(got.Body, "(cut to fit)") {
		t.Error("a body over the limit does not say that it was cut")
	}
}

func testQuickActions(t *testing.T, site *forgetest.Site, bot forge.Forge) {
	ctx := t.Context()
	const body = "a name\n/close\n/CLOSE \n\r/cl\rose\n/usr/bin/cc: error"
	issue := testenv.Must(forge.EnsureIssue(ctx, bot, "quick", forge.Draft{Title: "Quick", Body: body}))
	thread := forge.Thread{Number: issue.Number}
	check(t, forge.UpdateIssue(ctx, bot, issue.Number, "quick", "Quick", body+"!"))
	testenv.Must(forge.UpsertComment(ctx, bot, thread, "quick", body))
	testenv.Must(forge.UpsertComment(ctx, bot, thread, "quick", body+"!"))
	site.Say(site.Bot, thread, " /close")
	if got := testenv.Must(bot.Issue(ctx, issue.Number)); !got.Open || !strings.Contains(got.Body, "\n/close\n") {
		t.Errorf("outside text acted as the bot: %+v", got)
	}
}

func testPullRequests(t *testing.T, site *forgetest.Site, bot forge.Forge) {
	ctx, repo := t.Context(), site.Repo
	start := repo.Git("rev-parse", "main")
	repo.Git("checkout", "--quiet", "-b", "faster")
	repo.Write("a.txt", "a")
	repo.Commit("One")
	head := repo.Commit("Two")
	thread := site.OpenForkPull("faster", "Make it faster")
	site.Label(thread, "accepted")
	pull := testenv.Must(bot.PullRequest(ctx, thread.Number))
	if pull.Head != head || pull.Base != start || pull.BaseBranch != "main" || !pull.Fork || !pull.Open || pull.Merged ||
		pull.Author != site.Stranger.User || !slices.Equal(pull.Labels, []string{"accepted"}) {
		t.Errorf("pull request: %+v", pull)
	}
	comment := site.Say(site.Maintainer, thread, "seen")
	if pushed := testenv.Must(bot.LastPush(ctx, pull)); pushed.IsZero() || pushed.After(comment.Created) || comment.Thread != thread {
		t.Errorf("pushed at %v, before %+v", pushed, comment)
	}
	remote := testenv.Must(bot.Remote(ctx))
	git := exec.Command("git", "ls-remote", remote.URL, pull.Ref)
	git.Dir, git.Env = t.TempDir(), append(os.Environ(), remote.Env...)
	if listed, err := git.CombinedOutput(); err != nil || !strings.HasPrefix(string(listed), head) || remote.DefaultBranch != "main" {
		t.Errorf("git ls-remote: %v: %s", err, listed)
	}

	repo.Commit("Three")
	head = repo.Commit("Four")
	site.Push("faster")
	testenv.Await(t, "the forge to see the push", func() bool {
		moved := testenv.Must(bot.PullRequest(ctx, thread.Number))
		return moved.Head == head && !testenv.Must(bot.LastPush(ctx, moved)).Before(comment.Created)
	})
	if pushed := testenv.Must(bot.LastPush(ctx, pull)); !pushed.IsZero() {
		t.Errorf("the forge vouches for a head that has gone: %v", pushed)
	}
	for _, state := range []forge.State{forge.Pending, forge.Pending, forge.Failure, forge.Error, forge.Success} {
		check(t, bot.SetStatus(ctx, head, forge.Status{Name: "stepwatch", State: state, Description: strings.Repeat("long ", 99), URL: site.URL()}))
		if state == forge.Error && site.Kind == forge.GitLab {
			state = forge.Failure
		}
		if got := site.Statuses(head)["stepwatch"]; got != state {
			t.Errorf("status %q, want %q", got, state)
		}
	}

	if _, err := bot.PullRequestOf(ctx, head); !errors.Is(err, forge.ErrNotFound) {
		t.Errorf("an open pull request has brought nothing yet: %v", err)
	}
	if got := testenv.Must(bot.PullRequestOf(ctx, site.Merge(thread))); got.Number != thread.Number || !got.Merged || got.Open || got.Base != start {
		t.Errorf("the merge came from %+v", got)
	}
}

func testImages(t *testing.T, site *forgetest.Site, bot forge.Forge) {
	issue := testenv.Must(forge.EnsureIssue(t.Context(), bot, "image", forge.Draft{Title: "Image"}))
	const picture = `<svg xmlns="http://www.w3.org/2000/svg"/>`
	address, err := bot.UploadImage(t.Context(), issue.Number, "history.svg", []byte(picture))
	if site.Kind == forge.GitHub {
		if !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("GitHub takes no uploads, but: %v", err)
		}
		return
	}
	if again := testenv.Must(bot.UploadImage(t.Context(), issue.Number, "history.svg", []byte(picture))); err != nil || again != address || !strings.HasPrefix(address, site.Server+"/") {
		t.Fatalf("uploaded to %q and then %q: %v", address, again, err)
	}
	if site.Kind == forge.Gitea {
		response := testenv.Must(http.Get(address))
		defer response.Body.Close()
		if got := string(testenv.Must(io.ReadAll(response.Body))); got != picture {
			t.Errorf("the image reads %q", got)
		}
	}
}

// On GitHub and GitLab this also runs into the limit on writes, and waits it out.
func testPaging(t *testing.T, site *forgetest.Site, bot forge.Forge) {
	ctx, thread, count := t.Context(), newThread(t, site), 105
	if site.Kind == forge.Gitea {
		count = 52
	}
	before, issues := site.Clock.Skipped(), len(testenv.Must(bot.OwnIssues(ctx)))
	first := site.Say(site.Maintainer, thread, "first")
	for i := range count {
		testenv.Must(bot.CreateComment(ctx, thread, fmt.Sprint(i)))
		testenv.Must(bot.CreateIssue(ctx, forge.Draft{Title: fmt.Sprint(i)}))
	}
	if site.Kind != forge.Gitea && site.Clock.Skipped()-before < 30*time.Second {
		t.Error("the rate limit was never met")
	}
	testenv.Must(forge.UpsertComment(ctx, bot, thread, "last", "one"))
	testenv.Must(forge.UpsertComment(ctx, bot, thread, "last", "two"))
	if comments := testenv.Must(bot.Comments(ctx, thread)); len(comments) != count+2 || comments[0] != first || comments[1].Body != "0" {
		t.Errorf("%d comments, want %d; the first is %+v", len(comments), count+2, comments[0])
	}
	recent := testenv.Must(bot.RecentComments(ctx, first.Created))
	if recent = slices.DeleteFunc(recent, func(c forge.Comment) bool { return c.Thread != thread }); len(recent) != count+2 || recent[0] != first {
		t.Errorf("%d recent comments, want %d", len(recent), count+2)
	}
	if later := testenv.Must(bot.RecentComments(ctx, site.Clock.Now().Add(time.Hour))); len(later) != 0 {
		t.Errorf("%d comments from the future", len(later))
	}
	if got := len(testenv.Must(bot.OwnIssues(ctx))); got != issues+count {
		t.Errorf("%d issues, want %d", got, issues+count)
	}
}

func testWebhooks(t *testing.T, site *forgetest.Site, _ forge.Forge) {
	options, arrived := site.Options(site.Bot), make(chan forge.Comment, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body := testenv.Must(io.ReadAll(r.Body))
		wrongSecret, noSecret, elsewhere := options, options, options
		wrongSecret.WebhookSecret, noSecret.WebhookSecret, elsewhere.Repository = "wrong", "", "team/other"
		for _, bad := range []forge.Options{wrongSecret, noSecret} {
			if _, err := forge.ParseWebhook(bad, r.Header, body); !errors.Is(err, forge.ErrUnverified) {
				t.Errorf("with the secret %q: %v", bad.WebhookSecret, err)
			}
		}
		if comment, err := forge.ParseWebhook(elsewhere, r.Header, body); comment != nil || err != nil {
			t.Errorf("for another repository: %v, %v", comment, err)
		}
		if comment := testenv.Must(forge.ParseWebhook(options, r.Header, body)); comment != nil {
			arrived <- *comment
		}
	}))
	defer receiver.Close()
	site.AddHook(receiver.URL)
	for _, thread := range []forge.Thread{newThread(t, site), pullOf(t, site)} {
		want := site.Say(site.Stranger, thread, "hello")
		testenv.Await(t, "the webhook", func() bool { return len(arrived) > 0 })
		got := <-arrived
		if got.Created, want.Created = got.Created.UTC(), want.Created.UTC(); got != want {
			t.Errorf("the webhook brought\n%+v, want\n%+v", got, want)
		}
	}
}

// pullOf is the pull request that testPullRequests merged, or else a new one.
func pullOf(t *testing.T, site *forgetest.Site) forge.Thread {
	if pull, err := site.As(site.Bot).PullRequestOf(t.Context(), site.Repo.Git("rev-parse", "main")); err == nil {
		return forge.Thread{Number: pull.Number, Pull: true}
	}
	site.Repo.Git("checkout", "--quiet", "-b", "hooked")
	site.Repo.Commit("Change")
	return site.OpenPull("hooked", "Change")
}
