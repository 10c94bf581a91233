package bot_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"stepwatch/internal/config"
	"stepwatch/internal/forge"
	"stepwatch/internal/lab/bot"
	"stepwatch/internal/lab/connect"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/lab/queue"
	"stepwatch/internal/measure/sandbox"
	"stepwatch/internal/store"
	"stepwatch/internal/testenv"
	"stepwatch/internal/testenv/forgetest"
)

// The suite prints a figure from the repository, so that jobs are quick and their results certain.
const suite = `
[suite.default]
run = "sh bench.sh"

[variant.doubled]
env = { FACTOR = "2" }
`

// lab is a server's bot beside a forge.
type lab struct {
	*forgetest.Site
	t       *testing.T
	project *connect.Project
	options bot.Options
	bot     *bot.Bot
	stop    func()

	mutex   sync.Mutex
	triaged []string
}

type labOptions struct {
	settings, database string
	// targets, if any, are those of a worker.
	targets []string
	noPolls bool
}

func newLab(t *testing.T, site *forgetest.Site, options labOptions) *lab {
	l := &lab{Site: site, t: t}
	site.Repo.Write("stepwatch.toml", suite+options.settings)
	l.commit(100)
	site.Push("main")
	own := testenv.Must(config.Parse("operator", []byte(site.Settings("demo"))))
	if own.Forge.Poll.Duration = 50 * time.Millisecond; options.noPolls {
		own.Forge.Poll.Duration = time.Hour
	}
	secrets := map[string]string{"STEPWATCH_FORGE_TOKEN": site.Bot.Token, "STEPWATCH_WEBHOOK_SECRET": forgetest.WebhookSecret}
	l.project = testenv.Must(connect.Open(own, forge.Secrets{Project: "demo", Getenv: func(name string) string { return secrets[name] }}, t.TempDir()))

	if options.database == "" {
		options.database = filepath.Join(t.TempDir(), "lab.db")
	}
	db := testenv.Must(store.Open(t.Context(), options.database, store.Create))
	t.Cleanup(func() { _ = db.Close() })
	work := queue.Options{CacheDir: t.TempDir(), Targets: options.targets}
	if options.targets != nil {
		if err := sandbox.Available(); err != nil {
			testenv.Lacks(t, err.Error())
		}
		work.Executor = &job.Executor{Dir: t.TempDir()}
	}
	l.options = bot.Options{
		Store: db, Queue: testenv.Must(queue.Open(t.Context(), db, work)), Triager: l,
		JobURL:      func(id int64) string { return fmt.Sprintf("https://lab.invalid/jobs/%d", id) },
		ArtifactURL: func(id int64, name string) string { return fmt.Sprintf("https://lab.invalid/jobs/%d/%s", id, name) },
	}
	if err := l.options.Queue.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.options.Queue.Close() })
	l.start()
	return l
}

// start runs a bot that knows only what is in the database.
func (l *lab) start() {
	ctx, cancel := context.WithCancel(l.t.Context())
	started := testenv.Must(bot.New(ctx, l.project, l.options))
	var running sync.WaitGroup
	running.Go(func() { started.Run(ctx) })
	l.bot, l.stop = started, func() { cancel(); running.Wait() }
	l.t.Cleanup(l.stop)
}

func (l *lab) Triage(_ context.Context, project string, comment forge.Comment, action string) (bool, error) {
	issue, user := comment.Thread.Number, comment.Author
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.triaged = append(l.triaged, fmt.Sprint(project, " ", issue, " ", action, " ", user.Login))
	return issue == 1, nil
}

// listen serves webhooks, and returns their address.
func (l *lab) listen() string {
	mux := http.NewServeMux()
	mux.Handle("POST /hooks/{project}", bot.Webhooks{"demo": l.bot})
	server := httptest.NewServer(mux)
	l.t.Cleanup(server.Close)
	return server.URL + "/hooks/demo"
}

func (l *lab) commit(nanoseconds int) string {
	l.Repo.Write("bench.sh", fmt.Sprintf(`echo "BenchmarkWork$1 1 $((%d * ${FACTOR:-1})) ns/op"`+"\n", nanoseconds))
	return l.Repo.Commit(fmt.Sprint("Take ", nanoseconds, " ns"))
}

// openPull proposes a slowdown, and returns its thread and head.
func (l *lab) openPull() (forge.Thread, string) {
	l.Repo.Git("checkout", "--quiet", "-b", "slower")
	head := l.commit(300)
	return l.OpenPull("slower", "Slower"), head
}

func (l *lab) openIssue() forge.Thread {
	return forge.Thread{Number: testenv.Must(l.As(l.Maintainer).CreateIssue(l.t.Context(), forge.Draft{Title: "An issue"})).Number}
}

// await returns the one reply to a request in a thread, once it holds a text.
func (l *lab) await(request forge.Comment, thread forge.Thread, text string) (body string) {
	l.t.Helper()
	testenv.Await(l.t, text, func() bool {
		count := 0
		for _, reply := range l.Replies(thread) {
			if forge.MarkerOf(reply.Body) == fmt.Sprint("request-", request.ID) {
				body, count = reply.Body, count+1
			}
		}
		if final := strings.Contains(body, "has finished") || strings.Contains(body, "Nothing was started"); count > 1 || final && !strings.Contains(body, text) {
			l.t.Fatalf("%d replies, and want one with %q:\n%s", count, text, body)
		}
		return strings.Contains(body, text)
	})
	return body
}

// ask posts as the maintainer, and waits for a reply with a text.
func (l *lab) ask(thread forge.Thread, comment, text string) string {
	l.t.Helper()
	return l.await(l.Say(l.Maintainer, thread, comment), thread, text)
}

// settle waits until the bot has dealt with every request that it has stored.
func (l *lab) settle() {
	testenv.Await(l.t, "the bot to finish", func() bool { return len(testenv.Must(l.options.Store.BotRequests("demo").Open(l.t.Context()))) == 0 })
}

func (l *lab) jobs() []*queue.Job {
	return testenv.Must(l.options.Queue.List(l.t.Context(), queue.Filter{Project: "demo", Limit: 100}))
}
