package report

import "stepwatch/internal/profile/doctor"

// Doctor reports the checks of a machine, and then what to do about them.
func Doctor(checks []doctor.Check) *Document {
	styles := map[doctor.Status]Style{doctor.OK: StyleGood, doctor.Warning: StyleBad, doctor.Problem: StyleBad | StyleStrong}
	document := &Document{}
	var fixes List
	for _, topic := range []struct{ name, title string }{{doctor.Profiling, "Profiling"}, {doctor.Noise, "Noise"}} {
		table := NewTable("Check", "Status", "Finding")
		for _, check := range checks {
			if check.Topic != topic.name {
				continue
			}
			table.Add(Plain(check.Name), Plain(string(check.Status)).With(styles[check.Status]), Plain(check.Finding))
			if check.Fix != "" {
				fixes.Items = append(fixes.Items, Join(Plain(check.Name).With(StyleStrong), ": ", check.Fix))
			}
		}
		document.Add(Heading{1, Plain(topic.title)}, table)
	}
	if len(fixes.Items) > 0 {
		document.Add(Heading{1, Plain("Fixes")}, fixes)
	}
	return document
}
