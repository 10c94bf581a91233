package forge

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"
)

// ownTokens are the variables in which a forge, its CI or its command-line tool keeps a token.
var ownTokens = strings.Fields(`
	GITHUB_TOKEN GH_TOKEN GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN GITEA_TOKEN FORGEJO_TOKEN INPUT_TOKEN
	ACTIONS_RUNTIME_TOKEN ACTIONS_ID_TOKEN_REQUEST_TOKEN
	GITLAB_TOKEN CI_JOB_TOKEN CI_REPOSITORY_URL CI_REGISTRY_PASSWORD CI_DEPENDENCY_PROXY_PASSWORD CI_DEPLOY_PASSWORD
`)

// shortestToken keeps a placeholder from matching other variables by chance.
const shortestToken = 8

func isSecret(name string) bool {
	secrets := []string{tokenSecret, appKeySecret, webhookSecret, notifySecret, "STEPWATCH_TOKEN"}
	ours := strings.HasPrefix(name, "STEPWATCH_") && slices.ContainsFunc(secrets,
		func(secret string) bool { return strings.HasSuffix(strings.TrimSuffix(name, "_FILE"), secret) })
	return ours || slices.Contains(ownTokens, name)
}

// ForgetSecrets takes the secrets out of this process's environment, so that no child inherits them, and
// with them any variable that holds one of the given tokens. It returns the names of those that had a value.
func ForgetSecrets(tokens ...string) []string {
	var names []string
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		copied := slices.ContainsFunc(tokens, func(token string) bool {
			return len(token) >= shortestToken && strings.Contains(value, token)
		})
		if value != "" && (copied || isSecret(name)) {
			names = append(names, name)
			_ = os.Unsetenv(name)
		}
	}
	eraseFromStartingEnvironment(names)
	slices.Sort(names)
	return names
}

// eraseFromStartingEnvironment overwrites the values that Linux still shows in /proc/PID/environ,
// where a child could read them. Elsewhere there is no such file, and it does nothing.
func eraseFromStartingEnvironment(names []string) {
	environment, _ := os.ReadFile("/proc/self/environ")
	address := startingEnvironmentAddress()
	if address == 0 {
		return
	}
	memory, err := os.OpenFile("/proc/self/mem", os.O_WRONLY, 0)
	if err != nil {
		return
	}
	defer memory.Close()
	for variable := range strings.SplitSeq(string(environment), "\x00") {
		name, value, _ := strings.Cut(variable, "=")
		if slices.Contains(names, name) {
			_, _ = memory.WriteAt(make([]byte, len(value)), address+int64(len(name)+len("=")))
		}
		address += int64(len(variable) + 1)
	}
}

// startingEnvironmentAddress is env_start of proc_pid_stat(5), or 0.
func startingEnvironmentAddress() int64 {
	const firstAfterName, envStart = 3, 50
	stat, _ := os.ReadFile("/proc/self/stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= envStart-firstAfterName {
		return 0
	}
	address, _ := strconv.ParseInt(fields[envStart-firstAfterName], 10, 64)
	return address
}
