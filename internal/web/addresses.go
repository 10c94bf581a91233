package web

import (
	"stepwatch/internal/bench"
	"stepwatch/internal/web/pages"
)

// AlertURL is the address of an alert's page on the server at base.
func AlertURL(base, project string, number int64) string {
	return base + pages.Address(pages.AlertPath(number), "project", project)
}

// JobURL is the address of a job's page.
func JobURL(base string, id int64) string { return base + pages.JobPath(id) }

// ArtifactURL is the address of one of a job's files.
func ArtifactURL(base string, id int64, name string) string {
	return base + pages.ArtifactPath(id, name)
}

// BenchmarkURL is the address of a series' page.
func BenchmarkURL(base, project string, config bench.Config, key bench.Key) string {
	return base + pages.Address("/benchmark", append(pages.KeyPairs(key), "project", project, "config", string(config))...)
}
