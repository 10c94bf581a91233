package server

import (
	"context"
	"errors"
	"fmt"

	"stepwatch/internal/config"
	"stepwatch/internal/lab/connect"
	"stepwatch/internal/measure"
)

func (s *server) connectProjects(files []string) error {
	own := *s.Settings
	own.Project.Name = s.Web.Home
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
	cacheDir := s.Queue.CacheDir
	if cacheDir == "" {
		var err error
		cacheDir, err = measure.DefaultCacheDir()
		if err != nil && (own.Project.URL != "" || len(further) > 0) {
			return errors.New("there is no folder for clones; name one with --work-dir")
		}
	}
	connected, err := connect.OpenAll(&own, further, cacheDir, s.Web.Logger)
	if err != nil {
		return err
	}
	s.Web.Connected = connected
	local := s.Web.Settings
	s.Web.Settings = func(name string) *config.Config {
		if project := connected[name]; project != nil {
			return project.Latest()
		}
		return local(name)
	}
	for _, project := range connected {
		s.Web.Background = append(s.Web.Background, func(ctx context.Context) { project.KeepFresh(ctx, s.Web.Logger) })
	}
	return nil
}
