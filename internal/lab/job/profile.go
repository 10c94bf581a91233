package job

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"stepwatch/internal/measure"
	"stepwatch/internal/profile"
	"stepwatch/internal/profile/sampler"
	"stepwatch/internal/report"
)

// orDefault gives a list of choices one empty entry, which stands for the default, if it has none.
func orDefault(choices []string) []string {
	if len(choices) == 0 {
		return []string{""}
	}
	return choices
}

// explain profiles both sides, if the job asks for that. If it cannot, the comparison still stands.
func (x *execution) explain(ctx context.Context, base, head *measure.Built, compared *measure.Outcome) {
	switch {
	case x.spec.Profiler:
		x.attachEvents(ctx)
		for _, event := range orDefault(x.spec.Events) {
			x.attachExplanations(measure.Explain(ctx, base, head, compared, profile.Options{Event: event}))
		}
	case x.spec.ExplainRegressions:
		x.attachExplanations(measure.ExplainRegressions(ctx, base, head, compared))
	}
}

func (x *execution) attachExplanations(explanations []measure.Explanation, err error) {
	if err != nil {
		x.warn("there is no profile: %v", err)
	}
	for _, explanation := range explanations {
		var page bytes.Buffer
		if err := report.WriteDifferencePage(&page, explanation.Difference); err != nil {
			x.warn("there is no profile of %s: %v", explanation.Benchmark, err)
			continue
		}
		assembly := report.ProfileDifference(explanation.Difference).Text(false) +
			"\nHEAD\n\n" + report.Profile(explanation.HeadProfile).Text(false) +
			"\nBASE\n\n" + report.Profile(explanation.BaseProfile).Text(false)
		x.attachProfile(
			Profiled{Benchmark: explanation.Benchmark, Difference: explanation.Difference},
			page.Bytes(),
			assembly,
		)
	}
}

func (x *execution) profile(ctx context.Context, workload measure.Workload) error {
	x.attachEvents(ctx)
	for _, benchmark := range orDefault(x.spec.Cases) {
		for _, event := range orDefault(x.spec.Events) {
			found, err := x.engine.Profile(ctx, workload, x.side(x.outcome.Head), benchmark, profile.Options{Event: event})
			if err != nil {
				return err
			}
			var page bytes.Buffer
			if err := report.WriteProfilePage(&page, found); err != nil {
				return err
			}
			x.attachProfile(Profiled{Benchmark: found.Title, Profile: found}, page.Bytes(), report.Profile(found).Text(false))
		}
	}
	return context.Cause(ctx)
}

func (x *execution) attachProfile(profiled Profiled, page []byte, assembly string) {
	number := len(x.outcome.Profiles) + 1
	profiled.Page, profiled.Assembly = fmt.Sprintf("profile-%d.html", number), fmt.Sprintf("assembly-%d.txt", number)
	x.attach(profiled.Page, page)
	x.attach(profiled.Assembly, []byte(assembly))
	x.outcome.Profiles = append(x.outcome.Profiles, profiled)
}

func (x *execution) attachEvents(ctx context.Context) {
	if events, err := sampler.Events(ctx); err == nil {
		x.attach(EventsName, []byte(strings.Join(events, "\n")+"\n"))
	}
}
