package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/profile"
)

// profileRows is the length of a profile's tables; the rest is summed in one row.
const profileRows = 20

// Profile reports one profile: its score, its hot assembly and its tables.
func Profile(p *profile.Profile) *Document {
	document := &Document{Title: "Profile of " + p.Title, Blocks: profileOverview(p)}
	for i, region := range p.Regions {
		document.Add(regionHeading(i, region)...)
		document.Add(Listing{Content: assemblyText(assemblyLines(region))})
	}
	document.Add(profileTables(p)...)
	return document
}

func profileOverview(p *profile.Profile) []Block {
	sampled := Join(Counted(int(p.Samples), "sample"), " of ", Code(p.Event))
	if strings.HasSuffix(p.Event, "samples") {
		sampled = Join(p.Samples)
	} else if p.Unit == bench.Nanoseconds {
		sampled = Join(sampled, ", ", p.Unit.Format(p.Total), " in all")
	}
	facts := Facts{{"Samples", sampled}}
	if p.Elapsed > 0 {
		facts = append(facts, Fact{"Elapsed", Plain(bench.Nanoseconds.Format(p.Elapsed))})
	}
	if p.Runs > 1 {
		facts = append(facts, Fact{"Runs", Join(p.Runs)})
	}
	if len(p.Methods) > 0 {
		facts = append(facts, Fact{"Hottest", Join(Code(p.Methods[0].Name), ", ", Percent(p.Methods[0].Share))})
	}
	blocks := []Block{facts}
	if len(p.Scores) > 0 {
		blocks = append(blocks, Heading{1, Plain("Score under the profiler")}, profileScores(p.Scores))
	}
	return append(blocks, profileNotes(p.Notes)...)
}

func profileScores(scores []bench.Result) Table {
	table := NewTable("Benchmark", "Metric", ">Score", ">Error (99.9%)", ">Samples")
	for _, score := range compare.Scores(scores) {
		scale, margin := score.Unit.ScaleFor(score.Score), Plain("n/a").With(StyleMuted)
		if score.Error.Known() {
			margin = Plain("± " + scale.Format(float64(score.Error)))
		}
		table.Add(Code(score.Benchmark), Code(score.Metric), Plain(scale.Format(score.Score)), margin, Join(max(len(score.Samples), 1)))
	}
	return table
}

func profileNotes(notes []string) []Block {
	if len(notes) == 0 {
		return nil
	}
	var list List
	for _, note := range notes {
		list.Items = append(list.Items, Plain(note))
	}
	return []Block{list}
}

func regionHeading(index int, region profile.Region) []Block {
	return []Block{
		Heading{1, Plainf("Hottest region %d: %s", index+1, profileShare(region.Share))},
		Say(Code(region.Method), " in ", regionSource(region)),
	}
}

func regionSource(region profile.Region) Text {
	if region.CompileID == 0 {
		return Code(region.Source)
	}
	return Join(Code(region.Source), ", compile id ", region.CompileID)
}

func profileShare(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }

func profileTables(p *profile.Profile) (blocks []Block) {
	regions := slices.Concat(p.Regions, p.OtherRegions)
	slices.SortStableFunc(regions, func(a, b profile.Region) int { return cmp.Compare(b.Share, a.Share) })
	blocks = append(blocks, shareTable("Hottest regions", []string{"Method", "Source", "Address"}, regions,
		func(r profile.Region) (float64, []Text) {
			return r.Share, []Text{functionCell(r.Method), regionSource(r), Code(r.Start.String())}
		})...)
	blocks = append(blocks, shareTable("Hottest methods (after inlining)", []string{">With callees", "Method", "Source"}, p.Methods,
		func(m profile.Method) (float64, []Text) {
			return m.Share, []Text{Plain(profileShare(m.WithCallees)), functionCell(m.Name), Code(m.Source)}
		})...)
	// This table repeats the last unless the program spends its time in other people's code.
	if slices.ContainsFunc(p.OwnCode, func(c profile.Charge) bool { return c.CalleeShare > profile.DefaultThreshold }) {
		blocks = append(blocks, shareTable("Own code, with the libraries that it calls", []string{"Method", "Costliest call"}, p.OwnCode,
			func(c profile.Charge) (float64, []Text) {
				if c.Callee == "" {
					return c.Share, []Text{functionCell(c.Name), nil}
				}
				return c.Share, []Text{functionCell(c.Name), Join(functionCell(c.Callee), ", ", profileShare(c.CalleeShare))}
			})...)
	}
	return append(blocks, shareTable("Distribution by source", []string{"Source", "Kind"}, p.Sources,
		func(s profile.Source) (float64, []Text) { return s.Share, []Text{Code(s.Name), Plain(string(s.Kind))} })...)
}

// shareTable lists the hottest items, and then all that remains as one row.
func shareTable[T any](title string, columns []string, items []T, row func(T) (float64, []Text)) []Block {
	const least = 0.0005
	if len(items) == 0 {
		return nil
	}
	table, rest := NewTable(append([]string{">Share"}, columns...)...), 1.0
	for i, item := range items[:min(len(items), profileRows)] {
		share, cells := row(item)
		if share < least && i > 0 {
			break
		}
		table.Rows, rest = append(table.Rows, append([]Text{Plain(profileShare(share))}, cells...)), rest-share
	}
	if rest >= least/10 {
		other := make([]Text, len(table.Columns))
		name := slices.IndexFunc(table.Columns, func(c Column) bool { return !c.Numeric })
		other[0], other[name] = Plain(profileShare(rest)), Plain("everything else").With(StyleMuted)
		table.Rows = append(table.Rows, other)
	}
	return []Block{Heading{1, Plain(title)}, table}
}

// ProfileOverview is the part of one side's profile that fits in a comment: the hottest method and the score.
func ProfileOverview(p *profile.Profile) []Block {
	blocks := profileOverview(p)
	for i, block := range blocks {
		if heading, ok := block.(Heading); ok { // it would outrank the target's own
			blocks[i] = Paragraph{heading.Text.With(StyleStrong)}
		}
	}
	return blocks
}

// functionCell keeps both ends of a long generic name, which would push a table's figures off the screen.
func functionCell(name string) Text {
	const kept = 45
	if letters := []rune(name); len(letters) > 2*kept+1 {
		name = string(letters[:kept]) + "…" + string(letters[len(letters)-kept:])
	}
	return Code(name)
}
