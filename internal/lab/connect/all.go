package connect

import (
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"time"

	"stepwatch/internal/config"
	"stepwatch/internal/forge"
	"stepwatch/internal/wait"
)

const refreshEvery = 5 * time.Minute

// OpenAll connects a server's projects, by name. The home project may have a URL
// only for the sake of links, so it is left out if nothing else speaks of a forge.
func OpenAll(home *config.Config, further []*config.Config, cacheDir string, logger *slog.Logger) (map[string]*Project, error) {
	all := further
	if home.Project.URL != "" || home.Forge != (config.Forge{}) {
		all = append([]*config.Config{home}, further...)
	}
	// A secret that names no project could be meant for any of several forges, and must reach no other.
	mixed := slices.ContainsFunc(all, func(settings *config.Config) bool { return hostOf(settings) != hostOf(all[0]) })
	projects, variables := map[string]*Project{}, map[string]string{}
	for _, settings := range all {
		name := settings.Project.Name
		secrets := forge.Secrets{Project: name, OwnOnly: mixed}
		if settings == home && home.Forge.AppID == 0 && !secrets.HasToken() {
			logger.Info("no issues or comments are posted, since there is no token", "project", name, "variable", secrets.TokenName())
			continue
		}
		if other, taken := variables[secrets.TokenName()]; taken {
			return nil, fmt.Errorf("the projects %q and %q would share the variable %s; rename one", other, name, secrets.TokenName())
		}
		project, err := Open(settings, secrets, cacheDir)
		if err != nil {
			return nil, fmt.Errorf("project %s: %w", name, err)
		}
		projects[name], variables[secrets.TokenName()] = project, name
	}
	return projects, nil
}

func hostOf(settings *config.Config) string {
	if address, err := url.Parse(settings.Project.URL); err == nil {
		return address.Host
	}
	return ""
}

// Latest is the last good result of Settings, and at first the operator's own. It never waits.
func (p *Project) Latest() *config.Config { return p.latest.Load() }

// KeepFresh fetches now and then until ctx ends, so that Latest is recent and no request waits for a whole clone.
func (p *Project) KeepFresh(ctx context.Context, logger *slog.Logger) {
	wait.Repeat(ctx, refreshEvery, func() {
		if _, err := p.Settings(ctx); err != nil && ctx.Err() == nil {
			logger.Warn("reading the repository's settings failed, and will be tried again", "project", p.Name, "error", err)
		}
	})
}
