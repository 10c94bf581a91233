package cli

import (
	"os"

	"github.com/spf13/cobra"

	"stepwatch/internal/web/auth"
)

const oidcSecretVariable = "STEPWATCH_OIDC_SECRET"

func oidcFlags(cmd *cobra.Command) *auth.OIDC {
	provider, flags := &auth.OIDC{}, cmd.Flags()
	flags.StringVar(&provider.Issuer, "oidc-issuer", "",
		"let people sign in through the OpenID Connect provider at this `address`")
	flags.StringVar(&provider.ClientID, "oidc-client", "",
		"the client `id`; its secret comes from $"+oidcSecretVariable)
	flags.StringSliceVar(&provider.Readers, "oidc-readers", nil, "`who` may read: addresses, @DOMAIN, group:NAME or *")
	flags.StringSliceVar(&provider.Admins, "oidc-admins", nil, "`who` may also triage alerts and run jobs")
	return provider
}

// chosenProvider is the one that people sign in through, and nil if none of its flags was given.
func chosenProvider(provider *auth.OIDC) (*auth.OIDC, error) {
	if provider.Issuer == "" && provider.ClientID == "" && len(provider.Readers)+len(provider.Admins) == 0 {
		return nil, nil
	}
	provider.ClientSecret = os.Getenv(oidcSecretVariable)
	return provider, provider.Check()
}
