package format

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"

	"stepwatch/internal/bench"
)

// Metric names that all load generators share.
const (
	metricErrors  = "errors"
	metricSuccess = "success"
)

// latencyMetric names a statistic of response times, such as "mean", or a percentile given as a number.
func latencyMetric(statistic string) string {
	percentile, err := strconv.ParseFloat(strings.Trim(statistic, "pth%()"), 64)
	if err != nil {
		return "latency_" + strings.ToLower(statistic)
	}
	return "latency_p" + strconv.FormatFloat(percentile, 'f', -1, 64)
}

var (
	wrkStart      = pattern(`Running \S+ test @ (\S+)`)
	wrkLoad       = pattern(`^(\d+) threads and (\d+) connections`)
	wrkPercentile = pattern(`^([\d.]+%) +(\S+)$`)
)

// wrkRun is one run of wrk or wrk2 while its lines come in.
type wrkRun struct {
	address     string
	load        []string
	latencies   [][2]string
	errors      float64
	uncorrected bool // within wrk2's second distribution, which ignores queueing
}

// id leaves out the host, whose port often changes from run to run, unless the file has several.
func (r *wrkRun) id() caseID {
	address, err := url.Parse(r.address)
	if err != nil {
		address = &url.URL{Opaque: r.address}
	}
	return caseID{name: withParameters("wrk "+cmp.Or(address.RequestURI(), "/"), r.load), job: address.Host}
}

func readWrk(s *sheet, content string) {
	var run, finished *wrkRun
	for number, line := range lines(content) {
		line = strings.TrimSpace(line)
		label, rest := cutField(line)
		if start := wrkStart().FindStringSubmatch(line); start != nil {
			run, finished = &wrkRun{address: start[1]}, nil
		} else if label == "Transfer/sec:" && finished != nil {
			if value, unit, ok := parseBinaryFigure(rest + "/s"); ok {
				s.add(finished.id(), "", unit, value)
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
	if load := wrkLoad().FindStringSubmatch(line); load != nil {
		r.load = []string{"threads=" + load[1], "connections=" + load[2]}
	} else if strings.HasPrefix(line, "Latency Distribution") {
		r.uncorrected = strings.Contains(line, "Uncorrected")
	} else if len(words) == 5 && words[0] == "Latency" {
		r.latencies = append(r.latencies, [2]string{"mean", words[1]}, [2]string{"max", words[3]})
	} else if match := wrkPercentile().FindStringSubmatch(line); match != nil && !r.uncorrected {
		r.latencies = append(r.latencies, [2]string{match[1], match[2]})
	} else if strings.HasPrefix(line, "Socket errors:") || strings.HasPrefix(line, "Non-2xx or 3xx responses:") {
		for _, word := range words {
			if count, err := strconv.Atoi(strings.TrimSuffix(word, ",")); err == nil {
				r.errors += float64(count)
			}
		}
	}
}

func (r *wrkRun) finish(s *sheet, line int, rate string) {
	id := r.id()
	if ungrouped(rate) == 0 {
		s.failed(line, id.name, "no request was answered")
		return
	}
	s.add(id, bench.MetricThroughput, perSecond, ungrouped(rate))
	for _, latency := range r.latencies {
		s.addText(id, latencyMetric(latency[0]), latency[1])
	}
	s.add(id, metricErrors, inCounts, r.errors)
	if r.errors > 0 {
		s.warn(line, "%.300s had %.0f failed requests or socket errors", id.name, r.errors)
	}
}
