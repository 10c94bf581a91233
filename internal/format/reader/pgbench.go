package reader

import (
	"path"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
)

func init() { registerText("pgbench", "pgbench", readPgbench, "transaction type: ") }

var (
	pgbenchSettings = map[string]string{
		"scaling factor":    "scale",
		"query mode":        "mode",
		"number of clients": "clients",
		"number of threads": "threads",
	}
	pgbenchScript    = logs.Pattern(`^SQL script \d+: (.*)$`)
	pgbenchLatency   = logs.Pattern(`^(?: - )?latency average ?[=:] ([\d.]+) ms`)
	pgbenchRate      = logs.Pattern(`^tps = (\S+) \((\w+ \w+)|^ - .*transactions .*tps = ([\d.]+)\)`)
	pgbenchFailed    = logs.Pattern(`^number of failed transactions: \d+ \(([\d.]+)%\)`)
	pgbenchProcessed = logs.Pattern(`^number of transactions actually processed: (\d+)`)
	pgbenchStatement = logs.Pattern(`^\s+(\d+\.\d+)\s+(?:\d+\s+){0,2}([^\\\s\d].*)$`)
)

// pgbenchRun is one report while its lines come in.
type pgbenchRun struct {
	*sheet.Sheet
	test, script string
	settings     []string
	// statements is set once they are being listed.
	statements sheet.Namesakes
}

func readPgbench(s *sheet.Sheet, content string) {
	var run *pgbenchRun
	for number, line := range logs.Lines(content) {
		test, starts := strings.CutPrefix(line, "transaction type: ")
		if starts {
			run = &pgbenchRun{Sheet: s, test: pgbenchName(test)}
		} else if run != nil && !run.readFigure(number, line) {
			run.readHeading(number, line)
		}
	}
}

// pgbenchName leaves out a script's folder, which differs from one checkout to the next.
func pgbenchName(script string) string {
	builtIn, ok := strings.CutPrefix(script, "<builtin: ")
	if ok {
		return strings.TrimSuffix(builtIn, ">")
	}
	return path.Base(script)
}

func (r *pgbenchRun) id(statement string) sheet.Case {
	test := sheet.WithParameters("pgbench "+r.test, r.settings)
	return sheet.Case{Class: test, Name: sheet.JoinNames(" / ", test, r.script, statement)}
}

func (r *pgbenchRun) readHeading(number int, line string) {
	label, value, _ := strings.Cut(line, ": ")
	script := pgbenchScript().FindStringSubmatch(line)
	switch {
	case pgbenchSettings[label] != "" && len(r.settings) < len(pgbenchSettings):
		r.settings = append(r.settings, pgbenchSettings[label]+"="+value)
	case script != nil:
		r.script, r.statements = pgbenchName(script[1]), nil
	case strings.Contains(line, "statement latencies in milliseconds"):
		r.statements = sheet.Namesakes{}
	case strings.Contains(line, "Run was aborted"):
		r.script = ""
		r.Fail(number, r.id(""), "the run was aborted")
	case !strings.HasPrefix(line, " ") && !strings.HasPrefix(line, "\t"):
		r.statements = nil
	}
}

func (r *pgbenchRun) readFigure(number int, line string) bool {
	latency, rate := pgbenchLatency().FindStringSubmatch(line), pgbenchRate().FindStringSubmatch(line)
	failed, processed := pgbenchFailed().FindStringSubmatch(line), pgbenchProcessed().FindStringSubmatch(line)
	statement := pgbenchStatement().FindStringSubmatch(line)
	switch {
	case latency != nil:
		r.Add(r.id(""), latencyMetric("mean"), quantity.InMilliseconds, quantity.Ungrouped(latency[1]))
	case rate != nil && rate[2] != "including connections": // before 14, the rate without them follows
		r.Require(r.id(""), bench.MetricThroughput, quantity.PerSecond, quantity.Ungrouped(rate[1]+rate[3]))
	case failed != nil:
		addSuccess(r.Sheet, number, r.id(""), 100-quantity.Ungrouped(failed[1]))
	case processed != nil && processed[1] == "0":
		r.Fail(number, r.id(""), "no transaction was processed")
	case statement != nil && r.statements != nil:
		id := r.statements.Distinct(r.id(statement[2]))
		r.Add(id, latencyMetric("mean"), quantity.InMilliseconds, quantity.Ungrouped(statement[1]))
	default:
		return false
	}
	return true
}
