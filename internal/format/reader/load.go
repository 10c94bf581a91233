package reader

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
)

// Metric names that all load generators share.
const (
	metricErrors  = "errors"
	metricSuccess = "success"
)

const noSuccess = "no request succeeded"

// latencyMetric names a statistic of response times, such as "mean", or a percentile given as a number.
func latencyMetric(statistic string) string {
	percentile, err := strconv.ParseFloat(strings.Trim(statistic, "pth%()"), 64)
	if err != nil {
		return "latency_" + strings.ToLower(statistic)
	}
	return "latency_p" + strconv.FormatFloat(percentile, 'f', -1, 64)
}

// percentUnit is a share in percent.
func percentUnit(better bench.Direction) quantity.Unit {
	return quantity.Unit{Base: "%", Factor: 1, Better: better}
}

// addSuccess gives the share of requests that succeeded. Their count would grow with the speed of the service.
func addSuccess(s *sheet.Sheet, line int, id sheet.Case, percent float64) {
	s.Add(id, metricSuccess, percentUnit(bench.Higher), percent)
	if percent == 0 {
		s.Fail(line, id, noSuccess)
	} else if percent < 100 {
		s.Warn(
			line,
			"only %.4g%% of the requests of %.300s succeeded, and the latencies include the others",
			percent,
			id.Name,
		)
	}
}

// addOutcomes is addSuccess for counts of requests.
func addOutcomes(s *sheet.Sheet, line int, id sheet.Case, requests, failed float64) {
	addSuccess(s, line, id, 100*(requests-failed)/max(requests, 1))
}

// addressCase names a case after a tool and the path that it asked for. It leaves
// out the host, whose port often changes from run to run, unless a run has several.
func addressCase(tool, address string, parameters []string) sheet.Case {
	parsed, err := url.Parse(address)
	if err != nil {
		parsed = &url.URL{Opaque: address}
	}
	return sheet.Case{Name: sheet.WithParameters(tool+" "+cmp.Or(parsed.RequestURI(), "/"), parameters), Job: parsed.Host}
}
