package cli

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"stepwatch/internal/config"
	"stepwatch/internal/document"
	"stepwatch/internal/report"
	"stepwatch/internal/store"
	"stepwatch/internal/web/auth"
)

func newTokenCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Create, list and revoke the tokens that open a server",
		Example: `  stepwatch token create --name ci
  stepwatch token list
  stepwatch token revoke 3f9c01b2aa`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newTokenCreateCommand(a), newTokenListCommand(a), newTokenRevokeCommand(a))
	return cmd
}

func newTokenCreateCommand(a *app) *cobra.Command {
	var token store.Token
	var everyProject bool
	var days uint16
	scope := string(store.ScopeWrite)
	cmd := &cobra.Command{
		Use:   "create",
		Short: "Make a token, and print its secret this once",
		Long: `A token has a scope in one project: read, write (which also records runs) or
admin (which also triages alerts, and starts and cancels jobs).`,
		Example: `  STEPWATCH_TOKEN=$(stepwatch token create --name ci)
  stepwatch token create --name prometheus --scope read --all-projects
  stepwatch token create --name on-call --scope admin --days 30`,
		Args: cobra.NoArgs,
	}
	database := databaseFlags(cmd)
	cmd.Flags().StringVar(&token.Name, "name", "", "what it is for; this `name` appears in alerts' logs")
	choiceFlag(cmd, &scope, "scope", "what it allows", string(store.ScopeRead), string(store.ScopeWrite), string(store.ScopeAdmin))
	cmd.Flags().BoolVar(&everyProject, "all-projects", false, "make it good for every project")
	cmd.Flags().Uint16Var(&days, "days", 0, "let it expire after this `number` of days")
	cmd.MarkFlagsMutuallyExclusive("project", "all-projects")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.withStore(cmd.Context(), database, store.Create, func(db *store.Store, settings *config.Config) error {
			token.Scope, token.Name = store.TokenScope(scope), cmp.Or(token.Name, scope+" token")
			if days > 0 {
				token.Expires = time.Now().AddDate(0, 0, int(days))
			}
			if !everyProject {
				project, err := db.FindProject(cmd.Context(), database.projectName(settings), true)
				if err != nil {
					return err
				}
				token.Project = project.Name
			}
			secret, err := auth.Issue(cmd.Context(), db, &token)
			if err != nil {
				return err
			}
			a.note("Made the %s token %s for %s. Its secret is not shown again:", scope, token.ID, cmp.Or(token.Project, "every project"))
			_, err = fmt.Fprintln(a.stdout, secret)
			return err
		})
	}
	return cmd
}

func newTokenListCommand(a *app) *cobra.Command {
	var format string
	cmd := &cobra.Command{Use: "list", Short: "List tokens, without their secrets", Example: "  stepwatch token list --project engine", Args: cobra.NoArgs}
	database := databaseFlags(cmd)
	formatFlag(cmd, &format)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.withStore(cmd.Context(), database, store.Read, func(db *store.Store, _ *config.Config) error {
			tokens, err := db.Tokens(cmd.Context())
			if err != nil {
				return err
			}
			tokens = slices.DeleteFunc(tokens, func(t store.Token) bool {
				return database.project != "" && t.Project != "" && t.Project != database.project
			})
			return a.print(format, map[string]any{"tokens": tokens}, func() *document.Document { return report.Tokens(tokens, time.Now()) })
		})
	}
	return cmd
}

func newTokenRevokeCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "revoke ID", Short: "End a token at once, and the sessions that were signed in with it",
		Example: "  stepwatch token revoke 3f9c01b2aa", Args: cobra.ExactArgs(1),
	}
	database := databaseFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.withStore(cmd.Context(), database, store.Existing, func(db *store.Store, _ *config.Config) error {
			if err := db.RevokeToken(cmd.Context(), args[0]); err != nil {
				return fmt.Errorf("%w\n'stepwatch token list' shows the IDs", err)
			}
			a.note("Revoked %s.", args[0])
			return nil
		})
	}
	return cmd
}
