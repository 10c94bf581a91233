package service

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/format"
	"stepwatch/internal/measure/process"
)

const urlPlaceholder = "{url}"

// commandLoad has the user's own tool make the load, and takes the figures that it reports.
func (t *trial) commandLoad(ctx context.Context) error {
	scratch, err := os.MkdirTemp("", "stepwatch-load-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	output := filepath.Join(scratch, "results.json")
	var replacements []string
	for _, quote := range []string{`"`, `'`, ""} { // a placeholder brings its own quotes
		replacements = append(replacements, quote+urlPlaceholder+quote, process.Quote(t.expand(t.plan.URL)),
			quote+config.OutputPlaceholder+quote, process.Quote(output))
	}
	// Both sides get the same load, so its scripts come from one folder.
	cmd := process.Shell(t.expand(strings.NewReplacer(replacements...).Replace(t.plan.Load)))
	cmd.Dir = t.plan.LoadDir
	var printed bytes.Buffer
	var tail process.Tail
	cmd.Stdout, cmd.Stderr = io.MultiWriter(&printed, &tail), &tail
	if _, err := process.Run(ctx, cmd, process.Options{}); err != nil {
		return fmt.Errorf("the load command failed: %w\n%s", err, tail.String())
	}

	var file *format.File
	if strings.Contains(t.plan.Load, config.OutputPlaceholder) {
		file, err = format.ReadPath(output, format.Options{})
	} else {
		file, err = format.Read("the load command's output", &printed, format.Options{})
	}
	if err != nil {
		return fmt.Errorf("%w\n%s", err, tail.String())
	}
	for _, result := range file.Results {
		if showsErrors(result) {
			// Such a tool mixes failed requests into its latencies, so none can be allowed.
			return fmt.Errorf("the load command met errors (%s is %s)\n%s", result.Metric, result.Unit.Format(result.Value), tail.String())
		}
		if !isDetail(result) {
			result.Benchmark = strings.ReplaceAll(result.Benchmark, ":"+t.port, "")
			t.results = append(t.results, result)
		}
	}
	return nil
}

// isDetail picks the figures in which a tool describes its own requests, connections and loops,
// or repeats another figure. Each further measure would make every verdict harder to reach.
func isDetail(result bench.Result) bool {
	if slices.Contains([]string{"request_rate", "bytes_out", "latency_p100"}, result.Metric) {
		return true
	}
	phases := []string{"blocked", "connecting", "tls_handshaking", "sending", "waiting", "receiving"}
	return strings.Contains(result.Benchmark, "{expected_response:") || strings.HasPrefix(result.Metric, "iteration") ||
		slices.ContainsFunc(phases, func(phase string) bool { return strings.HasPrefix(result.Metric, "http_req_"+phase) })
}

func showsErrors(result bench.Result) bool {
	switch result.Metric {
	case "errors", "http_req_failed", "checks_failed":
		return result.Value > 0
	case "success", "checks", "checks_succeeded":
		return result.Value < 100
	}
	return false
}
