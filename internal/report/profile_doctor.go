package report

import (
	"stepwatch/internal/document"
	"stepwatch/internal/profile/doctor"
)

// Doctor reports the checks of a machine, and then what to do about them.
func Doctor(checks []doctor.Check) *document.Document {
	styles := map[doctor.Status]document.Style{
		doctor.OK:      document.StyleGood,
		doctor.Warning: document.StyleBad,
		doctor.Problem: document.StyleBad | document.StyleStrong,
	}
	doc := &document.Document{}
	var fixes document.List
	for _, topic := range []struct{ name, title string }{
		{doctor.Profiling, "Profiling"}, {doctor.Noise, "Noise"}, {doctor.Workers, "Workers"},
	} {
		table := document.NewTable("Check", "Status", "Finding")
		for _, check := range checks {
			if check.Topic != topic.name {
				continue
			}
			table.Add(
				document.Plain(check.Name),
				document.Plain(string(check.Status)).With(styles[check.Status]),
				document.Plain(check.Finding),
			)
			if check.Fix != "" {
				fixes.Items = append(
					fixes.Items,
					document.Join(document.Plain(check.Name).With(document.StyleStrong), ": ", check.Fix),
				)
			}
		}
		doc.Add(document.Heading{Level: 1, Text: document.Plain(topic.title)}, table)
	}
	if len(fixes.Items) > 0 {
		doc.Add(document.Heading{Level: 1, Text: document.Plain("Fixes")}, fixes)
	}
	return doc
}
