package server

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"

	"stepwatch/internal/lab/bot"
	"stepwatch/internal/lab/filer"
	"stepwatch/internal/store"
	"stepwatch/internal/web"
)

// startBots gives each connected project a bot, and an address for its forge's webhooks.
func (s *server) startBots(ctx context.Context, dryRun bool) (err error) {
	site := &s.Web
	options := bot.Options{
		Store: site.Store, Queue: site.Queue, Logger: site.Logger,
		Triager:     &filer.Service{Store: site.Store, DryRun: dryRun, Logger: site.Logger},
		JobURL:      func(id int64) string { return web.JobURL(s.url, id) },
		ArtifactURL: func(id int64, name string) string { return web.ArtifactURL(s.url, id, name) },
	}
	if dryRun { // a request that was answered only in print is still to be answered
		if options.Store, err = s.scratchStore(ctx); err != nil {
			return err
		}
	}
	bots := bot.Webhooks{}
	for name, project := range site.Connected {
		started, err := bot.New(ctx, project, options)
		if err != nil {
			return err
		}
		bots[name] = started
		site.Background = append(site.Background, started.Run)
		webhook := s.url + "/hooks/" + url.PathEscape(name)
		if project.Options.WebhookSecret == "" {
			webhook = "off, for want of a secret"
		}
		site.Logger.Info("connected", "project", name, "repository", project.Options.URL(), "webhook", webhook)
	}
	site.Webhooks = bots
	return nil
}

// scratchStore is a database that lasts as long as the server.
func (s *server) scratchStore(ctx context.Context) (*store.Store, error) {
	dir, err := os.MkdirTemp("", "stepwatch-dry-run-")
	if err != nil {
		return nil, err
	}
	db, err := store.Open(ctx, filepath.Join(dir, "requests.db"), store.Create)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	s.Web.Background = append(s.Web.Background, func(ctx context.Context) {
		<-ctx.Done()
		_ = errors.Join(db.Close(), os.RemoveAll(dir)) // nothing in it matters
	})
	return db, nil
}
