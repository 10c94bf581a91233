package cli

import (
	"os"

	"github.com/spf13/cobra"

	"stepwatch/internal/web/auth"
)

const oidcSecretVariable = "STEPWATCH_OIDC_SECRET"

func oidcFlags(cmd *cobra.Command) *auth.OIDC {
	provider, flags := &auth.OIDC{}, cmd.Flags()
	flags.StringVar(&provider.Issuer, "oidc-issuer", "", "let people sign in through the OpenID Connect provider at this `address`")
	flags.StringVar(&provider.ClientID, "oidc-client", "", "the client `id`; its secret comes from $"+oidcSecretVariable)
	flags.StringSliceVar(&provider.Readers, "oidc-readers", nil, "`who` may read: addresses, @DOMAIN, group:NAME or *")
	flags.StringSliceVar(&provider.Admins, "oidc-admins", nil, "`who` may also triage alerts and run jobs")
	return provider
}

// useOIDC lets people sign in through the provider, if any of its flags was given.
func (s *serving) useOIDC(provider *auth.OIDC) error {
	if provider.Issuer == "" && provider.ClientID == "" && len(provider.Readers)+len(provider.Admins) == 0 {
		return nil
	}
	provider.ClientSecret, s.options.OIDC = os.Getenv(oidcSecretVariable), provider
	return provider.Check()
}
