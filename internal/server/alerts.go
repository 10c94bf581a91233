package server

import (
	"context"

	"stepwatch/internal/forge"
	"stepwatch/internal/lab/filer"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/measure"
	"stepwatch/internal/web"
)

// followAlerts has the server take alerts through their life.
// Without a forge, they are still confirmed in its own checkout.
func (s *server) followAlerts(ctx context.Context, dryRun bool) error {
	options := &s.Web
	notifier, err := forge.NewNotifier(forge.Secrets{Project: options.Home})
	if err != nil {
		return err
	}
	service := &filer.Service{
		Store: options.Store, Queue: options.Queue, Connected: options.Connected, DryRun: dryRun, Logger: options.Logger,
		Links: func(project string) filer.Links { return web.FilerLinks(s.url, project) },
		Local: func(f *filer.Filer) {
			if f.Project.Name != options.Home {
				return
			}
			rooted := *s.Settings
			rooted.Dir = s.Root
			f.Settings, f.Notifier = &rooted, notifier
			if options.Repo != nil {
				f.Dir, _ = measure.DirWithin(ctx, options.Repo, f.Settings.Dir) // the checkout was found from that folder
				f.Runner = filer.Workers{Queue: options.Queue, Project: options.Home}
				f.Origin = job.InCheckout(options.Repo)
			}
		},
	}
	options.Background = append(options.Background, service.Run)
	return nil
}
