package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"stepwatch/internal/testenv"
)

func TestServeTakesUploadsUntilTheTokenIsRevoked(t *testing.T) {
	t.Parallel()
	lab, repo := t.TempDir(), testenv.NewRepo(t)
	server := command(t, lab, "serve", "--db", "lab.db", "--listen", "127.0.0.1:0", "--log-format", "json", "--work-dir", "work")
	printed := bufio.NewReader(testenv.Must(server.StdoutPipe()))
	address, log := startServing(t, server)
	defer killLabProcess(server)
	browser := &http.Client{Jar: testenv.Must(cookiejar.New(nil))}
	read := func(path string) string {
		response, err := browser.Get(address + path)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return response.Status + string(body)
	}
	mentions(t, read("/"), "401 Unauthorized", "Open the link")
	_, link, _ := strings.Cut(strings.TrimSpace(testenv.Must(printed.ReadString('\n'))), address)
	mentions(t, read(link), "200 OK", "stepwatch record --db lab.db")
	for _, path := range []string{"/healthz", "/metrics", "/api/openapi.json"} {
		mentions(t, read(path), "200 OK")
	}

	secret := strings.TrimSpace(expect(t, 0, lab, "token", "create", "--db", "lab.db", "--name", "ci").stdout)
	record := func(status int, token string) string {
		cmd := command(t, repo.Dir, "record", "--server", address)
		cmd.Env, cmd.Stdin = append(cmd.Env, "STEPWATCH_TOKEN="+token), strings.NewReader("BenchmarkSum 1000 100 ns/op\n")
		got := finish(t, cmd)
		if got.status != status {
			t.Fatalf("record: exit status %d, want %d\n%s", got.status, status, got.stderr)
		}
		return got.stderr
	}
	repo.Commit("Add sums")
	repo.Git("tag", "v0.1")
	mentions(t, record(2, ""), "STEPWATCH_TOKEN")
	record(0, secret)
	repo.Commit("Tidy sums")
	record(0, secret+"\n")
	mentions(t, read("/"), "BenchmarkSum", "since v0.1", "Tidy sums")

	tokens := decode[struct{ Tokens []struct{ ID, Scope string } }](t, expect(t, 0, lab, "token", "list", "--db", "lab.db", "--format", "json")).Tokens
	expect(t, 0, lab, "token", "revoke", tokens[0].ID, "--db", "lab.db")
	mentions(t, record(2, secret), "revoked")
	mentions(t, expect(t, 0, lab, "token", "list", "--db", "lab.db").stdout, "ci", "write", "revoked")
	stored, _ := filepath.Glob(filepath.Join(lab, "lab.db*"))
	for _, name := range stored {
		if content, _ := os.ReadFile(name); bytes.Contains(content, []byte(secret)) {
			t.Errorf("%s holds the token's secret", name)
		}
	}

	mentions(t, expect(t, 0, lab, "publish", "--db", "lab.db", "site").stderr, filepath.Join("site", "index.html"))
	if runtime.GOOS != "windows" { // which has no signal to send
		_ = server.Process.Signal(os.Interrupt)
		rest, _ := io.ReadAll(log)
		mentions(t, string(rest), `"path":"/api/v1/runs","status":201`, `"msg":"stopped"`)
		if err := server.Wait(); err != nil {
			t.Error(err)
		}
	}
}

// startServing returns the address that a server logs, and the rest of its log.
func startServing(t *testing.T, server *exec.Cmd) (string, io.Reader) {
	t.Helper()
	log, err := server.StderrPipe()
	if err != nil || server.Start() != nil {
		t.Fatal("the server did not start", err)
	}
	var entry struct{ URL string }
	for lines := bufio.NewScanner(log); entry.URL == "" && lines.Scan(); {
		if err := json.Unmarshal(lines.Bytes(), &entry); err != nil {
			killLabProcess(server)
			t.Fatalf("the log has %q", lines.Text())
		}
	}
	return entry.URL, log
}
