package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/document"
	"stepwatch/internal/profile"
	"stepwatch/internal/stats"
	"stepwatch/internal/text"
)

// profileRows is the length of a profile's tables; the rest is summed in one row.
const profileRows = 20

// Profile reports one profile: its score, its hot assembly and its tables.
func Profile(p *profile.Profile) *document.Document {
	doc := &document.Document{Title: "Profile of " + p.Title, Blocks: profileOverview(p)}
	for i, region := range p.Regions {
		doc.Add(regionHeading(i, region)...)
		doc.Add(document.Listing{Content: assemblyText(assemblyLines(region))})
	}
	doc.Add(profileTables(p, nil)...)
	return doc
}

func profileOverview(p *profile.Profile) []document.Block {
	sampled := document.Join(text.Counted(int(p.Samples), "sample"), " of ", document.Code(p.Event))
	if p.Resource != profile.Time {
		sampled = document.Join(document.Code(p.Event), ", ", p.Unit.Format(p.Total), " in all")
	} else if strings.HasSuffix(p.Event, "samples") {
		sampled = document.Join(p.Samples)
	} else if p.Unit == bench.Nanoseconds {
		sampled = document.Join(sampled, ", ", p.Unit.Format(p.Total), " in all")
	}
	facts := document.Facts{{Name: "Samples", Value: sampled}}
	if p.Elapsed > 0 {
		facts = append(facts, document.Fact{Name: "Elapsed", Value: document.Plain(bench.Nanoseconds.Format(p.Elapsed))})
	}
	if p.Runs > 1 {
		facts = append(facts, document.Fact{Name: "Runs", Value: document.Join(p.Runs)})
	}
	if len(p.Methods) > 0 {
		facts = append(
			facts,
			document.Fact{
				Name:  "Hottest",
				Value: document.Join(document.Code(p.Methods[0].Name), ", ", Percent(p.Methods[0].Share)),
			},
		)
	}
	blocks := []document.Block{facts}
	if len(p.Scores) > 0 {
		blocks = append(blocks, document.Heading{Level: 1, Text: document.Plain("Score under the " +
			"profiler")}, profileScores(p.Scores))
	}
	return append(blocks, profileNotes(p.Notes)...)
}

func profileScores(scores []bench.Result) document.Table {
	table := document.NewTable("Benchmark", "Metric", ">Score", ">Error (99.9%)", ">Min", ">Max", ">Stdev", ">Samples")
	for _, score := range compare.Scores(scores) {
		scale := score.Unit.ScaleFor(score.Score)
		figure := func(value float64) document.Text { return document.Plain(scale.Format(value)) }
		margin := document.Plain("n/a").With(document.StyleMuted)
		if score.Error.Known() {
			margin = document.Join("± ", figure(float64(score.Error)))
		}
		var least, most, deviation document.Text
		if len(score.Samples) > 1 {
			least, most = figure(slices.Min(score.Samples)), figure(slices.Max(score.Samples))
			deviation = figure(math.Sqrt(stats.Variance(score.Samples)))
		}
		table.Add(document.Code(score.Benchmark), document.Code(score.Metric), figure(score.Score), margin,
			least, most, deviation, document.Join(max(len(score.Samples), 1)))
	}
	return table.Pruned()
}

func profileNotes(notes []string) []document.Block {
	if len(notes) == 0 {
		return nil
	}
	var list document.List
	for _, note := range notes {
		list.Items = append(list.Items, document.Plain(note))
	}
	return []document.Block{list}
}

func regionHeading(index int, region profile.Region) []document.Block {
	return []document.Block{
		document.Heading{Level: 1, Text: document.Plainf("Hottest region %d: %s", index+1, profileShare(region.Share))},
		document.Say(document.Code(region.Method), " in ", regionSource(region)),
	}
}

func regionSource(region profile.Region) document.Text {
	if region.CompileID == 0 {
		return document.Code(region.Source)
	}
	return document.Join(document.Code(region.Source), ", compile id ", region.CompileID)
}

func profileShare(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }

func profileTables(p *profile.Profile, anchors *pageAnchors) (blocks []document.Block) {
	regions := slices.Concat(p.Regions, p.OtherRegions)
	slices.SortStableFunc(regions, func(a, b profile.Region) int { return cmp.Compare(b.Share, a.Share) })
	blocks = append(blocks, shareTable("Hottest regions", []string{"Method", "Source", "Address"}, regions,
		func(r profile.Region) (float64, []document.Text) {
			return r.Share, []document.Text{anchors.cell(r.Method), regionSource(r), document.Code(r.Start.String())}
		})...)
	blocks = append(blocks, shareTable("Hottest methods (after "+
		"inlining)", []string{">With callees", "Method", "Source"}, p.Methods,
		func(m profile.Method) (float64, []document.Text) {
			return m.Share, []document.Text{
				document.Plain(profileShare(m.WithCallees)),
				anchors.cell(m.Name),
				document.Code(m.Source),
			}
		})...)
	// This table repeats the last unless the program spends its time in other people's code.
	if slices.ContainsFunc(p.OwnCode, func(c profile.Charge) bool { return c.CalleeShare > profile.DefaultThreshold }) {
		blocks = append(blocks, shareTable("Own code, with the libraries that it "+
			"calls", []string{"Method", "Costliest call"}, p.OwnCode,
			func(c profile.Charge) (float64, []document.Text) {
				if c.Callee == "" {
					return c.Share, []document.Text{anchors.cell(c.Name), nil}
				}
				return c.Share, []document.Text{
					anchors.cell(c.Name),
					document.Join(functionCell(c.Callee), ", ", profileShare(c.CalleeShare)),
				}
			})...)
	}
	blocks = append(blocks, hottestLines(p.Lines[:min(len(p.Lines), profileRows/2)], anchors)...)
	return append(blocks, shareTable("Distribution by source", []string{"Source", "Kind"}, p.Sources,
		func(s profile.Source) (float64, []document.Text) {
			return s.Share, []document.Text{document.Code(s.Name), document.Plain(string(s.Kind))}
		})...)
}

// shareTable lists the hottest items, and then all that remains as one row.
func shareTable[T any](
	title string,
	columns []string,
	items []T,
	row func(T) (float64, []document.Text),
) []document.Block {
	const least = 0.0005
	if len(items) == 0 {
		return nil
	}
	table, rest := document.NewTable(append([]string{">Share"}, columns...)...), 1.0
	for i, item := range items[:min(len(items), profileRows)] {
		share, cells := row(item)
		if share < least && i > 0 {
			break
		}
		table.Rows, rest = append(
			table.Rows,
			append([]document.Text{document.Plain(profileShare(share))}, cells...),
		), rest-share
	}
	if rest >= least/10 {
		other := make([]document.Text, len(table.Columns))
		name := slices.IndexFunc(table.Columns, func(c document.Column) bool { return !c.Numeric })
		other[0] = document.Plain(profileShare(rest))
		other[name] = document.Plain("everything else").With(document.StyleMuted)
		table.Rows = append(table.Rows, other)
	}
	return []document.Block{document.Heading{Level: 1, Text: document.Plain(title)}, table}
}

// ProfileOverview is the part of one side's profile that fits in a comment: the hottest method and the score.
func ProfileOverview(p *profile.Profile) []document.Block {
	blocks := profileOverview(p)
	for i, block := range blocks {
		if heading, ok := block.(document.Heading); ok { // it would outrank the target's own
			blocks[i] = document.Paragraph{Text: heading.Text.With(document.StyleStrong)}
		}
	}
	return blocks
}

// functionCell keeps both ends of a long generic name, which would push a table's figures off the screen.
func functionCell(name string) document.Text {
	const kept = 45
	if letters := []rune(name); len(letters) > 2*kept+1 {
		name = string(letters[:kept]) + "…" + string(letters[len(letters)-kept:])
	}
	return document.Code(name)
}
