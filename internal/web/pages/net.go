package pages

import (
	"fmt"
	"math"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/report"
	"stepwatch/internal/web/source"
	"stepwatch/internal/web/view"
)

const netPath = "/changes/net"

type netPage struct {
	Starts menu
	Tabs   []option
	Movers []mover
	Pager  pager
}

type mover struct {
	Name          name
	Move          move
	Before, After string
	// Share is the length of its bar, in percent.
	Share int
}

// net lists the series that have got worse, or better, since a start.
func (v *visit) net() error {
	if err := v.openHistory(); err != nil {
		return err
	}
	verdict := bench.Regression
	if v.query.Get("show") == string(bench.Improvement) {
		verdict = bench.Improvement
	}
	body := &netPage{}
	start, net, err := v.netSince(&body.Starts, netPath, "show", string(verdict))
	if err != nil {
		return err
	}
	for _, counted := range v.netTally(start, net) {
		body.Tabs = append(body.Tabs, option{Name: counted.Words, URL: counted.URL, Current: counted.Verdict == verdict})
	}
	moved, pager := paginate(v, net.Moved[verdict], "since", start.Key, "show", string(verdict))
	body.Movers, body.Pager = v.movers(moved, net), pager
	return v.show("net", "Net change "+start.Words, body)
}

var netWords = map[bench.Verdict]string{bench.Regression: "worse", bench.Improvement: "better"}

func (v *visit) netTally(start source.Start, net *view.NetChange) []count {
	var tally []count
	for _, verdict := range []bench.Verdict{bench.Regression, bench.Improvement} {
		address := v.link(netPath, "since", start.Key, "show", string(verdict))
		tally = append(tally, count{fmt.Sprint(len(net.Moved[verdict]), " ", netWords[verdict]), address, verdict})
	}
	return tally
}

func (v *visit) netTile(start source.Start, net *view.NetChange) tile {
	figure := tile{Name: "Net change " + start.Words, Value: "none"}
	figure.Tally = slices.DeleteFunc(v.netTally(start, net), func(c count) bool { return net.Moved[c.Verdict] == nil })
	if len(net.Moved) == 0 {
		figure.Note = "beyond the noise"
	}
	if len(net.Moved) > 0 && net.Cost.Known() {
		figure.Verdict = bench.Lower.Judge(1, float64(net.Cost))
		figure.Value = report.Percent(math.Abs(float64(net.Cost)-1)) + " " + netWords[figure.Verdict]
	}
	return figure
}

// largestMoves shares some rows between the worse and the better, so that neither hides the other.
func largestMoves(net *view.NetChange, rows int) []detect.Net {
	worse, better := net.Moved[bench.Regression], net.Moved[bench.Improvement]
	worse = worse[:min(len(worse), max(rows/2, rows-len(better)))]
	return slices.Concat(worse, better[:min(len(better), rows-len(worse))])
}

func (v *visit) movers(moves []detect.Net, net *view.NetChange) []mover {
	const shortestBar = 3
	largest := 0.0
	for _, moved := range net.Moved {
		largest = max(largest, min(1, moved[0].Size()))
	}
	var rows []mover
	for _, moved := range moves {
		measure := v.snapshot.Series[moved.Series].Measure
		scale := measure.Unit.ScaleFor(moved.Before, moved.After)
		rows = append(rows, mover{
			Name: v.nameOf(measure), Move: newMove(moved.Verdict, moved.Ratio, moved.Before),
			Before: scale.Format(moved.Before), After: scale.Format(moved.After),
			Share: max(shortestBar, int(100*min(1, moved.Size())/largest)),
		})
	}
	return rows
}
