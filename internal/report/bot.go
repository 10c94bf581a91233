package report

import "stepwatch/internal/profile"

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
