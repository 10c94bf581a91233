package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/measure/service"
	"stepwatch/internal/stats"
)

// manyIterations is where an estimate of those still needed stops meaning much.
const manyIterations = 100

// Service is the report of a study of a service's overhead.
func Service(study *service.Study) *Document {
	document := &Document{Title: "Service overhead"}
	if study.Failure != "" {
		document.Add(Caution{Plain("The study stopped early, so this is only what was measured until then.")})
	}
	document.Add(serviceSettings(study), serviceSides(study))
	if len(study.Comparisons) == 0 {
		return document
	}
	document.Add(Heading{1, Plain("Average performance difference")},
		Say("The mean of the changes in each iteration, and the ratio of head to base with its 95% interval. ",
			"The threshold of a verdict is ", Percent(study.Threshold), "."),
		serviceTable(study, []string{">Mean change", ">Head/Base", "Verdict"}, func(c compare.Comparison) []Text {
			verdict := VerdictText(c.Verdict)
			if c.MorePairs > manyIterations {
				verdict = Join(verdict, ", over ", manyIterations, " more iterations")
			} else if c.MorePairs > 0 {
				verdict = Join(verdict, ", about ", Counted(c.MorePairs, "more iteration"))
			}
			return []Text{Plain(PercentChange(1 + c.MeanPairChange)), RatioWithInterval(c.Ratio, c.Low, c.High), verdict}
		}))
	document.Add(Heading{1, Plain("Average measurements")}, Say("The mean over the iterations, with its 95% interval."),
		serviceTable(study, []string{">Base", ">Head"}, func(c compare.Comparison) []Text {
			scale := c.Unit.ScaleFor(c.Base, c.Head)
			return []Text{serviceMean(scale, c.BaseSamples), serviceMean(scale, c.HeadSamples)}
		}))
	document.Add(Heading{1, Plain("Performance difference")}, Say("(head − base) / base in each iteration."), serviceChanges(study))
	document.Add(Heading{1, Plain("Raw measurements")}, serviceRaw(study))
	document.Add(Heading{2, Plain("Base and head by iteration")})
	document.Add(servicePlots(study)...)
	return document
}

func serviceSettings(study *service.Study) Facts {
	plan := study.Plan
	load := Join(Code(plan.Method+" "+plan.URL), Plainf(" at %d requests a second for %s", plan.Rate, plan.Duration))
	if plan.Load != "" {
		load = Code(plan.Load)
	}
	return Facts{
		{"Iterations", Plainf("%d, each with base and head in turn", plan.Iterations)},
		{"Load", load},
		{"Warm-up", Plain(plan.Warmup.String())},
		{"Machine", Plain(study.Machine)},
	}
}

func serviceSides(study *service.Study) Table {
	table := NewTable("Mode", "", "Base", "Head")
	for _, mode := range study.Modes {
		name := Code(mode.Name)
		row := func(title string, describe func(service.Side) Text) {
			if base, head := describe(mode.Base), describe(mode.Head); base.String() != "" || head.String() != "" {
				table.Rows, name = append(table.Rows, []Text{name, Plain(title), base, head}), nil
			}
		}
		row("Label", func(s service.Side) Text { return Plain(s.Label) })
		row("Revision", func(s service.Side) Text { return Plain(s.Revision) })
		row("Build", func(s service.Side) Text { return codeIfAny(s.Build) })
		row("Command", func(s service.Side) Text { return Code(s.Command) })
		row("Toolchain", func(s service.Side) Text { return Plain(s.Toolchain) })
		row("Artifact size", func(s service.Side) Text {
			if s.ArtifactSize == 0 {
				return nil
			}
			size := Plainf("%s (%d bytes)", bench.Bytes.Format(float64(s.ArtifactSize)), s.ArtifactSize)
			if base := mode.Base.ArtifactSize; base != s.ArtifactSize && base > 0 {
				size = Join(size, ", ", PercentChange(bench.Optional(float64(s.ArtifactSize)/float64(base))))
			}
			return size
		})
		row("Requests", func(s service.Side) Text {
			if s.Requests == 0 {
				return nil
			}
			return Plainf("%d, with %s", s.Requests, Counted(s.Errors, "error"))
		})
	}
	return table
}

// serviceName adds the metric only where a load command has several for one case.
func serviceName(study *service.Study, c compare.Comparison) string {
	if slices.ContainsFunc(study.Comparisons, func(other compare.Comparison) bool { return other.Benchmark == c.Benchmark && other.Key != c.Key }) {
		return c.Benchmark + " " + c.Metric
	}
	return c.Benchmark
}

func serviceTable(study *service.Study, columns []string, cells func(compare.Comparison) []Text) Table {
	table := NewTable(append([]string{"Measure"}, columns...)...)
	for _, c := range study.Comparisons {
		table.Rows = append(table.Rows, append([]Text{Code(serviceName(study, c))}, cells(c)...))
	}
	return table
}

func serviceMean(scale bench.Scale, samples []float64) Text {
	mean := Plain(scale.Format(stats.Mean(samples)))
	if len(samples) < 2 {
		return mean
	}
	margin := stats.StandardError(samples) * stats.StudentCritical(0.05, float64(len(samples)-1))
	return Join(mean, Plain(" ± "+bench.Scale{Divisor: scale.Divisor}.Format(margin)).With(StyleMuted))
}

func serviceChanges(study *service.Study) Table {
	return serviceTable(study, []string{"Changes"}, func(c compare.Comparison) []Text {
		changes := make([]string, len(c.BaseSamples))
		for i, base := range c.BaseSamples {
			changes[i] = PercentChange(bench.Optional(c.HeadSamples[i] / base))
		}
		return []Text{Plain(strings.Join(changes, " "))}
	})
}

func serviceRaw(study *service.Study) Table {
	table := NewTable("Measure", "Side", "Unit", "Iterations")
	for _, c := range study.Comparisons {
		scale := c.Unit.ScaleFor(c.Base, c.Head)
		row := func(side string, samples []float64) []Text {
			values := make([]string, len(samples))
			for i, sample := range samples {
				values[i] = bench.Scale{Divisor: scale.Divisor}.Format(sample)
			}
			return []Text{Code(serviceName(study, c)), Plain(side), Plain(strings.TrimSpace(scale.Suffix)), Plain(strings.Join(values, " "))}
		}
		table.Rows = append(table.Rows, row("base", c.BaseSamples), row("head", c.HeadSamples))
	}
	return table
}

func servicePlots(study *service.Study) []Block {
	var plots []Block
	for _, c := range study.Comparisons {
		name := serviceName(study, c)
		chart := LineChart{
			Title: name, Unit: c.Unit, Height: 180, Lines: []Line{serviceLine("base", c.BaseSamples), serviceLine("head", c.HeadSamples)},
			Tick: func(position int) string { return strconv.Itoa(position + 1) },
		}
		// One sparkline over both sides gives them one scale.
		both := []rune(Sparkline(slices.Concat(c.BaseSamples, c.HeadSamples), 2*len(c.BaseSamples)))
		sketch := fmt.Sprintf("base %s  head %s", string(both[:len(both)/2]), string(both[len(both)/2:]))
		plots = append(plots, Figure{Caption: name, SVG: chart.SVG(), Sketch: sketch})
	}
	return plots
}

func serviceLine(name string, samples []float64) Line {
	line := Line{Name: name}
	for i, sample := range samples {
		line.Points = append(line.Points, Point{Position: i, Value: sample, Label: fmt.Sprint("iteration ", i+1)})
	}
	return line
}
