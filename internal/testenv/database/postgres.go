package database

import (
	"database/sql"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver "pgx"

	"stepwatch/internal/testenv"
)

// watchdog stops the server and removes its folder once standard input closes,
// which it does however the test's process ends.
const watchdog = `trap '' INT HUP; cat >/dev/null; "$1" stop -D "$2/data" -m immediate; rm -rf "$2"`

// Server is a PostgreSQL server on a loopback port, which trusts every role.
type Server struct {
	bin, dir  string
	port      int
	alive     io.Closer
	watchdog  *exec.Cmd
	databases atomic.Int64
}

var shared = sync.OnceValues(Launch)

// Postgres returns the URL of an empty database, on a server that the process's tests share.
func Postgres(t testing.TB) string {
	t.Helper()
	need(t)
	server, err := shared()
	if err != nil {
		t.Fatal(err)
	}
	return server.Database(t)
}

// NewServer starts a server for one test, which may then restart it.
func NewServer(t testing.TB) *Server {
	t.Helper()
	need(t)
	server, err := Launch()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}

func need(t testing.TB) {
	t.Helper()
	if programs() == "" || runtime.GOOS == "windows" {
		testenv.Lacks(t, "PostgreSQL's initdb and pg_ctl are not installed")
	}
}

// programs is the folder of initdb and pg_ctl, or empty.
func programs() string {
	if path, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(path)
	}
	if paths, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(paths) > 0 {
		return filepath.Dir(paths[len(paths)-1])
	}
	return ""
}

// Launch starts a server, which lives until Close or the end of this process.
func Launch() (*Server, error) {
	port, err := testenv.FreePort()
	if err != nil {
		return nil, err
	}
	s := &Server{bin: programs(), port: port}
	if s.dir, err = os.MkdirTemp("", "stepwatch-postgres-"); err != nil {
		return nil, err
	}
	if err := giveAway(s.dir); err != nil {
		return nil, err
	}
	s.watchdog = Unprivileged(exec.Command("sh", "-c", watchdog, "sh", filepath.Join(s.bin, "pg_ctl"), s.dir))
	s.watchdog.Dir = os.TempDir()
	if s.alive, err = s.watchdog.StdinPipe(); err != nil {
		return nil, err
	}
	if err := s.watchdog.Start(); err != nil {
		return nil, err
	}
	if err := s.run("initdb", "-D", "data", "--no-sync", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-locale"); err != nil {
		return nil, err
	}
	return s, s.start()
}

func (s *Server) run(program string, args ...string) error {
	command := Unprivileged(exec.Command(filepath.Join(s.bin, program), args...))
	command.Dir = s.dir
	if output, err := command.CombinedOutput(); err != nil {
		log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
		return fmt.Errorf("%s: %w\n%s%s", program, err, output, log)
	}
	return nil
}

func (s *Server) start() error {
	return s.run("pg_ctl", "start", "--wait", "-D", filepath.Join(s.dir, "data"), "-l", "log", "-o",
		fmt.Sprintf("-p %d -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off -c max_connections=300", s.port))
}

// Stop ends the server as a crash would.
func (s *Server) Stop(t testing.TB) {
	t.Helper()
	if err := s.run("pg_ctl", "stop", "--wait", "-D", "data", "-m", "immediate"); err != nil {
		t.Fatal(err)
	}
}

// Start follows Stop, with the same port and data.
func (s *Server) Start(t testing.TB) {
	t.Helper()
	if err := s.start(); err != nil {
		t.Fatal(err)
	}
}

// Close stops the server and removes its data.
func (s *Server) Close() {
	s.alive.Close()
	_ = s.watchdog.Wait() // nothing is left to do if it fails
}

// URL is a database's address for the superuser, postgres.
func (s *Server) URL(database string) string {
	return fmt.Sprintf("postgres://postgres@127.0.0.1:%d/%s?sslmode=disable", s.port, database)
}

// Database creates an empty database and returns its URL.
func (s *Server) Database(t testing.TB) string {
	t.Helper()
	name := fmt.Sprintf("lab%d", s.databases.Add(1))
	admin, err := sql.Open("pgx", s.URL("postgres"))
	if err != nil {
		t.Fatal(err)
	}
	defer admin.Close()
	if _, err := admin.Exec("CREATE DATABASE " + name); err != nil {
		t.Fatal(err)
	}
	return s.URL(name)
}
