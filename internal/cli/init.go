package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"stepwatch/internal/config"
	"stepwatch/internal/harness"
)

func newInitCommand(a *app) *cobra.Command {
	var kind string
	var printOnly, commands bool
	cmd := &cobra.Command{
		Use:   "init [FOLDER]",
		Short: "Write a stepwatch.toml for the project's benchmarks",
		Long: `Init looks for benchmarks in a Go, Cargo, Maven, .NET, CMake, pytest, asv or
npm project, and writes a suite for each harness to stepwatch.toml.
It never replaces a file that is there.`,
		Example: `  stepwatch init
  stepwatch init --ci
  stepwatch init --kind cargo --print
  stepwatch init --kind blank`,
		Args: cobra.MaximumNArgs(1),
	}
	ci := newWorkflowFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		path := cmp.Or(a.configPath, config.FileName)
		if len(args) == 1 {
			path = filepath.Join(args[0], config.FileName)
		}
		start := func() error {
			suites, err := starterSuites(filepath.Dir(path), kind)
			if err != nil {
				return err
			}
			if !commands {
				suites = harness.Driven(suites)
			}
			if printOnly {
				_, err := fmt.Fprint(a.stdout, harness.SettingsFile(suites))
				return err
			}
			return a.writeStarter(path, suites)
		}
		if ci.wanted {
			return ci.write(cmd.Context(), a, path, printOnly, start)
		}
		return start()
	}
	choiceFlag(cmd, &kind, "kind", "the one kind of project to look for", append(harness.Kinds(), "blank")...)
	cmd.Flags().BoolVar(&printOnly, "print", false, "print the file instead of writing it")
	cmd.Flags().BoolVar(&commands, "commands", false, "write the harness's own commands, even where it needs none")
	return cmd
}

func starterSuites(dir, kind string) ([]harness.Found, error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	if kind == "blank" {
		return []harness.Found{harness.Blank()}, nil
	}
	suites, err := harness.Find(os.DirFS(dir), kind)
	if errors.Is(err, harness.ErrNothing) {
		err = fmt.Errorf("%w\nRun this in the project's top folder, or use '--kind blank' for a file to fill in", err)
	}
	return suites, err
}

func (a *app) writeStarter(path string, suites []harness.Found) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s is there already; '--print' shows what would be written", path)
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(harness.SettingsFile(suites))
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	a.note("Wrote %s:", path)
	for _, suite := range suites {
		a.note("  suite %s: %s", suite.Name, suite.Title)
	}
	a.note("Change some code, and 'stepwatch compare' measures the difference.")
	return nil
}
