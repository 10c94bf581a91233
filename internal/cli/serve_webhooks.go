package cli

import (
	"context"
	"net/url"

	"github.com/spf13/cobra"

	"stepwatch/internal/lab/bot"
	"stepwatch/internal/lab/filer"
	"stepwatch/internal/web"
)

func init() { extendServe(func(*cobra.Command) serveStep { return startBots }) }

// startBots gives each connected project a bot, and an address for its forge's webhooks.
func startBots(ctx context.Context, _ *app, s *serving) error {
	server := s.options
	options := bot.Options{
		Store: server.Store, Queue: server.Queue, Logger: server.Logger, Triager: &filer.Service{Store: server.Store},
		JobURL:      func(id int64) string { return web.JobURL(s.url, id) },
		ArtifactURL: func(id int64, name string) string { return web.ArtifactURL(s.url, id, name) },
	}
	bots := bot.Webhooks{}
	for name, project := range server.Connected {
		started, err := bot.New(ctx, project, options)
		if err != nil {
			return err
		}
		bots[name], server.Background = started, append(server.Background, started.Run)
		webhook := s.url + "/hooks/" + url.PathEscape(name)
		if project.Options.WebhookSecret == "" {
			webhook = "off, for want of a secret"
		}
		server.Logger.Info("connected", "project", name, "repository", project.Options.URL(), "webhook", webhook)
	}
	server.Webhooks = bots
	return nil
}
