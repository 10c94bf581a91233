package csvfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/format/table"
)

// role is what a column holds.
type role int

// The roles up to rolePullRequest, but for roleValue, decide a row's series.
const (
	// roleUnknown is a label as long as it holds text, or one number throughout.
	roleUnknown role = iota
	roleLabel
	roleBenchmark
	roleValue
	roleUnit
	roleMetric
	roleBetter
	roleClass
	roleHarness
	roleBranch
	rolePullRequest
	roleCommit
	roleParent
	roleSubject
	roleTime
	roleContext
	// roleDetail is left out as long as it does not tell apart rows that would be pooled.
	roleDetail
	roleIgnored
	roles
)

// roleNames are the words by which a user gives a column its role.
var roleNames = [roles]string{
	roleLabel: "label", roleBenchmark: "benchmark", roleValue: "value", roleUnit: "unit", roleMetric: "metric",
	roleBetter: "better", roleClass: "class", roleHarness: "harness", roleBranch: "branch",
	rolePullRequest: "pull_request", roleCommit: "commit", roleParent: "parent", roleSubject: "subject",
	roleTime: "time", roleContext: "context", roleIgnored: "ignore",
}

// roleTitles lists each role's titles as table.PlainTitle gives them, the most apt first.
var roleTitles = [roles][]string{
	roleBenchmark:   strings.Fields("benchmark benchmarkname bench name test testname case testcase"),
	roleValue:       strings.Fields("value result measurement score"),
	roleUnit:        strings.Fields("unit units"),
	roleMetric:      strings.Fields("metric metricname measure"),
	roleBetter:      strings.Fields("better direction"),
	roleClass:       strings.Fields("class package pkg"),
	roleHarness:     strings.Fields("harness"),
	roleBranch:      strings.Fields("branch gitbranch"),
	rolePullRequest: strings.Fields("pullrequest pr"),
	roleCommit:      strings.Fields("commit commithash commitsha commitid gitcommit gitsha githash sha hash revision rev"),
	roleParent:      strings.Fields("parent parentcommit parenthash parentsha"),
	roleSubject:     strings.Fields("subject commitsubject commitmessage message"),
	roleTime:        strings.Fields("time committime commitdate timestamp datetime date"),
	roleContext:     strings.Fields("host hostname cpu cpumodel kernel toolchain"),
	roleDetail:      strings.Fields("id description url link iterations samples"),
	roleIgnored: strings.Fields(`index row run runid runnumber buildid buildnumber iteration sample repeat repetition
		trial pair author committer note notes remark remarks comment comments unnamed0
		error err range min max low high cilow cihigh lowerbound upperbound`),
}

// The words that show what a column of numbers is.
var (
	spreadWords = strings.Fields(`stddev stdev std dev stderr sd sem deviation variance mad iqr cv rsd rme moe margin
		ci confidence lower upper lb ub`)
	memoryWords = strings.Fields("memory mem rss heap peak used alloc allocs allocations allocated instructions cycles")
	// statisticWords take their unit from a unit column.
	statisticWords = strings.Fields("mean median average avg time duration elapsed latency")
	settingWords   = strings.Fields(`n threads thread workers jobs procs processes cores cpus gpus nodes replicas shards
		concurrency parallelism connections clients users vus batch block buffer chunk payload input depth level scale
		param parameter arg timeout limit interval warmup target seed version python jdk java node go gcc clang ruby php
		machine pool runner config configuration variant mode scenario os arch`)
	// amountWords may be a setting, a result, or how much was sampled.
	amountWords = strings.Fields("size length len count total requests reqs iterations iters samples rounds runs revs")
)

var (
	statusTitles = strings.Fields("status outcome success ok passed exitcode returncode")
	failureWords = strings.Fields("fail failed failure error false timeout crashed")
)

func hasAny(words, wanted []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
}

// Columns are the roles that a user has given to columns, by their plain titles.
type Columns map[string]namedColumn

type namedColumn struct {
	title  string
	role   role
	unit   string
	better *bench.Direction
}

// otherColumns stands for all columns that are not named and whose role is not certain.
const otherColumns = "*"

// ParseColumns reads a list such as "label=benchmark,elapsed=value:ms,hits=value:count:higher,*=ignore".
func ParseColumns(list string) (Columns, error) {
	columns := Columns{}
	for item := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		title, given, _ := strings.Cut(item, "=")
		words := strings.Split(given, ":")
		column := namedColumn{title: strings.TrimSpace(title)}
		column.role = role(slices.Index(roleNames[:], strings.ToLower(strings.TrimSpace(words[0]))))
		if column.role <= roleUnknown {
			return nil, fmt.Errorf("%q is not TITLE=ROLE; the roles are %s", item, sheet.JoinNames(", ", roleNames[:]...))
		}
		if len(words) > 1 && column.role != roleValue {
			return nil, fmt.Errorf("%q: only a value has a unit or a direction", item)
		}
		for _, word := range words[1:] {
			var better bench.Direction
			if better.UnmarshalText([]byte(word)) == nil {
				column.better = &better
			} else {
				column.unit = word
			}
		}
		columns[cmp.Or(table.PlainTitle(title), column.title)] = column
	}
	return columns, nil
}
