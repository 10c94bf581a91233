package cli

import (
	"context"

	"github.com/spf13/cobra"

	"stepwatch/internal/config"
	"stepwatch/internal/document"
	"stepwatch/internal/lab"
	"stepwatch/internal/store"
)

// onProject adds --db, --project and --format, and makes a command run work on that project.
func (a *app) onProject(cmd *cobra.Command, mode store.Mode,
	work func(p openedProject, args []string) error) *cobra.Command {
	source, format := databaseFlags(cmd), new(string)
	formatFlag(cmd, format)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		settings, err := a.settings()
		if err != nil {
			return err
		}
		project, err := source.openProject(cmd.Context(), settings, mode)
		if err != nil {
			return err
		}
		defer project.Store().Close()
		return work(openedProject{project, a, cmd.Context(), settings, *format}, args)
	}
	return cmd
}

type openedProject struct {
	*store.Project
	app      *app
	ctx      context.Context
	settings *config.Config
	format   string
}

// finishEdit brings the alerts up to date after the history was edited, and says what happened.
func (p openedProject) finishEdit(done document.Text) error {
	news, err := lab.Reassess(p.ctx, p.Project, p.settings)
	if err != nil {
		return err
	}
	return p.app.print(p.format, map[string]any{"done": done.String(), "alerts": news}, func() *document.Document {
		blocks := []document.Block{document.Say(done)}
		return &document.Document{Blocks: append(blocks, lab.NewsBlocks(news, p.settings)...)}
	})
}
