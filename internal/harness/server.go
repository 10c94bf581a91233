package harness

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
)

// A helper serves requests, each a line of a verb, a number of iterations and a case's ID. It replies with a line
// of JSON. One that cannot serve a request after others just exits, and the request goes to a new process.
const (
	// verbList asks for the cases.
	verbList = "list"
	// verbTry runs a case for the survey, and verbRun runs it to be measured. The case stays set up.
	verbTry = "try"
	verbRun = "run"
	// verbEnd leaves the case, and tells of a failure in what follows the timed part.
	verbEnd = "end"
	// verbOnce comes in requestVariable, not on a descriptor. The helper runs it, and exits.
	verbOnce        = "once"
	requestVariable = "STEPWATCH_REQUEST"
)

type request struct {
	verb       string
	iterations int
	id         string
}

func (r request) String() string { return fmt.Sprint(r.verb, " ", r.iterations, " ", r.id) }

type reply struct {
	usage
	// Value is the harness's own figure for one iteration, where the helper cannot time it.
	Value *float64
	// Detail is what else the harness's results hold.
	Detail  json.RawMessage
	Cases   []struct{ Name, ID, Error string }
	Skipped bool
	Error   string
	// Reached and Edited come from a probe: changed code has run, and these functions of the benchmarks changed.
	Reached bool
	Edited  []string
	// Footprint comes from a probe that leaves the comparing to stepwatch.
	Footprint footprint
}

func (r reply) value(c Case) float64 {
	if r.Value != nil {
		return *r.Value
	}
	return r.time(c.Parallel)
}

// once makes a helper's command run one case and exit.
func once(command Command, c Case, iterations int) Command {
	command.Env = append(command.Env, requestVariable+"="+request{verbOnce, iterations, c.ID}.String())
	return command
}

// errEnded is wrapped by the error for a helper that exited before it replied.
var errEnded = errors.New("the benchmark's process ended")

// server is a running helper.
type server struct {
	pipes   io.ReadWriteCloser
	replies *bufio.Scanner
	// identity is the same for processes that can stand in for each other.
	identity string
	// current is the case that it last ran, and warm holds all that it has.
	current string
	warm    map[string]bool
	// ready is when it had started and warmed up, and startUp is how long that took.
	ready   time.Time
	startUp time.Duration
}

func (s *server) ask(ctx context.Context, question request) (reply, error) {
	defer context.AfterFunc(ctx, func() { _ = s.pipes.Close() })()
	_, _ = fmt.Fprintln(s.pipes, question) // if it has ended, reading says why
	if !s.replies.Scan() {
		cause := cmp.Or(s.replies.Err(), s.pipes.Close(), io.ErrUnexpectedEOF)
		return reply{}, cmp.Or(context.Cause(ctx), fmt.Errorf("%w: %w", errEnded, cause))
	}
	var answer reply
	if err := json.Unmarshal(s.replies.Bytes(), &answer); err != nil {
		return reply{}, fmt.Errorf("the benchmark wrote to stepwatch's descriptor: %w", err)
	}
	if answer.Error != "" {
		return reply{}, errors.New(strings.TrimSpace(answer.Error))
	}
	return answer, nil
}

// lane holds at most one helper, for one core or one survey.
type lane struct {
	runner Runner
	// life outlasts a request.
	life   context.Context
	server *server
}

// use has a process of a command do some work, and starts one if need be.
func (l *lane) use(command Command, identity string, work func(*server) error) error {
	if l.server != nil && l.server.identity == identity {
		err := work(l.server)
		if !errors.Is(err, errEnded) {
			return err
		}
	}
	l.close()
	started := time.Now()
	pipes, err := l.runner.Start(l.life, command)
	if err != nil {
		return err
	}
	l.server = &server{pipes: pipes, replies: bufio.NewScanner(pipes), identity: identity, warm: map[string]bool{}}
	l.server.replies.Buffer(nil, maxRead)
	err = work(l.server)
	l.server.ready, l.server.startUp = time.Now(), time.Since(started)
	if errors.Is(err, errEnded) {
		l.close()
	}
	return err
}

func (l *lane) close() {
	if l.server != nil {
		_ = l.server.pipes.Close() // it has given all that was asked of it
		l.server = nil
	}
}

// list asks a helper for a group's cases.
func (l *lane) list(ctx context.Context, command Command, identity, group string) (cases []Case, err error) {
	err = l.use(command, identity, func(s *server) error {
		answer, err := s.ask(ctx, request{verb: verbList, id: group})
		for _, listed := range answer.Cases {
			c := Case{Name: listed.Name, Group: group, ID: listed.ID}
			if listed.Error != "" {
				c.Err = errors.New(strings.TrimSpace(listed.Error))
			}
			cases = append(cases, c)
		}
		return err
	})
	return cases, err
}
