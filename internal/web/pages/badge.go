package pages

import (
	"fmt"
	"slices"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/store"
	"stepwatch/internal/text"
)

const badgeTemplate = `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="20" role="img" aria-label="performance: %[2]s">
<rect width="%[3]d" height="20" fill="#555"/><rect x="%[3]d" width="%[4]d" height="20" fill="%[5]s"/>
<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">
<text x="6" y="14" textLength="%[6]d">performance</text><text x="%[7]d" y="14" textLength="%[8]d">%[2]s</text>
</g></svg>
`

// badgeName is the path of a server's badge, and the file of a static site's.
const badgeName = "badge.svg"

// badge is an image for a README, which counts the open alerts on regressions.
func (v *visit) badge() error {
	if err := v.openProject(); err != nil {
		return err
	}
	open, err := v.project.Alerts(v.ctx, store.AlertFilter{States: []alert.State{alert.Open}})
	if err != nil {
		return err
	}
	open = slices.DeleteFunc(open, func(a alert.Alert) bool { return a.Verdict != bench.Regression })
	words, colour := "no open regression", "#2e7d32"
	switch {
	case len(open) > 0:
		words, colour = text.Counted(len(open), "open regression"), "#c62828"
	case len(v.lines) == 0:
		words, colour = "no results", "#757575"
	}
	const padding, labelWidth = 6, 82
	wordsWidth := 6*len(words) + 2*padding
	v.w.Header().Set("Content-Type", "image/svg+xml")
	_, _ = fmt.Fprintf(v.w, badgeTemplate, labelWidth+wordsWidth, words, labelWidth, wordsWidth, colour, // the reader has left
		labelWidth-2*padding, labelWidth+padding, wordsWidth-2*padding)
	return nil
}
