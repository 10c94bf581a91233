package forgetest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"stepwatch/internal/forge"
	"stepwatch/internal/testenv"
)

const giteaPassword = "password-of-the-tests"

// Nothing in these settings reaches beyond loopback, and the cheap hash keeps signing in quick.
const giteaSettings = `RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %d
ROOT_URL = %s/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = %s
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$2$50
[cron.update_checker]
ENABLED = false
[webhook]
ALLOWED_HOST_LIST = loopback
DELIVER_TIMEOUT = 30
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[actions]
ENABLED = false
[log]
LEVEL = Error
`

type giteaBackend struct {
	*Site
	// direct is Gitea's own address, behind the site's proxy.
	direct  string
	hasFork bool
}

// Gitea starts the gitea on PATH, which takes a few seconds, and stops it when the test ends.
func Gitea(t testing.TB) *Site {
	t.Helper()
	program := testenv.Program(t, "gitea")
	port := testenv.Must(testenv.FreePort())
	direct := &url.URL{Scheme: "http", Host: fmt.Sprintf("127.0.0.1:%d", port)}
	proxy := httputil.NewSingleHostReverseProxy(direct)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	g := &giteaBackend{Site: newSite(t, forge.Gitea, proxy), direct: direct.String()}
	g.backend = g
	g.start(program, port)

	owner := Account{User: forge.User{Login: "team"}}
	g.Bot, g.Maintainer, g.Stranger = g.account(owner, "bot"), g.account(owner, "maintainer"), g.account(owner, "stranger")
	g.call(owner, "POST /user/repos", object{"name": "demo", "default_branch": "main"}, nil)
	g.call(owner, "PUT /repos/team/demo/collaborators/bot", object{"permission": "admin"}, nil)
	g.call(owner, "PUT /repos/team/demo/collaborators/maintainer", object{"permission": "write"}, nil)
	return g.Site
}

func (g *giteaBackend) start(program string, port int) {
	// The test's own temporary folder is closed to other users.
	dir, err := os.MkdirTemp("", "stepwatch-gitea-")
	g.must(err)
	g.t.Cleanup(func() { _ = os.RemoveAll(dir) })
	settings := filepath.Join(dir, "app.ini")
	g.must(os.WriteFile(settings, fmt.Appendf(nil, giteaSettings, port, g.Server, filepath.Join(dir, "gitea.db")), 0o600))
	output, err := os.Create(filepath.Join(dir, "output.log"))
	g.must(err)
	defer output.Close()
	check := func(err error) {
		if err != nil {
			printed, _ := os.ReadFile(output.Name())
			g.t.Fatalf("gitea: %v\n%s", err, printed)
		}
	}
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(program, append([]string{"-w", dir, "-c", settings}, args...)...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, output, output
		cmd.Env = []string{"HOME=" + dir, "USER=nobody", "PATH=" + filepath.Dir(testenv.Program(g.t, "git")) + ":/usr/bin:/bin"}
		g.must(unprivileged(cmd, dir, settings))
		return cmd
	}
	check(command("migrate").Run())
	check(command("admin", "user", "create", "--admin", "--username", "team", "--password", giteaPassword,
		"--email", "team@example.invalid", "--must-change-password=false").Run())

	server := command("web")
	check(server.Start())
	ended := make(chan error, 1)
	go func() { ended <- fmt.Errorf("ended: %v", server.Wait()); close(ended) }()
	g.t.Cleanup(func() { kill(server); <-ended })
	testenv.Await(g.t, "gitea to start", func() bool {
		select {
		case err := <-ended:
			check(err)
		default:
		}
		response, err := http.Get(g.direct + "/api/healthz")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
}

func (g *giteaBackend) account(admin Account, login string) (account Account) {
	g.call(admin, "POST /admin/users", object{"username": login, "password": giteaPassword, "email": login + "@example.invalid", "must_change_password": false}, &account.User)
	var token struct{ SHA1 string }
	g.call(account, "POST /users/"+login+"/tokens", object{"name": "tests", "scopes": []string{"write:repository", "write:issue", "read:user"}}, &token)
	account.Token = token.SHA1
	return account
}

func (g *giteaBackend) call(account Account, route string, body object, answer any) {
	g.t.Helper()
	g.must(g.try(account, route, body, answer))
}

func (g *giteaBackend) try(account Account, route string, body object, answer any) error {
	var method, path string
	if _, err := fmt.Sscan(route, &method, &path); err != nil {
		return err
	}
	request, err := http.NewRequest(method, g.direct+"/api/v1"+path, bytes.NewReader(encode(body)))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.SetBasicAuth(account.Login, giteaPassword)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if response.StatusCode >= 300 {
		return fmt.Errorf("%s: %s: %s", route, response.Status, data)
	}
	if answer == nil || err != nil {
		return err
	}
	return json.Unmarshal(data, answer)
}

func (g *giteaBackend) push(branch string, fork bool) {
	address := g.gitAddress(g.Maintainer, Repository)
	if fork {
		if !g.hasFork {
			g.call(g.Stranger, "POST /repos/team/demo/forks", object{}, nil)
		}
		g.hasFork, address = true, g.gitAddress(g.Stranger, "stranger/demo")
	}
	g.Repo.Git("push", "--quiet", "--force", address, branch)
}

func (g *giteaBackend) openPull(branch, title string, fork bool) int {
	author := g.Maintainer
	if fork {
		author, branch = g.Stranger, "stranger:"+branch
	}
	var pull struct{ Number int }
	g.persist(author, "POST /repos/team/demo/pulls", object{"head": branch, "base": "main", "title": title}, &pull)
	return pull.Number
}

// persist repeats a call that Gitea refuses until it has digested a push.
func (g *giteaBackend) persist(account Account, route string, body object, answer any) {
	tries := 0
	testenv.Await(g.t, route, func() bool {
		err := g.try(account, route, body, answer)
		if tries++; tries > 200 {
			g.must(err)
		}
		return err == nil
	})
}

func (g *giteaBackend) merge(number int) string {
	g.persist(g.Maintainer, fmt.Sprintf("POST /repos/team/demo/pulls/%d/merge", number), object{"Do": "merge"}, nil)
	g.Repo.Git("pull", "--quiet", "--ff-only", g.gitAddress(g.Maintainer, Repository), "main")
	return g.Repo.Git("rev-parse", "HEAD")
}

func (g *giteaBackend) label(number int, name string) {
	var label struct{ ID int64 }
	g.call(g.Maintainer, "POST /repos/team/demo/labels", object{"name": name, "color": "#ededed"}, &label)
	g.call(g.Maintainer, fmt.Sprintf("POST /repos/team/demo/issues/%d/labels", number), object{"labels": []int64{label.ID}}, nil)
}

func (g *giteaBackend) addHook(address string) {
	g.call(g.Bot, "POST /repos/team/demo/hooks", object{
		"type": "gitea", "active": true, "events": []string{"issue_comment", "pull_request_comment", "push"},
		"config": object{"url": address, "content_type": "json", "secret": WebhookSecret},
	}, nil)
}

func (g *giteaBackend) statuses(commit string) map[string]forge.State {
	var combined struct {
		Statuses []struct{ Context, Status string }
	}
	g.call(g.Maintainer, "GET /repos/team/demo/commits/"+commit+"/status", nil, &combined)
	states := map[string]forge.State{}
	for _, status := range combined.Statuses {
		states[status.Context] = forge.State(status.Status)
	}
	return states
}
