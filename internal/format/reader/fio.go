package reader

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
)

func init() {
	registerJSONStream("fio", "fio", isFioJSON, readFioJSON)
	registerText("fio-text", "fio", readFioText, "(groupid=")
}

var (
	fioDirections  = []string{"read", "write", "trim", "mixed"}
	fioSettings    = strings.Fields("rw rwmixread bs iodepth numjobs ioengine direct size filename")
	fioPercentiles = []float64{50, 90, 95, 99, 99.9}
)

func isFioJSON(n jsondoc.Node) bool { return n.Has("fio version") }

// readFioJSON leaves out a report that the next one continues, as with --status-interval.
func readFioJSON(s *sheet.Sheet, reports iter.Seq[jsondoc.Node]) {
	var last jsondoc.Node
	for report := range reports {
		job := report.Get("jobs").Item(0)
		start := report.Number("timestamp_ms") - max(job.Get("read", "runtime").Float(), job.Get("write", "runtime").Float())
		continues := start < last.Number("timestamp_ms") && job.Text("jobname") == last.Get("jobs").Item(0).Text("jobname")
		if !continues {
			readFioReport(s, last)
		}
		last = report
	}
	readFioReport(s, last)
}

// readFioReport takes the clones that numjobs makes as repeats of their job.
func readFioReport(s *sheet.Sheet, report jsondoc.Node) {
	for job := range report.Either("jobs", "client_stats").Items() {
		var options []string
		for _, key := range fioSettings {
			value := cmp.Or(job.Text("job options", key), report.Text("global options", key))
			if value != "" {
				options = append(options, key+"="+value)
			}
		}
		id := sheet.Case{Name: job.Text("jobname"), Job: sheet.JobOf(options...)}
		if job.Get("error").Float() != 0 {
			s.Fail(0, id, "error "+job.Text("error"))
		}
		for _, direction := range fioDirections {
			addFioDirection(s, id, direction, job.Get(direction).Indexed())
		}
		if job.Number("sync", "lat_ns", "mean") > 0 {
			s.Add(id, "sync_latency_mean", quantity.InNanoseconds, job.Number("sync", "lat_ns", "mean"))
		}
	}
}

func addFioDirection(s *sheet.Sheet, id sheet.Case, direction string, figures jsondoc.Node) {
	if !(figures.Number("iops") > 0) {
		return
	}
	s.Add(id, direction+"_iops", quantity.PerSecond, figures.Number("iops"))
	if figures.Has("bw_bytes") {
		s.Add(id, direction+"_bandwidth", quantity.BytesPerSecond, figures.Number("bw_bytes"))
	} else {
		s.Add(id, direction+"_bandwidth", quantity.BytesPerSecond, 1024*figures.Number("bw"))
	}
	unit, suffix := quantity.InNanoseconds, "_ns"
	if !figures.Has("lat_ns") { // before version 3
		unit, suffix = quantity.InMicroseconds, ""
	}
	s.Add(id, direction+"_latency_mean", unit, figures.Number("lat"+suffix, "mean"))
	s.Add(id, direction+"_clat_mean", unit, figures.Number("clat"+suffix, "mean"))
	for percentile, value := range figures.Get("clat"+suffix, "percentile").Fields() {
		addFioPercentile(s, id, direction+"_clat", percentile, unit, value.Number())
	}
}

func addFioPercentile(s *sheet.Sheet, id sheet.Case, metric, percentile string, unit quantity.Unit, value float64) {
	rank := quantity.Ungrouped(percentile)
	if slices.Contains(fioPercentiles, rank) {
		s.Add(id, fmt.Sprint(metric, "_p", rank), unit, value)
	}
}

var (
	fioOptions    = logs.Pattern(`^(.+): \(g=\d+\): (.*)$`)
	fioJob        = logs.Pattern(`^(.+): \(groupid=\d+, (jobs=\d+)\): err= *(\d+)`)
	fioRates      = logs.Pattern(`^ *(read|write|trim|mixed) ?: IOPS=([\d.]+)([kM]?), BW=(\S+)`)
	fioMean       = logs.Pattern(`^ +(clat|lat|sync) \((\w+)\): min=.* avg= *([\d.]+)`)
	fioList       = logs.Pattern(`^ +(\w+) percentiles \((\w+)\):`)
	fioPercentile = logs.Pattern(`([\d.]+)th=\[ *(\d+)\]`)
)

// fioConsole reads the normal output of version 3.
type fioConsole struct {
	*sheet.Sheet
	id                sheet.Case
	direction, listed string
	unit              quantity.Unit // of the percentiles being listed
}

func readFioText(s *sheet.Sheet, content string) {
	if strings.Contains(s.Formats(), "fio") { // the same run, with --output-format=normal,json
		return
	}
	r, options := &fioConsole{Sheet: s}, map[string]string{}
	for number, line := range logs.Lines(content) {
		stated, job := fioOptions().FindStringSubmatch(line), fioJob().FindStringSubmatch(line)
		switch {
		case stated != nil:
			options[stated[1]] = sheet.JobOf(strings.Split(stated[2], ", ")...)
		case job != nil:
			r.id = sheet.Case{Name: job[1], Job: sheet.JobOf(options[job[1]], job[2])}
			if job[3] != "0" {
				s.Fail(number, r.id, "error "+job[3])
			}
		case r.id.Name != "":
			r.readLine(line)
		}
	}
}

func (r *fioConsole) readLine(line string) {
	rates, mean := fioRates().FindStringSubmatch(line), fioMean().FindStringSubmatch(line)
	list := fioList().FindStringSubmatch(line)
	switch {
	case rates != nil:
		r.direction = rates[1]
		r.AddText(r.id, r.direction+"_iops", rates[2]+" "+rates[3]+"ops/s")
		r.AddText(r.id, r.direction+"_bandwidth", rates[4])
	case mean != nil:
		metric := map[string]string{"lat": r.direction + "_latency", "clat": r.direction + "_clat", "sync": "sync_latency"}
		r.Add(r.id, metric[mean[1]]+"_mean", quantity.ParseUnit(mean[2]), quantity.Ungrouped(mean[3]))
	case list != nil:
		r.listed, r.unit = list[1], quantity.ParseUnit(list[2])
	case r.listed == "clat":
		for _, percentile := range fioPercentile().FindAllStringSubmatch(line, -1) {
			addFioPercentile(r.Sheet, r.id, r.direction+"_clat", percentile[1], r.unit, quantity.Ungrouped(percentile[2]))
		}
	}
}
