package cli

import (
	"cmp"
	"context"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/git"
	"stepwatch/internal/store"
)

// tellingRuns is how many of a history's newest runs may show that it is this repository's. A clone can
// lack the very newest.
const tellingRuns = 20

// linkToOrigin lets reports link to the clone's origin, if the settings have no address and the runs are of
// its commits.
func linkToOrigin(ctx context.Context, settings *config.Config, runs ...bench.RunInfo) {
	if settings.Address() != "" {
		return
	}
	var hashes []string
	for _, run := range runs[max(0, len(runs)-tellingRuns):] {
		hashes = append(hashes, run.Commit.Hash)
	}
	if repo := (&git.Repo{Dir: projectRoot(settings)}); repo.HasAny(ctx, hashes...) {
		settings.Origin = repo.Origin(ctx)
	}
}

// linkProjectToOrigin is linkToOrigin for a recorded history, and else takes the address that was imported with it.
func linkProjectToOrigin(ctx context.Context, settings *config.Config, project *store.Project) {
	newest, _ := project.Runs(ctx, store.RunFilter{Limit: tellingRuns}) // the command's own read reports a fault
	runs := make([]bench.RunInfo, len(newest))
	for i := range newest {
		runs[i] = newest[i].RunInfo
	}
	linkToOrigin(ctx, settings, runs...)
	imported, _ := project.Repository(ctx)
	settings.Origin = cmp.Or(settings.Origin, imported)
}
