package pages

import (
	"fmt"
	"slices"
	"strings"

	"stepwatch/internal/web/view"
)

// searchIndex is SearchIndex in search.js. Its entries are in the order of their names.
type searchIndex struct {
	Entries []indexEntry `json:"entries"`
	// Orders lists the entries in each other order.
	Orders map[view.Order][]int `json:"orders"`
	// PageSize is also how many rows a pack has.
	PageSize int `json:"pageSize"`
}

type indexEntry struct {
	Text   string       `json:"text"`
	Metric string       `json:"metric"`
	States []view.State `json:"states"`
}

// writeIndex writes the packs that the line's list of benchmarks is searched in, once, and returns their name.
func (v *visit) writeIndex() (string, error) {
	name := strings.TrimSuffix(v.link(benchmarksPath), ".html")
	if _, written := v.site.indexes.LoadOrStore(name, true); written {
		return name, nil
	}
	byName := v.snapshot.Search(view.Query{})
	index := searchIndex{Orders: map[view.Order][]int{}, PageSize: pageSize}
	entryOf := make([]int, len(byName))
	for entry, series := range byName {
		key := v.snapshot.Series[series].Key
		entryOf[series] = entry
		index.Entries = append(index.Entries, indexEntry{view.SearchText(key), key.Metric, v.snapshot.States(series)})
	}
	for _, order := range []view.Order{view.ByChange, view.ByRecent, view.ByNoise} {
		for _, series := range v.snapshot.Search(view.Query{Order: order}) {
			index.Orders[order] = append(index.Orders[order], entryOf[series])
		}
	}
	return name, v.writeRows(name, byName, index)
}

func (v *visit) writeRows(name string, byName []int, index searchIndex) error {
	// The values of many packs are read at once, since each reading copies the list of series.
	const rowsAtOnce = 40 * pageSize
	var markup []string
	number := 0
	for some := range slices.Chunk(byName, rowsAtOnce) {
		rows, err := v.seriesRows(some)
		if err != nil {
			return err
		}
		for pack := range slices.Chunk(rows, pageSize) {
			markup = markup[:0]
			for _, row := range pack {
				var rendered strings.Builder
				if err := templates()["benchmarks"].ExecuteTemplate(&rendered, "series-row", row); err != nil {
					return err
				}
				markup = append(markup, rendered.String())
			}
			if err := v.site.writePack(fmt.Sprint(name, "-", number), markup); err != nil {
				return err
			}
			number++
		}
	}
	return v.site.writePack(name, index)
}
