package forge

import (
	"os"
	"slices"
	"strings"
)

// ForgetSecrets takes the secrets out of this process's environment, so that no child inherits them.
func ForgetSecrets() {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		secrets := []string{tokenSecret, appKeySecret, webhookSecret, notifySecret}
		ours := strings.HasPrefix(name, "STEPWATCH_") && slices.ContainsFunc(secrets,
			func(secret string) bool { return strings.HasSuffix(strings.TrimSuffix(name, "_FILE"), secret) })
		if ours || slices.Contains([]string{"GITHUB_TOKEN", "GITLAB_TOKEN", "GITEA_TOKEN", "FORGEJO_TOKEN"}, name) {
			os.Unsetenv(name)
		}
	}
}
