package forgetest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/cgi"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"stepwatch/internal/forge"
	"stepwatch/internal/testenv"
)

type object = map[string]any

func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// topic is an issue or a pull request.
type topic struct {
	forge.Thread
	title, body      string
	labels           []string
	author, closedBy forge.User
	closed           bool
	updated          time.Time

	branch, head, base, mergeCommit string
	fork                            bool
	pushed                          time.Time
}

type note struct {
	id               int64
	topic            *topic
	author           forge.User
	body             string
	created, updated time.Time
	// system marks one of GitLab's notes of events.
	system bool
	// editor is who last changed its text.
	editor forge.User
}

// model is the state behind the GitHub and GitLab servers.
type model struct {
	*Site
	mux  *http.ServeMux
	bare string
	// webhook makes the headers and body that announce a comment.
	webhook    func(*note) (http.Header, []byte)
	deliveries sync.WaitGroup

	mutex    sync.Mutex
	accounts map[string]forge.User
	topics   []*topic
	notes    []*note
	lastID   int64
	states   map[string]map[string]forge.State
	hooks    []string
	// spent holds the times of the requests that count against each rate limit.
	spent map[string][]time.Time
}

func newModel(t testing.TB, kind forge.Kind) *model {
	m := &model{mux: http.NewServeMux(), accounts: map[string]forge.User{}, states: map[string]map[string]forge.State{}, spent: map[string][]time.Time{}}
	root := t.TempDir()
	m.Site = newSite(t, kind, m.mux)
	m.backend = m
	t.Cleanup(m.deliveries.Wait)
	m.Bot, m.Maintainer, m.Stranger = m.account(11, "bot"), m.account(12, "maintainer"), m.account(13, "stranger")

	m.bare = filepath.Join(root, Repository+".git")
	m.Repo.Git("init", "--quiet", "--bare", "--initial-branch=main", m.bare)
	m.Repo.Git("--git-dir", m.bare, "config", "uploadpack.allowFilter", "true")
	git := &cgi.Handler{Path: testenv.Program(t, "git"), Args: []string{"http-backend"}, Stderr: io.Discard, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}}
	m.mux.HandleFunc("/"+Repository+".git/", func(w http.ResponseWriter, r *http.Request) {
		m.mutex.Lock()
		user, known := m.accounts[tokenOf(r)]
		m.mutex.Unlock()
		if !known {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		// The CGI handler cannot take a chunked body.
		body, _ := io.ReadAll(r.Body)
		r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		handler := *git
		if user != m.Stranger.User {
			handler.Env = append([]string{"REMOTE_USER=" + user.Login}, git.Env...)
		}
		handler.ServeHTTP(w, r)
	})
	return m
}

func (m *model) account(id int64, login string) Account {
	account := Account{User: forge.User{ID: id, Login: login}, Token: fmt.Sprintf("token-%d", id)}
	m.accounts[account.Token] = account.User
	return account
}

func (m *model) now() time.Time { return m.Clock.Now().UTC().Truncate(time.Second) }

// exhausted counts a request against a limit, and returns when that lifts if it is used up.
func (m *model) exhausted(name string, user forge.User, limit int, window time.Duration) (time.Time, bool) {
	name += user.Login
	now, times := m.Clock.Now(), m.spent[name]
	for len(times) > 0 && now.Sub(times[0]) >= window {
		times = times[1:]
	}
	if len(times) >= limit {
		return times[0].Add(window + time.Second), true
	}
	m.spent[name] = append(times, now)
	return time.Time{}, false
}

func (m *model) addTopic(added *topic) *topic {
	for _, other := range m.topics {
		if m.Kind != forge.GitLab || other.Pull == added.Pull {
			added.Number = other.Number
		}
	}
	added.Number++
	added.updated = m.now()
	m.topics = append(m.topics, added)
	return added
}

func (m *model) find(thread forge.Thread) *topic {
	for _, candidate := range m.topics {
		if candidate.Thread == thread {
			return candidate
		}
	}
	return nil
}

func (m *model) addNote(on *topic, author forge.User, body string, system bool) *note {
	m.lastID++
	added := &note{id: m.lastID, topic: on, author: author, body: body, created: m.now(), updated: m.now(), system: system}
	m.notes = append(m.notes, added)
	// As on GitLab, a note moves its thread's time at most once a minute.
	if m.now().Sub(on.updated) > time.Minute {
		on.updated = m.now()
	}
	for _, address := range m.hooks {
		header, payload := m.webhook(added)
		m.deliveries.Go(func() { deliver(address, header, payload) })
	}
	return added
}

// deliver tries once, as the forges do.
func deliver(address string, header http.Header, payload []byte) {
	request, err := http.NewRequest(http.MethodPost, address, bytes.NewReader(payload))
	if err != nil {
		return
	}
	request.Header = header
	request.Header.Set("Content-Type", "application/json")
	if response, err := (&http.Client{Timeout: 10 * time.Second}).Do(request); err == nil {
		response.Body.Close()
	}
}

func (m *model) setState(commit, name string, state forge.State) {
	if m.states[commit] == nil {
		m.states[commit] = map[string]forge.State{}
	}
	m.states[commit][name] = state
}

func (m *model) push(branch string, fork bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if !fork {
		m.Repo.Git("push", "--quiet", "--force", m.bare, branch)
	}
	for _, pull := range m.topics {
		if pull.branch == branch && !pull.closed {
			m.movePull(pull)
		}
	}
}

func (m *model) movePull(pull *topic) {
	ref := "refs/pull/%d/head"
	if m.Kind == forge.GitLab {
		ref = "refs/merge-requests/%d/head"
	}
	m.Repo.Git("push", "--quiet", "--force", m.bare, pull.branch+":"+fmt.Sprintf(ref, pull.Number))
	pull.head, pull.base, pull.pushed = m.Repo.Git("rev-parse", pull.branch), m.Repo.Git("--git-dir", m.bare, "rev-parse", "main"), m.now()
	if m.Kind == forge.GitLab {
		pull.base = m.Repo.Git("--git-dir", m.bare, "merge-base", pull.base, pull.head)
	}
}

func (m *model) openPull(branch, title string, fork bool) int {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	pull := m.addTopic(&topic{Thread: forge.Thread{Pull: true}, title: title, author: m.Maintainer.User, branch: branch, fork: fork})
	if fork {
		pull.author = m.Stranger.User
	}
	m.movePull(pull)
	return pull.Number
}

func (m *model) merge(number int) string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	pull := m.find(forge.Thread{Number: number, Pull: true})
	m.Repo.Git("merge", "--quiet", "--no-ff", "--message", pull.title, pull.head)
	m.Repo.Git("push", "--quiet", m.bare, "main")
	pull.closed, pull.mergeCommit = true, m.Repo.Git("rev-parse", "HEAD")
	return pull.mergeCommit
}

func (m *model) label(number int, name string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	pull := m.find(forge.Thread{Number: number, Pull: true})
	pull.labels = append(pull.labels, name)
}

// react moves a comment's time on GitLab, as an emoji does there.
func (m *model) react(id int64) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, reacted := range m.notes {
		if reacted.id == id && m.Kind == forge.GitLab {
			reacted.updated = m.now()
		}
	}
}

func (m *model) addHook(address string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.hooks = append(m.hooks, address)
}

func (m *model) statuses(commit string) map[string]forge.State {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return maps.Clone(m.states[commit])
}

func (m *model) pullsWith(commit string) (pulls []*topic) {
	for _, pull := range m.topics {
		if pull.Pull && (strings.HasPrefix(pull.head, commit) || strings.HasPrefix(pull.mergeCommit, commit)) {
			pulls = append(pulls, pull)
		}
	}
	return pulls
}
