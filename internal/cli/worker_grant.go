package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"stepwatch/internal/lab/queue"
	"stepwatch/internal/store"
)

const bothKindsOfJob = "all"

type grantFlags struct {
	role, jobs   string
	projects     []string
	everyProject bool
}

func newGrantCommand(a *app, open func(context.Context, store.Mode) (*store.Store, error)) *cobra.Command {
	f := &grantFlags{jobs: bothKindsOfJob}
	cmd := &cobra.Command{
		Use:   "grant",
		Short: "Set up the PostgreSQL role that workers connect with",
		Long: `The role can take its projects' jobs and hand in their results. It sees no other
job, and cannot read tokens or change the history. If it is new, its password is
printed, this once. A role that exists keeps its password, and is held to these
projects and jobs from now on.`,
		Example: `  stepwatch worker grant --db postgres://lab@db.internal/lab --project engine --role arm_pool
  stepwatch worker grant --db postgres://lab@db.internal/lab --project engine --role forks --jobs untrusted`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			db, err := open(cmd.Context(), store.Create)
			if err != nil {
				return err
			}
			return errors.Join(a.grant(cmd.Context(), db, f), db.Close())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.role, "role", "stepwatch_worker", "the role's `name`")
	flags.StringArrayVar(&f.projects, "project", nil,
		"`name` of a project whose jobs it takes; repeat it for more (default: as for other commands)")
	flags.BoolVar(&f.everyProject, "all-projects", false, "let it take the jobs of every project")
	choiceFlag(cmd, &f.jobs, "jobs", "the jobs that it takes",
		bothKindsOfJob, string(store.Trusted), string(store.Untrusted))
	cmd.MarkFlagsMutuallyExclusive("project", "all-projects")
	return cmd
}

func (a *app) grant(ctx context.Context, db *store.Store, f *grantFlags) error {
	projects, err := a.grantedProjects(ctx, db, f)
	if err != nil {
		return err
	}
	var grants []store.Grant
	for _, project := range projects {
		grant := store.Grant{Project: project}
		if f.jobs != bothKindsOfJob {
			grant.Trust = store.Trust(f.jobs)
		}
		grants = append(grants, grant)
	}
	if _, err := queue.Open(ctx, db, queue.Options{}); err != nil { // which makes the queue's tables
		return err
	}
	password := rand.Text()
	created, err := db.Jobs().GrantWorker(ctx, f.role, password, grants)
	if err != nil {
		return err
	}
	a.note("The role %s takes %s jobs of %s.", f.role, f.jobs, cmp.Or(strings.Join(projects, ", "), "every project"))
	if created {
		a.note("It is new. Its password, which is not shown again:")
		_, err = fmt.Fprintln(a.stdout, password)
	}
	return err
}

// grantedProjects has one empty name for all projects.
func (a *app) grantedProjects(ctx context.Context, db *store.Store, f *grantFlags) ([]string, error) {
	switch {
	case f.everyProject:
		return []string{""}, nil
	case slices.Contains(f.projects, ""):
		return nil, errors.New("--project needs a name; --all-projects stands for every one")
	case len(f.projects) > 0:
		return f.projects, nil
	}
	settings, err := a.settings()
	if err != nil {
		return nil, err
	}
	project, err := db.FindProject(ctx, settings.Project.Name, true)
	if err != nil {
		return nil, err
	}
	return []string{project.Name}, nil
}
