package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"

	"stepwatch/internal/bench"
	"stepwatch/internal/measure/process"
	"stepwatch/internal/measure/proctree"
	"stepwatch/internal/wait"
)

const portPlaceholder = "{port}"

// trial is one life of the service: start, warm-up, load, end.
type trial struct {
	plan   *Plan
	side   *instance
	port   string
	client *http.Client

	results          []bench.Result
	requests, errors int
}

func (t *trial) expand(s string) string { return strings.ReplaceAll(s, portPlaceholder, t.port) }

func (t *trial) add(name, metric string, unit bench.Unit, better bench.Direction, value float64) {
	key := bench.Key{Benchmark: name, Metric: metric, Unit: unit}
	t.results = append(t.results, bench.Result{Measure: bench.Measure{Key: key, Better: better}, Value: value})
}

func (t *trial) command(line string) *exec.Cmd {
	line = t.expand(line)
	cmd := process.Direct(line, t.side.dir)
	if cmd == nil {
		cmd = process.Shell(line)
	}
	cmd.Dir = t.side.dir
	cmd.Env = cmd.Environ()
	for name, value := range t.side.Env {
		cmd.Env = append(cmd.Env, name+"="+t.expand(value))
	}
	return cmd
}

func (t *trial) run(ctx context.Context) (err error) {
	if t.port, err = freePort(); err != nil {
		return err
	}
	if err := t.checkVacant(ctx); err != nil {
		return err
	}
	t.client = newClient()
	defer t.client.CloseIdleConnections()

	var log process.Tail
	cmd := t.command(t.side.Run)
	cmd.Stdout, cmd.Stderr = &log, &log
	started := time.Now()
	service, err := process.Start(cmd)
	if err != nil {
		return err
	}
	alive, died := context.WithCancelCause(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_, err := service.Wait()
		died(fmt.Errorf("the service ended by itself (%w)", cmp.Or(err, errors.New("exit status 0; it must stay in the foreground"))))
	}()

	err = t.measure(alive, service.Pid(), started)
	if err != nil {
		wait.Sleep(alive, 200*time.Millisecond) // a crash shows first as a failed request
	}
	err = cmp.Or(context.Cause(alive), err)
	askToStop(alive, service.Pid())
	service.Kill()
	<-ended
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("%w\nIts log:\n%s", err, cmp.Or(strings.TrimSpace(log.String()), "(empty)"))
	}
	return err
}

// askToStop gives a service the chance to end what a kill would not reach, such as a container.
func askToStop(alive context.Context, pid int) {
	if alive.Err() != nil {
		return
	}
	if service, err := os.FindProcess(pid); err == nil && errors.Join(service.Signal(syscall.SIGTERM), service.Release()) == nil {
		wait.Sleep(alive, 3*time.Second)
	}
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}

// checkVacant keeps another program on a fixed port from being measured in the service's place.
func (t *trial) checkVacant(ctx context.Context) error {
	address, err := url.Parse(t.expand(t.plan.URL))
	if err != nil {
		return err
	}
	dialer := net.Dialer{Timeout: time.Second}
	for range 10 { // the trial before may still be letting go of it
		connection, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), address.Scheme)))
		if err != nil {
			return nil
		}
		_ = connection.Close()
		wait.Sleep(ctx, 100*time.Millisecond)
	}
	return fmt.Errorf("another program already listens on %s; stop it, or use %s for a free port", address.Host, portPlaceholder)
}

func (t *trial) measure(ctx context.Context, pid int, started time.Time) error {
	if err := t.awaitReady(ctx, started); err != nil {
		return err
	}
	t.add(Startup, bench.MetricTime, bench.Nanoseconds, bench.Lower, float64(time.Since(started)))
	t.addMemory(ReadyRSS, pid)
	if t.plan.Warmup > 0 {
		if _, err := t.steadyLoad(ctx, t.plan.Warmup); err != nil {
			return fmt.Errorf("while warming up, %w", err)
		}
	}
	load := t.ownLoad
	if t.plan.Load != "" {
		load = t.commandLoad
	}
	if err := load(ctx); err != nil {
		return err
	}
	t.addMemory(RSS, pid)
	return nil
}

func (t *trial) addMemory(name string, pid int) {
	if resident := proctree.UsageOf(pid).Resident; resident > 0 {
		t.add(name, "memory", bench.Bytes, bench.Lower, float64(resident))
	}
}

func (t *trial) target() vegeta.Target {
	target := vegeta.Target{Method: t.plan.Method, URL: t.expand(t.plan.URL), Body: []byte(t.plan.body), Header: http.Header{}}
	for name, value := range t.plan.headers {
		target.Header.Set(name, value)
	}
	return target
}

// awaitReady polls at half a percent of the time so far, which bounds both its error and its disturbance.
func (t *trial) awaitReady(ctx context.Context, started time.Time) error {
	target := t.target()
	if t.plan.ready != "" {
		target.Method, target.URL, target.Body = http.MethodGet, t.expand(t.plan.ready), nil
	}
	patient, cancel := context.WithDeadline(ctx, started.Add(t.plan.startTimeout))
	defer cancel()
	last := errors.New("no answer")
	for patient.Err() == nil {
		err := t.probe(patient, target)
		if err == nil {
			return nil
		} else if patient.Err() == nil {
			last = err
		}
		time.Sleep(max(200*time.Microsecond, time.Since(started)/200))
	}
	return fmt.Errorf("the service was not ready after %s (start_timeout); the last try gave: %w", t.plan.startTimeout, last)
}

func (t *trial) probe(ctx context.Context, target vegeta.Target) error {
	request, err := target.Request()
	if err != nil {
		return err
	}
	response, err := t.client.Do(request.WithContext(ctx))
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if !isGood(response.StatusCode) {
		return errors.New(response.Status)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}

func (t *trial) steadyLoad(ctx context.Context, span time.Duration) (traffic, error) {
	got := sendLoad(ctx, t.client, t.target(), t.plan.Rate, span, t.plan.AllowedErrors)
	if got.figures == nil || float64(got.errors) > t.plan.AllowedErrors*float64(got.requests) {
		return got, fmt.Errorf("%d of %d requests failed, the first with: %s", got.errors, got.requests, got.firstError)
	}
	return got, context.Cause(ctx)
}

func (t *trial) ownLoad(ctx context.Context) error {
	got, err := t.steadyLoad(ctx, t.plan.Duration)
	if err != nil {
		return err
	}
	t.requests, t.errors = got.requests, got.errors
	for _, name := range []string{Mean, P50, P90, P99, Max} {
		t.add(name, bench.MetricTime, bench.Nanoseconds, bench.Lower, got.figures[name])
	}
	t.add(Throughput, bench.MetricThroughput, bench.OpsPerSecond, bench.Higher, got.figures[Throughput])
	return nil
}
