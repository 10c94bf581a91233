package cli

import (
	"io"

	"github.com/spf13/cobra"

	"stepwatch/internal/document"
	"stepwatch/internal/lab/bot/command"
	"stepwatch/internal/lab/bot/snippet"
	"stepwatch/internal/text"
)

func newBotCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bot",
		Short: "Try out comments to the pull-request bot",
		Long:  "The bot itself runs inside 'stepwatch serve', for each project that names a forge.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	var format string
	check := &cobra.Command{
		Use:   "check",
		Short: "Show what a comment would start, without starting it",
		Long: `Reads a comment from standard input. Targets and variants come from stepwatch.toml;
where there is none, they are -intel, -amd and -arm64, and -mono and -nonativepgo.`,
		Example: `  echo '@stepwatch -arm64 -amd -profiler' | stepwatch bot check
  echo '@stepwatch -help' | stepwatch bot check
  stepwatch bot check --format json < comment.md`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.checkComment(format) },
	}
	formatFlag(check, &format)
	cmd.AddCommand(check)
	return cmd
}

func (a *app) checkComment(format string) error {
	settings, err := a.settings()
	if err != nil {
		return err
	}
	if isTerminal(a.stdin) {
		a.note("Type a comment, and end it with Ctrl-D.")
	}
	body, err := io.ReadAll(io.LimitReader(text.Decode(a.stdin), command.MaxSize+1))
	if err != nil {
		return err
	}
	known := command.VocabularyOf(settings)
	if settings.Dir == "" {
		known.Variants = []string{"mono", "nonativepgo"}
	}
	asked, err := command.Parse(string(body), known)
	if err != nil {
		return err
	}
	if asked.Snippet != "" {
		if _, err := snippet.Wrap(asked.Language, asked.Snippet, asked.Args, settings.Bot.Templates); err != nil {
			a.warn("%v", err)
		}
	}
	return a.print(format, asked, func() *document.Document {
		if asked.Help {
			return command.Manual(settings, known)
		}
		return asked.Summary()
	})
}
