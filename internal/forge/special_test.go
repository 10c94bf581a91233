package forge_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"stepwatch/internal/forge"
	"stepwatch/internal/testenv"
	"stepwatch/internal/testenv/forgetest"
)

func TestGitHubsDescriptionIsAtHand(t *testing.T) {
	if os.Getenv(forgetest.OpenAPIVariable) == "" {
		testenv.Lacks(t, forgetest.OpenAPIVariable+" is not set, so requests are not checked against GitHub's OpenAPI description")
	}
	// The check must be able to fail.
	faults := &faultRecorder{TB: t}
	site := forgetest.GitHub(faults)
	check(t, site.As(site.Bot).SetStatus(t.Context(), "abc", forge.Status{Name: "check", State: "failed"}))
	if len(faults.reported) != 1 || !strings.Contains(faults.reported[0], "request.state is failed") {
		t.Errorf("a state that GitHub lacks was reported as %q", faults.reported)
	}
}

type faultRecorder struct {
	testing.TB
	reported []string
}

func (f *faultRecorder) Errorf(format string, args ...any) {
	f.reported = append(f.reported, fmt.Sprintf(format, args...))
}

func TestGitHubInstallationsFindTheirOwnPosts(t *testing.T) {
	site := forgetest.GitHub(t)
	app := site.Options(forgetest.Account{})
	app.AppID, app.AppKey = forgetest.AppID, forgetest.AppKey()
	for want, f := range map[forge.User]forge.Forge{forgetest.AppUser: testenv.Must(forge.Open(app)), forgetest.Actions.User: site.As(forgetest.Actions)} {
		first := testenv.Must(forge.EnsureIssue(t.Context(), f, "key", forge.Draft{Title: "Slower"}))
		site.Clock.Skip(2 * time.Hour) // An App's token lasts one.
		if again := testenv.Must(forge.EnsureIssue(t.Context(), f, "key", forge.Draft{Title: "Slower"})); again.Number != first.Number || again.Author != want {
			t.Errorf("%s filed %+v after issue %d", want.Login, again, first.Number)
		}
	}
	app.AppID++
	if _, err := testenv.Must(forge.Open(app)).Self(t.Context()); !errors.Is(err, forge.ErrForbidden) {
		t.Errorf("with another App's ID: %v", err)
	}
}

func mac(key, message string) []byte {
	hash := hmac.New(sha256.New, []byte(key))
	hash.Write([]byte(message))
	return hash.Sum(nil)
}

// The payloads are those that GitHub has sent, from the npm package @octokit/webhooks-examples.
func TestGitHubsOwnWebhookExamples(t *testing.T) {
	const variable = "STEPWATCH_TEST_GITHUB_WEBHOOKS"
	if os.Getenv(variable) == "" {
		testenv.Lacks(t, variable+" is not set")
	}
	var events []struct {
		Name     string
		Examples []json.RawMessage
	}
	check(t, json.Unmarshal(testenv.Must(os.ReadFile(os.Getenv(variable))), &events))
	options, comments := forge.Options{Kind: forge.GitHub, Repository: "codertocat/hello-world", WebhookSecret: "secret"}, 0
	for _, event := range events {
		for _, body := range event.Examples {
			header := http.Header{"X-Github-Event": {event.Name}, "X-Hub-Signature-256": {fmt.Sprintf("sha256=%x", mac("secret", string(body)))}}
			comment := testenv.Must(forge.ParseWebhook(options, header, body))
			var about struct{ Action string }
			check(t, json.Unmarshal(body, &about))
			if (comment != nil) != (event.Name == "issue_comment" && about.Action == "created") {
				t.Errorf("%s %s gives %+v", event.Name, about.Action, comment)
			} else if comment != nil && comment.Author.Login == "Codertocat" && comment.Thread.Number > 0 && comment.Body != "" && !comment.Created.IsZero() {
				comments++
			}
			if _, err := forge.ParseWebhook(options, header, append(body, ' ')); !errors.Is(err, forge.ErrUnverified) {
				t.Fatalf("an altered body: %v", err)
			}
		}
	}
	if comments == 0 {
		t.Error("no example was read as a comment")
	}
}

func TestGitLabsSignedWebhooks(t *testing.T) {
	const body = `{"object_kind": "push"}`
	options := forge.Options{Kind: forge.GitLab, WebhookSecret: "whsec_" + base64.StdEncoding.EncodeToString([]byte("key"))}
	for _, test := range []struct {
		key  string
		age  time.Duration
		want error
	}{{"key", 0, nil}, {"other", 0, forge.ErrUnverified}, {"key", time.Hour, forge.ErrUnverified}} {
		stamp := fmt.Sprint(time.Now().Add(-test.age).Unix())
		signature := "v1,old v1," + base64.StdEncoding.EncodeToString(mac(test.key, "id."+stamp+"."+body))
		header := http.Header{"Webhook-Id": {"id"}, "Webhook-Timestamp": {stamp}, "Webhook-Signature": {signature}}
		if _, err := forge.ParseWebhook(options, header, []byte(body)); !errors.Is(err, test.want) {
			t.Errorf("%+v: %v", test, err)
		}
	}
}

func TestDryRunPrintsEachPostOnceAndSendsNone(t *testing.T) {
	site, ctx := forgetest.GitHub(t), t.Context()
	old := testenv.Must(forge.EnsureIssue(ctx, site.As(site.Bot), "old", forge.Draft{Title: "Old"}))
	site.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method != http.MethodGet {
			t.Errorf("a dry run sent %s %s", r.Method, r.URL)
		}
		next.ServeHTTP(w, r)
	})
	for _, real := range []forge.Forge{site.As(site.Bot), nil} {
		var printed strings.Builder
		dry := forge.DryRun(real, &printed)
		for range 2 {
			issue := testenv.Must(forge.EnsureIssue(ctx, dry, "new", forge.Draft{Title: "Slower", Body: "the \x1b[2Jreport", Labels: []string{"perf"}}))
			testenv.Must(forge.UpsertComment(ctx, dry, forge.Thread{Number: issue.Number}, "part", "continued"))
		}
		check(t, dry.SetIssueOpen(ctx, old.Number, false))
		const want = "=== Would file an issue, labelled [perf]: Slower\nthe \ufffd[2Jreport\n=== Would comment on the new issue\ncontinued\n=== Would close issue 1\n\n"
		if printed.String() != want {
			t.Errorf("printed:\n%s", printed.String())
		}
		if _, err := forge.FindIssue(ctx, dry, "old"); (err == nil) != (real != nil) {
			t.Errorf("looking for a real issue: %v", err)
		}
	}
}

func TestNotifier(t *testing.T) {
	var got struct{ Text string }
	chat := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if json.NewDecoder(r.Body).Decode(&got) != nil || got.Text == "refuse" {
			http.Error(w, "no_service", http.StatusNotFound)
		}
	}))
	defer chat.Close()
	notifier := testenv.Must(forge.NewNotifier(secrets("", "STEPWATCH_NOTIFY_URL="+chat.URL+"/hook/hunter2")))
	check(t, notifier.Notify(t.Context(), "<!channel> @here\nslower", "https://lab.invalid/a?b&c"))
	if got.Text != "&lt;!channel&gt; @\u2060here slower <https://lab.invalid/a?b&amp;c>" {
		t.Errorf("sent %q", got.Text)
	}
	if err := notifier.Notify(t.Context(), "refuse", ""); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a refusal: %v", err)
	}
	check(t, testenv.Must(forge.NewNotifier(secrets(""))).Notify(t.Context(), "to nobody", ""))
}

func TestAReactionOnGitLabIsNoEdit(t *testing.T) {
	site := forgetest.GitLab(t)
	thread := newThread(t, site)
	reacted := site.Say(site.Maintainer, thread, "@stepwatch accept")
	edited := site.Say(site.Maintainer, thread, "thanks")
	site.Clock.Skip(time.Minute)
	site.React(reacted)
	check(t, site.As(site.Bot).EditComment(t.Context(), edited, "@stepwatch noise"))
	comments, err := site.As(site.Bot).Comments(t.Context(), thread)
	if check(t, err); len(comments) != 2 || comments[0].Edited || !comments[1].Edited {
		t.Errorf("only the second was edited: %+v", comments)
	}
}
