package reader

import (
	"strconv"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
)

func init() {
	registerText("wrk", "wrk", readWrk, "Requests/sec:")
}

var (
	wrkStart      = logs.Pattern(`Running \S+ test @ (\S+)`)
	wrkLoad       = logs.Pattern(`^(\d+) threads and (\d+) connections`)
	wrkPercentile = logs.Pattern(`^([\d.]+%) +(\S+)$`)
)

// wrkRun is one run of wrk or wrk2 while its lines come in.
type wrkRun struct {
	address   string
	load      []string
	latencies [][2]string
	errors    float64
	// answered counts the responses, and refused those with a status of 400 or more.
	answered, refused float64
	uncorrected       bool // within wrk2's second distribution, which ignores queueing
}

func (r *wrkRun) id() sheet.Case { return addressCase("wrk", r.address, r.load) }

func readWrk(s *sheet.Sheet, content string) {
	var run, finished *wrkRun
	for number, line := range logs.Lines(content) {
		line = strings.TrimSpace(line)
		label, rest := logs.CutField(line)
		start := wrkStart().FindStringSubmatch(line)
		if start != nil {
			run, finished = &wrkRun{address: start[1]}, nil
		} else if label == "Transfer/sec:" && finished != nil {
			value, unit, ok := quantity.ParseBinaryFigure(rest + "/s")
			if ok {
				s.Add(finished.id(), "", unit, value)
			}
		} else if label == "Requests/sec:" && run != nil {
			run.finish(s, number, rest)
			run, finished = nil, run
		} else if run != nil {
			run.readLine(line)
		} else if label == "Thread" && strings.Contains(rest, "Stats") { // the first lines were not kept
			run = &wrkRun{}
		}
	}
}

func (r *wrkRun) readLine(line string) {
	words := strings.Fields(line)
	if len(words) > 2 && words[1] == "requests" && words[2] == "in" {
		r.answered = quantity.Ungrouped(words[0])
	}
	if strings.HasPrefix(line, "Non-2xx or 3xx responses:") {
		r.refused = quantity.Ungrouped(words[len(words)-1])
	}
	load := wrkLoad().FindStringSubmatch(line)
	match := wrkPercentile().FindStringSubmatch(line)
	if load != nil {
		r.load = []string{"threads=" + load[1], "connections=" + load[2]}
	} else if strings.HasPrefix(line, "Latency Distribution") {
		r.uncorrected = strings.Contains(line, "Uncorrected")
	} else if len(words) == 5 && words[0] == "Latency" {
		r.latencies = append(r.latencies, [2]string{"mean", words[1]}, [2]string{"max", words[3]})
	} else if match != nil && !r.uncorrected {
		r.latencies = append(r.latencies, [2]string{match[1], match[2]})
	} else if strings.HasPrefix(line, "Socket errors:") || strings.HasPrefix(line, "Non-2xx or 3xx responses:") {
		for _, word := range words {
			if count, err := strconv.Atoi(strings.TrimSuffix(word, ",")); err == nil {
				r.errors += float64(count)
			}
		}
	}
}

func (r *wrkRun) finish(s *sheet.Sheet, line int, rate string) {
	id := r.id()
	if quantity.Ungrouped(rate) == 0 || r.refused > 0 && r.refused == r.answered {
		s.Fail(line, id, noSuccess)
		return
	}
	s.Add(id, bench.MetricThroughput, quantity.PerSecond, quantity.Ungrouped(rate))
	for _, latency := range r.latencies {
		s.AddText(id, latencyMetric(latency[0]), latency[1])
	}
	s.Add(id, metricErrors, quantity.InCounts, r.errors)
	if r.errors > 0 {
		s.Warn(line, "%.300s had %.0f failed requests or socket errors", id.Name, r.errors)
	}
}
