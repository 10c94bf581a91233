package cli

import (
	"context"
	"errors"
	"fmt"

	"stepwatch/internal/config"
	"stepwatch/internal/lab/connect"
	"stepwatch/internal/measure"
)

func (s *serving) connectProjects(files []string) error {
	own := *s.settings
	own.Project.Name = s.options.Home
	var further []*config.Config
	for _, file := range files {
		settings, err := config.Load(file)
		if err != nil {
			return fmt.Errorf("--connect: %w", err)
		}
		if settings.Project.Name == "" || settings.Project.URL == "" {
			return fmt.Errorf("--connect: %s needs name and url under [project]", file)
		}
		further = append(further, settings)
	}
	cacheDir := s.workDir
	if cacheDir == "" {
		var err error
		if cacheDir, err = measure.DefaultCacheDir(); err != nil && (own.Project.URL != "" || len(further) > 0) {
			return errors.New("there is no folder for clones; name one with --work-dir")
		}
	}
	connected, err := connect.OpenAll(&own, further, cacheDir, s.options.Logger)
	if err != nil {
		return err
	}
	s.options.Connected = connected
	local := s.options.Settings
	s.options.Settings = func(name string) *config.Config {
		if project := connected[name]; project != nil {
			return project.Latest()
		}
		return local(name)
	}
	for _, project := range connected {
		s.options.Background = append(s.options.Background, func(ctx context.Context) { project.KeepFresh(ctx, s.options.Logger) })
	}
	return nil
}
