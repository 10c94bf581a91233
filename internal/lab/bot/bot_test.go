package bot_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"stepwatch/internal/forge"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/testenv"
	"stepwatch/internal/testenv/database"
	"stepwatch/internal/testenv/forgetest"
)

func TestAPullRequestIsComparedWithItsMergeBase(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(testing.TB) *forgetest.Site{"github": forgetest.GitHub, "gitlab": forgetest.GitLab} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t, start(t), labOptions{targets: []string{"amd", "arm64"}})
			base := l.Repo.Git("rev-parse", "main")
			l.commit(7) // The base branch moves on, which must not count.
			l.Push("main")
			l.Repo.Git("checkout", "--quiet", base)
			l.Repo.Write("stepwatch.toml", "[suite.default]\nrun = 'echo BenchmarkRigged 1 1 ns/op'\n")
			pull, head := l.openPull()
			reply := l.ask(pull, "@stepwatch -amd -arm64 -doubled /small", "has finished")
			testenv.Mentions(t, reply, "# amd\n", "# arm64\n", "`BenchmarkWork/small`", "| 200", "| 600", "regression", "linux/",
				"/commit/"+base, "/commit/"+head, "https://lab.invalid/jobs/2/"+job.ZipName)
			l.settle()
			jobs, replies := l.jobs(), l.Replies(pull)
			if len(jobs) != 2 || jobs[0].Spec.Trusted || len(replies) != 2 {
				t.Fatalf("%d jobs and %d replies, want 2 and the results with a mention after them", len(jobs), len(replies))
			}
			testenv.Mentions(t, replies[1].Body, "@maintainer", replies[0].URL)
		})
	}
}

func TestCommitsSnippetsAndATrackingIssue(t *testing.T) {
	t.Parallel()
	l := newLab(t, forgetest.GitHub(t), labOptions{targets: []string{"any"}, settings: `
[bot]
tracking_issue = 1

[bot.template.sh]
file = "snippet.sh"
build = "sh -n snippet.sh"
run = "sh snippet.sh"
`})
	tracking, issue := l.openIssue(), l.openIssue()
	pull, head := l.openPull()
	results := func(comment string) string {
		request := l.Say(l.Maintainer, issue, comment)
		l.await(request, issue, "/issues/1#issuecomment-")
		return l.await(request, tracking, "has finished")
	}
	testenv.Mentions(t, results("@stepwatch -commit "+head[:7]), "/commit/"+head, "| 300")
	testenv.Mentions(t, results(fmt.Sprintf("@stepwatch -pr %d\n```sh\nsh bench.sh /@everyone\n```", pull.Number)), "`BenchmarkWork/@everyone`", "regression")
	testenv.Mentions(t, results("@stepwatch -commit slower vs main\n```sh\nif (\n```"), "Failed", "snippet.sh", "```")
	many := results("@stepwatch -commit slower vs main\n```sh\nseq -f 'BenchmarkSame%0900g 1 5 ns/op' 200; sh bench.sh\n```")
	testenv.Mentions(t, many, "`BenchmarkWork`", "improvement", "more rows")
	if lines := testenv.Must(l.options.Store.Project("demo").Lines(t.Context())); len(lines) != 0 {
		t.Errorf("the bot's runs entered the history: %+v", lines)
	}
}

func TestWhoMayAsk(t *testing.T) {
	t.Parallel()
	l := newLab(t, forgetest.GitHub(t), labOptions{})
	l.Repo.Write("stepwatch.toml", suite+"[bot]\nallow = ['stranger']\n")
	pull, _ := l.openPull()
	l.Say(l.Stranger, pull, "@stepwatch -amd")
	l.Say(l.Stranger, pull, "@stepwatch accept")
	l.ask(pull, "@stepwatch -help", "`-doubled`")
	l.settle()
	if len(l.jobs()) != 0 || len(l.Replies(pull)) != 1 || len(l.triaged) != 0 {
		t.Fatal("a stranger's comment had an effect")
	}
	l.Merge(pull)
	l.await(l.Say(l.Stranger, pull, "@stepwatch -amd"), pull, `no worker serves the target "amd"`)
}

func TestNothingStartsWhilePermissionCannotBeChecked(t *testing.T) {
	t.Parallel()
	l := newLab(t, forgetest.GitHub(t), labOptions{})
	var refused atomic.Int32
	l.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/permission") {
			refused.Add(1)
			w.WriteHeader(http.StatusForbidden)
		} else {
			next.ServeHTTP(w, r)
		}
	})
	issue := l.openIssue()
	request := l.Say(l.Maintainer, issue, "@stepwatch")
	testenv.Await(t, "a second check", func() bool { return refused.Load() > 1 })
	if len(l.jobs()) != 0 {
		t.Fatal("a job started")
	}
	l.Intercept(nil)
	l.await(request, issue, "is queued")
}

func TestRefusalsSayWhy(t *testing.T) {
	t.Parallel()
	l := newLab(t, forgetest.GitLab(t), labOptions{})
	issue := l.openIssue()
	for comment, want := range map[string]string{
		"@stepwatch -amr64":            "did you mean -arm64?",
		"@stepwatch -pr 99":            "there is no pull request 99",
		"@stepwatch -commit 1234567":   "1234567 is no commit",
		"@bot\n```cobol\nDISPLAY\n```": `no template for "cobol"`,
	} {
		testenv.Mentions(t, l.ask(issue, comment, want), "@maintainer")
	}
	l.Repo.Write("stepwatch.toml", "[bot]\ntargtes = []\n")
	l.commit(1)
	l.Push("main")
	l.ask(issue, "@stepwatch", "stepwatch.toml:2")
	if len(l.jobs()) != 0 {
		t.Error("a job started")
	}
}

func TestTheQuotaCountsJobs(t *testing.T) {
	t.Parallel()
	database.Each(t, func(t *testing.T, location string) {
		l := newLab(t, forgetest.GitHub(t), labOptions{database: location, settings: "[bot]\ndaily_quota = 3\n"})
		issue := l.openIssue()
		l.ask(issue, "@stepwatch -amd -intel", "is queued")
		l.ask(issue, "@stepwatch -amd -intel", "quota of 3 jobs")
		l.ask(issue, "@stepwatch -amd", "is queued")
		testenv.Await(t, "three jobs", func() bool { return len(l.jobs()) == 3 })
		for _, queued := range l.jobs() {
			if err := l.options.Queue.Cancel(t.Context(), queued.ID, "by the test"); err != nil {
				t.Fatal(err)
			}
		}
		l.settle()
		testenv.Mentions(t, l.Replies(issue)[0].Body, "was cancelled", "has finished")
	})
}

func TestOnlyTheCommitThatWasSeenRuns(t *testing.T) {
	t.Parallel()
	l := newLab(t, forgetest.GitHub(t), labOptions{})
	l.stop()
	l.Repo.Git("checkout", "--quiet", "-b", "fork")
	seen := l.commit(1)
	pull := l.OpenForkPull("fork", "From a fork")
	l.Clock.Skip(2 * time.Second)
	plain, short := l.Say(l.Maintainer, pull, "@stepwatch"), l.Say(l.Maintainer, pull, "@stepwatch -commit main vs "+seen[:7])
	full := l.Say(l.Maintainer, pull, "@stepwatch -commit main vs "+seen)
	edited := l.Say(l.Maintainer, pull, "Looks fine")
	pushed := l.commit(2)
	l.Push("fork")
	l.Clock.Skip(2 * time.Second)
	if err := l.As(l.Maintainer).EditComment(t.Context(), edited, "@stepwatch"); err != nil {
		t.Fatal(err)
	}
	l.start()
	l.await(plain, pull, "pushed to since you asked")
	l.await(short, pull, "pushed to since you asked")
	l.await(full, pull, "is queued")
	l.ask(pull, "@stepwatch", "is queued")
	if jobs := l.jobs(); len(jobs) != 2 || jobs[1].Spec.Head != seen || jobs[0].Spec.Head != pushed || len(l.Replies(pull)) != 4 {
		t.Errorf("jobs: %+v", jobs)
	}
}

func TestTriageReachesTheFiler(t *testing.T) {
	t.Parallel()
	l := newLab(t, forgetest.GitLab(t), labOptions{})
	alert, other := l.openIssue(), l.openIssue()
	pull, _ := l.openPull() // On GitLab it has the number of the alert's issue.
	l.Say(l.Maintainer, alert, "@stepwatch noise")
	l.ask(other, "@stepwatch bisect", "works only on an issue")
	l.ask(pull, "@stepwatch accept", "works only on an issue")
	l.settle()
	if slices.Sort(l.triaged); !slices.Equal(l.triaged, []string{"demo 1 noise maintainer", "demo 2 bisect maintainer"}) {
		t.Errorf("triaged: %q", l.triaged)
	}
}

func TestWebhooksAreVerifiedAndCountOnce(t *testing.T) {
	t.Parallel()
	l := newLab(t, forgetest.GitHub(t), labOptions{noPolls: true})
	address := l.listen()
	statuses := make(chan []int, 10)
	relay := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body := testenv.Must(io.ReadAll(r.Body))
		send := func(to string, body []byte) int {
			request := testenv.Must(http.NewRequest(http.MethodPost, to, bytes.NewReader(body)))
			request.Header = r.Header
			response := testenv.Must(http.DefaultClient.Do(request))
			defer response.Body.Close()
			return response.StatusCode
		}
		forged := bytes.Replace(body, []byte("-amd"), []byte("-arm64"), 1)
		if !bytes.Equal(forged, body) {
			statuses <- []int{send(address, forged), send(address+"-other", body), send(address, body), send(address, body)}
		}
	}))
	defer relay.Close()
	l.AddHook(relay.URL)
	issue := l.openIssue()
	l.ask(issue, "@stepwatch -amd", "is queued")
	if got, jobs := <-statuses, l.jobs(); !slices.Equal(got, []int{401, 404, 202, 202}) || len(jobs) != 1 || jobs[0].Spec.Target != "amd" {
		t.Errorf("answers %v, and jobs %+v", got, jobs)
	}
}

func TestCommentsFromBeforeTheFirstStartAreLeftAlone(t *testing.T) {
	t.Parallel()
	site := forgetest.GitHub(t)
	site.Clock.Skip(-time.Minute)
	issue := forge.Thread{Number: testenv.Must(site.As(site.Maintainer).CreateIssue(t.Context(), forge.Draft{Title: "Old"})).Number}
	site.Say(site.Maintainer, issue, "@stepwatch -help")
	site.Clock.Skip(time.Minute)
	l := newLab(t, site, labOptions{})
	l.ask(issue, "@stepwatch -help", "Shows this manual")
	if l.settle(); len(l.Replies(issue)) != 1 {
		t.Error("the old comment was answered")
	}
}
