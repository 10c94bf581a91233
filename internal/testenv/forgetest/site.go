// Package forgetest starts forges on loopback for tests: a real Gitea, and servers
// that keep the documented limits of GitHub and GitLab. All three also serve git.
package forgetest

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"stepwatch/internal/forge"
	"stepwatch/internal/testenv"
)

// The repository on every site, and the secret of its webhooks.
const (
	Repository    = "team/demo"
	WebhookSecret = "webhook secret of the tests"
)

// Account is a user and their token.
type Account struct {
	forge.User
	Token string
}

// Site is a forge with one repository, which is empty until the first Push.
type Site struct {
	Kind   forge.Kind
	Server string
	// Bot administers the repository, Maintainer may write to it, and Stranger may read and comment.
	Bot, Maintainer, Stranger Account
	// Repo is a working copy to commit to and Push from.
	Repo *testenv.Repo
	// Clock skips the waits of the clients that As returns.
	Clock *Clock

	t           testing.TB
	backend     backend
	interceptor atomic.Pointer[Interceptor]
	// forked holds the branches that live in the stranger's fork.
	forked map[string]bool
}

// backend does what people do on a forge, and stepwatch never does.
type backend interface {
	push(branch string, fork bool)
	openPull(branch, title string, fork bool) int
	merge(number int) string
	label(number int, name string)
	addHook(address string)
	statuses(commit string) map[string]forge.State
}

func newSite(t testing.TB, kind forge.Kind, handler http.Handler) *Site {
	site := &Site{Kind: kind, Repo: testenv.NewRepo(t), Clock: &Clock{}, t: t, forked: map[string]bool{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if intercept := site.interceptor.Load(); intercept != nil && *intercept != nil {
			(*intercept)(w, r, handler)
		} else {
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	site.Server = server.URL
	return site
}

// URL is the repository's web address.
func (s *Site) URL() string { return s.Server + "/" + Repository }

// Options connect as an account.
func (s *Site) Options(account Account) forge.Options {
	return forge.Options{Kind: s.Kind, Server: s.Server, Repository: Repository, Token: account.Token, WebhookSecret: WebhookSecret, Clock: s.Clock}
}

// As is the repository as an account sees it.
func (s *Site) As(account Account) forge.Forge {
	s.t.Helper()
	opened, err := forge.Open(s.Options(account))
	s.must(err)
	return opened
}

// Settings are the tables [project] and [forge] for a project of that name. [forge] comes last.
func (s *Site) Settings(project string) string {
	return fmt.Sprintf("[project]\nname = %q\nurl = %q\n\n[forge]\nkind = %q\npoll = \"300ms\"\n", project, s.URL(), s.Kind)
}

// Env gives a stepwatch process the bot's secrets.
func (s *Site) Env() []string {
	return []string{"STEPWATCH_FORGE_TOKEN=" + s.Bot.Token, "STEPWATCH_WEBHOOK_SECRET=" + WebhookSecret}
}

// Push sends a branch of Repo, by force if need be.
func (s *Site) Push(branch string) { s.backend.push(branch, s.forked[branch]) }

// OpenPull pushes a branch and asks, as the maintainer, to merge it into main.
func (s *Site) OpenPull(branch, title string) forge.Thread {
	s.Push(branch)
	return forge.Thread{Number: s.backend.openPull(branch, title, s.forked[branch]), Pull: true}
}

// OpenForkPull is OpenPull by the stranger, from their fork.
func (s *Site) OpenForkPull(branch, title string) forge.Thread {
	s.forked[branch] = true
	return s.OpenPull(branch, title)
}

// Merge merges a pull request, checks the new main out in Repo, and returns the merge commit.
func (s *Site) Merge(pull forge.Thread) string {
	s.Repo.Git("checkout", "--quiet", "main")
	return s.backend.merge(pull.Number)
}

// Label puts a label on a pull request.
func (s *Site) Label(pull forge.Thread, name string) { s.backend.label(pull.Number, name) }

// React puts an emoji on a comment, on the GitHub or GitLab server.
func (s *Site) React(comment forge.Comment) { s.backend.(*model).react(comment.ID) }

// AddHook has comments delivered to an address, signed with WebhookSecret.
func (s *Site) AddHook(address string) { s.backend.addHook(address) }

// Statuses are the latest states of a commit, by name.
func (s *Site) Statuses(commit string) map[string]forge.State { return s.backend.statuses(commit) }

// Say posts a comment.
func (s *Site) Say(account Account, thread forge.Thread, body string) forge.Comment {
	s.t.Helper()
	comment, err := s.As(account).CreateComment(s.t.Context(), thread, body)
	s.must(err)
	return comment
}

// Replies are the bot's comments in a thread.
func (s *Site) Replies(thread forge.Thread) (replies []forge.Comment) {
	s.t.Helper()
	comments, err := s.As(s.Maintainer).Comments(s.t.Context(), thread)
	s.must(err)
	for _, comment := range comments {
		if comment.Author.ID == s.Bot.ID {
			replies = append(replies, comment)
		}
	}
	return replies
}

func (s *Site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *Site) gitAddress(account Account, repository string) string {
	return strings.Replace(s.Server, "://", "://"+account.Login+":"+account.Token+"@", 1) + "/" + repository + ".git"
}

// Interceptor stands between clients and the forge, which is next.
type Interceptor func(w http.ResponseWriter, r *http.Request, next http.Handler)

// Intercept passes every request through an interceptor; nil removes it.
func (s *Site) Intercept(interceptor Interceptor) { s.interceptor.Store(&interceptor) }

// LoseNextAnswer lets the bot's next POST of an issue or a comment take effect, calls
// meanwhile (which may be nil, or may kill the sender), and then answers 502.
func (s *Site) LoseNextAnswer(meanwhile func()) {
	var lost atomic.Bool
	s.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		post := strings.HasSuffix(r.URL.Path, "/issues") || strings.HasSuffix(r.URL.Path, "/comments") || strings.HasSuffix(r.URL.Path, "/notes")
		if r.Method != http.MethodPost || !post || tokenOf(r) != s.Bot.Token || lost.Swap(true) {
			next.ServeHTTP(w, r)
			return
		}
		next.ServeHTTP(httptest.NewRecorder(), r)
		if meanwhile != nil {
			meanwhile()
		}
		http.Error(w, "Bad Gateway", http.StatusBadGateway)
	})
}

func tokenOf(r *http.Request) string {
	if _, password, ok := r.BasicAuth(); ok {
		return password
	}
	if _, token, ok := strings.Cut(r.Header.Get("Authorization"), " "); ok {
		return token
	}
	return r.Header.Get("Private-Token")
}

// Clock runs with the wall clock, and jumps ahead in place of sleeping. The GitHub and GitLab servers go by it too.
type Clock struct {
	mutex   sync.Mutex
	skipped time.Duration
}

// Now is the time on this clock.
func (c *Clock) Now() time.Time { return time.Now().Add(c.Skipped()) }

// Skipped is the sum of all sleeps.
func (c *Clock) Skipped() time.Duration {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.skipped
}

// Skip moves the clock on.
func (c *Clock) Skip(span time.Duration) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.skipped += span
}

// Sleep returns at once.
func (c *Clock) Sleep(ctx context.Context, span time.Duration) error {
	c.Skip(span)
	return ctx.Err()
}
