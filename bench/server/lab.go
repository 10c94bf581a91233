package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"stepwatch/bench/internal/synthetic"
	"stepwatch/internal/bench"
	"stepwatch/internal/store"
	"stepwatch/internal/web/auth"
)

const (
	// recordings are uploaded one by one. From the second on, the whole suite is slower, which raises the largest alert.
	recordings = 8
	patience   = 30 * time.Minute
)

// lab is a database, and the server on it.
type lab struct {
	size
	binary, dir, location, token, url string
	// history is every configuration's. It goes on beyond the imported runs, with those that the first is sent.
	history *bench.History
	server  *exec.Cmd
	started time.Time
}

func newLab(ctx context.Context, dir, location string, s size) (_ *lab, err error) {
	l := &lab{size: s, dir: dir, location: location, history: synthetic.History(s.series, s.runs+recordings+*uploaders)}
	if l.binary, err = filepath.Abs(*stepwatch); err != nil {
		return nil, err
	}
	for _, series := range l.history.Series {
		for run := s.runs + 1; run < len(series.Values); run++ {
			series.Values[run] *= 1.3
		}
	}
	db, err := store.Open(ctx, location, store.Create)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	for number := range s.configs {
		old := synthetic.First(l.history, s.runs)
		old.Config, old.Runs = configOf(number), slices.Clone(old.Runs)
		for run := range old.Runs {
			old.Runs[run].Config = old.Config
		}
		if _, err := db.Project("").Import(ctx, []*bench.History{old}, "main", nil); err != nil {
			return nil, err
		}
	}
	l.token, err = auth.Issue(ctx, db, &store.Token{Name: "bench", Scope: store.ScopeWrite})
	return l, err
}

func configOf(number int) bench.Config {
	if number == 0 {
		return synthetic.Config
	}
	return synthetic.Config + bench.Config(fmt.Sprint("&pool=", number))
}

func (l *lab) command(args ...string) *exec.Cmd {
	command := exec.Command(l.binary, append(args, "--db", l.location)...)
	command.Dir = l.dir
	return command
}

// serve runs work while the server is up.
func (l *lab) serve(work func() error) error {
	l.server, l.started = l.command("serve", "--listen", "127.0.0.1:0", "--log-format", "json", "--no-worker", "--rate-limit", "100000"), time.Now()
	log, err := l.server.StderrPipe()
	if err != nil {
		return err
	}
	if err := l.server.Start(); err != nil {
		return err
	}
	defer func() { _, _ = l.server.Process.Kill(), l.server.Wait() }()
	for lines := bufio.NewScanner(log); l.url == "" && lines.Scan(); {
		var entry struct{ URL string }
		if json.Unmarshal(lines.Bytes(), &entry) != nil {
			return errors.New(lines.Text())
		}
		l.url = entry.URL
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return work()
}

func (l *lab) request(method, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequest(method, l.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+l.token)
	response, err := (&http.Client{Timeout: patience}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s: %s: %.300s", method, path, response.Status, answer)
	}
	return answer, err
}

func (l *lab) get(path string, into any) error {
	answer, err := l.request(http.MethodGet, path, nil)
	if err != nil || into == nil {
		return err
	}
	return json.Unmarshal(answer, into)
}

// catchUp waits until the server has analysed all that it was sent.
func (l *lab) catchUp() error {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		var page struct{ Behind bool }
		if err := l.get("/api/v1/series?limit=1", &page); err != nil || !page.Behind {
			return err
		}
	}
	return errors.New("the server never caught up")
}

func (l *lab) readMemory(out *figures) error {
	out.add("Peak memory of the server, over all the above", l.peakMemory())
	return nil
}

func (l *lab) peakMemory() string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", l.server.Process.Pid))
	_, rest, _ := bytes.Cut(status, []byte("VmHWM:"))
	var kib int
	if _, err := fmt.Sscan(string(rest), &kib); err != nil {
		return "unknown on this system"
	}
	return fmt.Sprint(kib*1024/1_000_000, " MB")
}

// cpuTime is what the server has used so far, and 0 where /proc does not tell.
func (l *lab) cpuTime() (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", l.server.Process.Pid))
	for _, thread := range threads {
		figures, _ := os.ReadFile(thread)
		var used time.Duration
		_, _ = fmt.Sscan(string(figures), &used)
		total += used
	}
	return total
}
