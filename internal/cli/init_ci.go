package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"stepwatch/internal/config"
	"stepwatch/internal/lab/cijob/workflow"
)

// workflowFlags are those of `stepwatch init --ci`.
type workflowFlags struct {
	wanted        bool
	forge, action string
}

func newWorkflowFlags(cmd *cobra.Command) *workflowFlags {
	w := &workflowFlags{}
	cmd.Flags().BoolVar(&w.wanted, "ci", false, "also write the workflow for the project's forge and toolchain")
	choiceFlag(cmd, &w.forge, "forge", "the forge for --ci, where the remote does not tell", workflow.Forges...)
	cmd.Flags().StringVar(&w.action, "action", workflow.Placeholder, "the `repository` of stepwatch that --ci uses")
	return w
}

// write takes the path of the settings, and a function that writes those if they are missing.
func (w *workflowFlags) write(ctx context.Context, a *app, settingsPath string, printOnly bool,
	start func() error) error {
	project, err := workflow.Examine(ctx, filepath.Dir(settingsPath), w.forge)
	if err != nil {
		return err
	}
	settings, err := config.Load(settingsPath)
	if errors.Is(err, fs.ErrNotExist) && !printOnly {
		if err := start(); err != nil {
			return err
		}
		settings, err = config.Load(settingsPath)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	project.Action = w.action
	if err == nil {
		project.Branch = cmp.Or(settings.Project.Branch, project.Branch)
		if len(settings.Suites) > 1 {
			project.Suites = strings.Join(slices.Sorted(maps.Keys(settings.Suites)), ",")
		}
	}
	content, err := project.Text()
	if err != nil {
		return err
	}
	if printOnly {
		_, err := fmt.Fprint(a.stdout, content)
		return err
	}
	path := filepath.Join(project.Root, filepath.FromSlash(project.Path()))
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s is there already; '--print' shows what would be written", project.Path())
	}
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		return err
	}
	a.note("Wrote %s. 'stepwatch ci --dry-run' shows what it would post.", project.Path())
	for _, step := range project.NextSteps() {
		a.note("  %s", step)
	}
	return nil
}
