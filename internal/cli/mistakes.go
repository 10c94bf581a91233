package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"stepwatch/internal/text"
)

// explainMistakes makes every wrong command line an error that says where to look.
func explainMistakes(root *cobra.Command) {
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		var unknown *pflag.NotExistError
		if errors.As(err, &unknown) {
			err = fmt.Errorf("%w%s", err, flagHint(cmd, unknown.GetSpecifiedName()))
		}
		return seeHelp(cmd, err)
	})
	// Left to themselves, cobra's own two commands answer an unknown word with their help and exit status 0.
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		if cmd.Name() == "help" {
			cmd.Args = func(_ *cobra.Command, topic []string) error {
				_, _, err := root.Find(topic)
				return err
			}
		} else {
			explainArguments(cmd)
		}
	}
}

func explainArguments(cmd *cobra.Command) {
	if !cmd.Runnable() {
		cmd.Args, cmd.RunE = cobra.NoArgs, func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			err := check(cmd, args)
			if err != nil && !cmd.HasSubCommands() {
				err = fmt.Errorf("wrong number of arguments\nUsage: %s", cmd.UseLine())
			}
			return seeHelp(cmd, err)
		}
	}
	for _, sub := range cmd.Commands() {
		explainArguments(sub)
	}
}

func seeHelp(cmd *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w\nSee '%s --help'", err, cmd.CommandPath())
}

// flagHint names what was probably meant by a flag that the command lacks.
func flagHint(cmd *cobra.Command, typed string) string {
	has := func(name string) bool { return cmd.Flags().Lookup(name) != nil }
	switch {
	case typed == "filter" && has("case"):
		return "; --case picks the benchmarks to measure"
	case typed == "case" && has("filter"):
		return "; --filter picks the benchmarks to show"
	case (typed == "json" || typed == "markdown" || typed == "html") && has("format"):
		return "; write --format " + typed
	case (typed == "o" || typed == "output") && has("format"):
		return "; the report goes to standard output, so redirect it with >"
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	if nearest := text.Nearest(typed, names); text.Distance(typed, nearest) <= len(typed)/3 {
		return "; did you mean --" + nearest + "?"
	}
	return ""
}
