package pages

import (
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/store"
)

// planBenchmarks has every benchmark's pages written, as files or in packs. Those under former names are
// among them, although nothing links there, so that the addresses of an earlier publication still work.
func (s *site) planBenchmarks(v *visit) error {
	renames, err := v.project.Renames(v.ctx)
	if err != nil {
		return err
	}
	current, err := v.project.CurrentKeys(v.ctx)
	if err != nil {
		return err
	}
	lines := slices.DeleteFunc(slices.Clone(v.lines), func(line store.Line) bool { return !line.Main })
	var all, former []chartChoices
	for _, line := range lines {
		snapshot, _, err := v.Source.Snapshot(v.ctx, v.project, line)
		if err != nil {
			return err
		}
		for i := range snapshot.Series {
			all = append(all, chartChoices{line: line, key: snapshot.Series[i].Key})
		}
		for _, rename := range renames {
			for _, index := range snapshot.Named(current(bench.Key{Benchmark: rename.Old}).Benchmark) {
				key := snapshot.Series[index].Key
				key.Benchmark = rename.Old
				former = append(former, chartChoices{line: line, key: key})
			}
		}
	}
	addresses := func(pages []chartChoices) (addresses []string) {
		for _, page := range pages {
			addresses = append(addresses, Address(benchmarkPath, v.chartPairs(page)...))
			if len(lines) > 1 {
				addresses = append(addresses, Address(benchmarkPath, v.chartPairs(page.withOverlays(everything))...))
			}
		}
		return addresses
	}
	if len(all) > plainSeries {
		s.planPacks(addresses(append(all, former...)))
		return nil
	}
	for _, address := range addresses(former) {
		s.fileFor(address)
	}
	return nil
}
