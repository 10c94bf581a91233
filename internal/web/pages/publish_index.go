package pages

import (
	"bytes"
	"encoding/json"
	"strings"

	"stepwatch/internal/web/view"
)

// indexEntry is IndexEntry in search.js.
type indexEntry struct {
	Text   string             `json:"text"`
	Metric string             `json:"metric"`
	States []view.State       `json:"states"`
	Ranks  map[view.Order]int `json:"ranks"`
	Row    string             `json:"row"`
}

// searchIndex writes the script that the line's list of benchmarks searches in, once, and returns its name.
func (v *visit) searchIndex() (string, error) {
	name := strings.TrimSuffix(v.link("/benchmarks"), "html") + "js"
	v.site.mutex.Lock()
	written := v.site.files[name]
	v.site.files[name] = true
	v.site.mutex.Unlock()
	if written {
		return name, nil
	}
	entries := make([]indexEntry, len(v.snapshot.Series))
	for i := range entries {
		var row strings.Builder
		if err := templates()["benchmarks"].ExecuteTemplate(&row, "series-row", v.seriesRow(i)); err != nil {
			return "", err
		}
		key := v.snapshot.Series[i].Key
		entries[i] = indexEntry{view.SearchText(key), key.Metric, v.snapshot.States(i), map[view.Order]int{}, row.String()}
	}
	for _, order := range []view.Order{view.ByName, view.ByChange, view.ByRecent, view.ByNoise} {
		for rank, series := range v.snapshot.Search(view.Query{Order: order}) {
			entries[series].Ranks[order] = rank
		}
	}
	script := bytes.NewBufferString("globalThis.benchmarkIndex = ")
	encoder := json.NewEncoder(script)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(entries); err != nil {
		return "", err
	}
	return name, v.site.write(name, script.Bytes())
}
