package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"stepwatch/internal/web/auth"
)

const oidcSecretVariable = "STEPWATCH_OIDC_SECRET"

func init() {
	extendServe(func(cmd *cobra.Command) serveStep {
		provider, flags := &auth.OIDC{}, cmd.Flags()
		flags.StringVar(&provider.Issuer, "oidc-issuer", "", "let people sign in through the OpenID Connect provider at this `address`")
		flags.StringVar(&provider.ClientID, "oidc-client", "", "the client `id`; its secret comes from $"+oidcSecretVariable)
		flags.StringSliceVar(&provider.Readers, "oidc-readers", nil, "`who` may read: addresses, @DOMAIN, group:NAME or *")
		flags.StringSliceVar(&provider.Admins, "oidc-admins", nil, "`who` may also triage alerts and run jobs")
		return func(_ context.Context, _ *app, s *serving) error {
			if provider.Issuer == "" && provider.ClientID == "" && len(provider.Readers)+len(provider.Admins) == 0 {
				return nil
			}
			provider.ClientSecret, s.options.OIDC = os.Getenv(oidcSecretVariable), provider
			return provider.Check()
		}
	})
}
