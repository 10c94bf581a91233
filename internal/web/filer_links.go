package web

import (
	"stepwatch/internal/bench"
	"stepwatch/internal/lab/filer"
)

// FilerLinks lets a project's issues point at the server whose public address is base.
func FilerLinks(base, project string) filer.Links {
	return filer.Links{
		Alert:    func(number int64) string { return AlertURL(base, project, number) },
		Artifact: func(job int64, name string) string { return ArtifactURL(base, job, name) },
		History: func(config bench.Config, measure bench.Measure) string {
			return BenchmarkURL(base, project, config, measure.Key)
		},
	}
}
