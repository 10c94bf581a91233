// Package server wires the lab and the web into one process.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"stepwatch/internal/config"
	"stepwatch/internal/forge"
	"stepwatch/internal/lab/queue"
	"stepwatch/internal/web"
)

// Options describe a server.
type Options struct {
	// Web needs its Store, Logger and Settings.
	Web web.Options
	// Queue has an Executor if this machine measures too.
	Queue queue.Options
	// Settings are the server's own, and Root is their project's folder even where there is no file.
	Settings *config.Config
	Root     string
	// Connect are the settings files of further projects.
	Connect []string
	// Rehearsal, if set, is shown what would be posted to a forge, and nothing is posted.
	Rehearsal io.Writer
	// Out is given the sign-in link, which is kept out of the log.
	Out io.Writer
}

// server is one that is being put together.
type server struct {
	Options
	// url is its public address, without a final slash.
	url string
}

// Run serves until the context ends.
func Run(ctx context.Context, listener net.Listener, options Options) error {
	address := cmp.Or(options.Web.URL, web.ListenerURL(listener))
	s := &server{Options: options, url: strings.TrimSuffix(address.String(), "/")}
	if err := s.assemble(ctx); err != nil {
		return err
	}
	if err := s.Web.Queue.Start(ctx); err != nil {
		return err
	}
	site := web.New(listener, s.Web)
	s.Web.Logger.Info("serving", "url", s.url, "database", s.Web.Store.Name(), "reads_need_token", !s.Web.PublicRead)
	if link := site.SignInLink(); link != "" {
		fmt.Fprintln(s.Out, "Open", link)
	}
	defer s.Web.Logger.Info("stopped")
	return errors.Join(site.Run(ctx), s.Web.Queue.Close())
}

// assemble gives the server its projects, queue, filer and bots.
func (s *server) assemble(ctx context.Context) error {
	if err := s.connectProjects(s.Connect); err != nil {
		return err
	}
	if err := s.openQueue(ctx); err != nil {
		return err
	}
	dryRun := s.Rehearsal != nil
	if dryRun {
		for _, project := range s.Web.Connected {
			project.Forge = forge.DryRun(project.Forge, s.Rehearsal)
		}
	}
	if err := s.followAlerts(ctx, dryRun); err != nil {
		return err
	}
	return s.startBots(ctx, dryRun)
}

func (s *server) openQueue(ctx context.Context) (err error) {
	s.Queue.Logger = s.Web.Logger
	s.Queue.Settings = s.Web.Settings
	s.Web.Queue, err = queue.Open(ctx, s.Web.Store, s.Queue)
	return err
}
