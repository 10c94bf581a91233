package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/document"
	"stepwatch/internal/measure/service"
	"stepwatch/internal/stats"
	"stepwatch/internal/text"
)

// manyIterations is where an estimate of those still needed stops meaning much.
const manyIterations = 100

// Service is the report of a study of a service's overhead.
func Service(study *service.Study) *document.Document {
	doc := &document.Document{Title: "Service overhead"}
	if study.Failure != "" {
		caution := document.Plain("The study stopped early, so this is only what was measured until then.")
		doc.Add(document.Caution{Text: caution})
	}
	doc.Add(serviceSettings(study), serviceSides(study))
	if len(study.Comparisons) == 0 {
		return doc
	}
	doc.Add(Refusal(study.Gate)...)
	columns := []string{">Mean change", ">Head/Base", "Verdict"}
	doc.Add(document.Heading{Level: 1, Text: document.Plain("Average performance difference")},
		document.Say("The mean of the changes in each iteration, and the ratio of head to base with its 95% interval. ",
			"The threshold of a verdict is ", Percent(study.Threshold), "."),
		serviceTable(study, columns, func(c compare.Comparison) []document.Text {
			verdict := VerdictText(c.Verdict)
			if c.MorePairs > manyIterations {
				verdict = document.Join(verdict, ", over ", manyIterations, " more iterations")
			} else if c.MorePairs > 0 {
				verdict = document.Join(verdict, ", about ", text.Counted(c.MorePairs, "more iteration"))
			}
			mean := document.Plain(PercentChange(1 + c.MeanPairChange))
			return []document.Text{mean, RatioWithInterval(c.Ratio, c.Low, c.High), verdict}
		}))
	doc.Add(document.Heading{Level: 1, Text: document.Plain("Average measurements")},
		document.Say("The mean over the iterations, with its 95% interval."),
		serviceTable(study, []string{">Base", ">Head"}, func(c compare.Comparison) []document.Text {
			scale := c.Unit.ScaleFor(c.Base, c.Head)
			return []document.Text{serviceMean(scale, c.BaseSamples), serviceMean(scale, c.HeadSamples)}
		}))
	doc.Add(document.Heading{Level: 1, Text: document.Plain("Performance difference")},
		document.Say("(head − base) / base in each iteration."), serviceChanges(study))
	doc.Add(document.Heading{Level: 1, Text: document.Plain("Raw measurements")}, serviceRaw(study))
	doc.Add(document.Heading{Level: 2, Text: document.Plain("Base and head by iteration")})
	doc.Add(servicePlots(study)...)
	return doc
}

func serviceSettings(study *service.Study) document.Facts {
	plan := study.Plan
	load := document.Join(document.Code(plan.Method+" "+plan.URL),
		document.Plainf(" at %d requests a second for %s", plan.Rate, plan.Duration))
	if plan.Load != "" {
		load = document.Code(plan.Load)
	}
	return document.Facts{
		{Name: "Iterations", Value: document.Plainf("%d, each with base and head in turn", plan.Iterations)},
		{Name: "Load", Value: load},
		{Name: "Warm-up", Value: document.Plain(plan.Warmup.String())},
		{Name: "Machine", Value: document.Plain(study.Machine)},
	}
}

func serviceSides(study *service.Study) document.Table {
	table := document.NewTable("Mode", "", "Base", "Head")
	for _, mode := range study.Modes {
		name := document.Code(mode.Name)
		row := func(title string, describe func(service.Side) document.Text) {
			if base, head := describe(mode.Base), describe(mode.Head); base.String() != "" || head.String() != "" {
				table.Rows, name = append(table.Rows, []document.Text{name, document.Plain(title), base, head}), nil
			}
		}
		row("Label", func(s service.Side) document.Text { return document.Plain(s.Label) })
		row("Revision", func(s service.Side) document.Text { return document.Plain(s.Revision) })
		row("Build", func(s service.Side) document.Text { return codeIfAny(s.Build) })
		row("Command", func(s service.Side) document.Text { return document.Code(s.Command) })
		row("Toolchain", func(s service.Side) document.Text { return document.Plain(s.Toolchain) })
		row("Artifact size", func(s service.Side) document.Text {
			if s.ArtifactSize == 0 {
				return nil
			}
			size := document.Plainf("%s (%d bytes)", bench.Bytes.Format(float64(s.ArtifactSize)), s.ArtifactSize)
			if base := mode.Base.ArtifactSize; base != s.ArtifactSize && base > 0 {
				size = document.Join(size, ", ", PercentChange(bench.Optional(float64(s.ArtifactSize)/float64(base))))
			}
			return size
		})
		row("Requests", func(s service.Side) document.Text {
			if s.Requests == 0 {
				return nil
			}
			return document.Plainf("%d, with %s", s.Requests, text.Counted(s.Errors, "error"))
		})
	}
	return table
}

// serviceName adds the metric only where a load command has several for one case.
func serviceName(study *service.Study, c compare.Comparison) string {
	sibling := func(other compare.Comparison) bool { return other.Benchmark == c.Benchmark && other.Key != c.Key }
	if slices.ContainsFunc(study.Comparisons, sibling) {
		return c.Benchmark + " " + c.Metric
	}
	return c.Benchmark
}

func serviceTable(study *service.Study, columns []string,
	cells func(compare.Comparison) []document.Text) document.Table {
	table := document.NewTable(append([]string{"Measure"}, columns...)...)
	for _, c := range study.Comparisons {
		table.Rows = append(table.Rows, append([]document.Text{document.Code(serviceName(study, c))}, cells(c)...))
	}
	return table
}

func serviceMean(scale bench.Scale, samples []float64) document.Text {
	mean := document.Plain(scale.Format(stats.Mean(samples)))
	if len(samples) < 2 {
		return mean
	}
	margin := stats.StandardError(samples) * stats.StudentCritical(0.05, float64(len(samples)-1))
	bare := bench.Scale{Divisor: scale.Divisor}
	return document.Join(mean, document.Plain(" ± "+bare.Format(margin)).With(document.StyleMuted))
}

func serviceChanges(study *service.Study) document.Table {
	return serviceTable(study, []string{"Changes"}, func(c compare.Comparison) []document.Text {
		changes := make([]string, len(c.BaseSamples))
		for i, base := range c.BaseSamples {
			changes[i] = PercentChange(bench.Optional(c.HeadSamples[i] / base))
		}
		return []document.Text{document.Plain(strings.Join(changes, " "))}
	})
}

func serviceRaw(study *service.Study) document.Table {
	table := document.NewTable("Measure", "Side", "Unit", "Iterations")
	for _, c := range study.Comparisons {
		scale := c.Unit.ScaleFor(c.Base, c.Head)
		row := func(side string, samples []float64) []document.Text {
			values := make([]string, len(samples))
			for i, sample := range samples {
				values[i] = bench.Scale{Divisor: scale.Divisor}.Format(sample)
			}
			return []document.Text{
				document.Code(serviceName(study, c)), document.Plain(side),
				document.Plain(strings.TrimSpace(scale.Suffix)), document.Plain(strings.Join(values, " ")),
			}
		}
		table.Rows = append(table.Rows, row("base", c.BaseSamples), row("head", c.HeadSamples))
	}
	return table
}

func servicePlots(study *service.Study) []document.Block {
	var plots []document.Block
	for _, c := range study.Comparisons {
		name := serviceName(study, c)
		chart := document.LineChart{
			Title: name, Unit: c.Unit, Height: 180,
			Lines: []document.Line{serviceLine("base", c.BaseSamples), serviceLine("head", c.HeadSamples)},
			Tick:  func(position int) string { return strconv.Itoa(position + 1) },
		}
		// One sparkline over both sides gives them one scale.
		both := []rune(document.Sparkline(slices.Concat(c.BaseSamples, c.HeadSamples), 2*len(c.BaseSamples)))
		sketch := fmt.Sprintf("base %s  head %s", string(both[:len(both)/2]), string(both[len(both)/2:]))
		plots = append(plots, document.Figure{Caption: name, SVG: chart.SVG(), Sketch: sketch})
	}
	return plots
}

func serviceLine(name string, samples []float64) document.Line {
	line := document.Line{Name: name}
	for i, sample := range samples {
		point := document.Point{Position: i, Value: sample, Label: fmt.Sprint("iteration ", i+1)}
		line.Points = append(line.Points, point)
	}
	return line
}
