package forge_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"stepwatch/internal/config"
	"stepwatch/internal/forge"
	"stepwatch/internal/testenv"
)

func secrets(project string, variables ...string) forge.Secrets {
	return forge.Secrets{Project: project, Getenv: func(name string) string {
		for _, variable := range variables {
			if value, found := strings.CutPrefix(variable, name+"="); found {
				return value
			}
		}
		return ""
	}}
}

// These tests only read settings: no connection is opened.
func settingsOf(address string, table config.Forge) *config.Config {
	return &config.Config{Project: config.Project{URL: address}, Forge: table}
}

func TestConfigure(t *testing.T) {
	for _, test := range []struct {
		address string
		table   config.Forge
		want    string
	}{
		{"https://github.com/o/r.git", config.Forge{}, "github https://github.com o/r"},
		{"https://gitlab.com/group/sub/r/", config.Forge{}, "gitlab https://gitlab.com group/sub/r"},
		{"https://host.invalid/git/o/r", config.Forge{Kind: "Forgejo", Server: "https://host.invalid/git/"}, "gitea https://host.invalid/git o/r"},
		{"https://host.invalid/o/r", config.Forge{}, "set kind under [forge]"},
		{"https://host.invalid/o/r", config.Forge{Kind: "gitea", Server: "https://other.invalid"}, "is not a repository on"},
		{"git@host.invalid:o/r.git", config.Forge{}, "web address"},
		{"https://me:hunter2@host.invalid/o/r", config.Forge{Kind: "gitea"}, "without a password"},
		{"", config.Forge{}, "no forge is named"},
	} {
		options, err := forge.Configure(settingsOf(test.address, test.table), secrets(""))
		got := string(options.Kind) + " " + options.Server + " " + options.Repository
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, test.want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %q, want %q", test.address, got, test.want)
		}
	}
}

func TestSecrets(t *testing.T) {
	file := filepath.Join(t.TempDir(), "token")
	check(t, os.WriteFile(file, []byte("\ufefffrom-file\r\n"), 0o600))
	settings := settingsOf("https://host.invalid/o/r", config.Forge{Kind: "gitea"})
	variables := []string{"STEPWATCH_FORGE_TOKEN=shared", "STEPWATCH_MY_LIB_FORGE_TOKEN_FILE=" + file}
	alone := secrets("other", variables...)
	alone.OwnOnly = true
	for want, source := range map[string]forge.Secrets{"from-file": secrets("my-lib", variables...), "shared": secrets("other", variables...), "": alone} {
		if got := testenv.Must(forge.Configure(settings, source)).Token; got != want {
			t.Errorf("token %q, want %q", got, want)
		}
	}
	if _, err := forge.Configure(settings, secrets("", "STEPWATCH_WEBHOOK_SECRET_FILE="+file+".missing")); err == nil {
		t.Error("a missing file passes for no secret")
	}
}

func TestAForksMergeRequestBelongsToItsTarget(t *testing.T) {
	options, err := forge.FromCI(&config.Config{}, secrets("", "GITLAB_CI=true", "CI_PROJECT_PATH=stranger/demo",
		"CI_MERGE_REQUEST_PROJECT_PATH=team/demo"))
	if err != nil || options.Repository != "team/demo" {
		t.Errorf("%+v, %v", options, err)
	}
}

func TestInCITheSettingsCannotRedirectTheToken(t *testing.T) {
	settings := settingsOf("https://other.invalid/o/r", config.Forge{Kind: "github", API: "https://other.invalid/api"})
	const actions = "GITHUB_ACTIONS=true GITHUB_SERVER_URL=https://ci.invalid GITHUB_REPOSITORY=a/b GITHUB_TOKEN=job "
	for variables, want := range map[string]forge.Options{
		actions + "GITHUB_API_URL=https://ci.invalid/api/v3":                                                             {Kind: forge.GitHub, API: "https://ci.invalid/api/v3", Token: "job", JobToken: true},
		actions + "GITHUB_API_URL=https://ci.invalid/api/v1":                                                             {Kind: forge.Gitea, Token: "job", JobToken: true},
		actions + "FORGEJO_ACTIONS=true STEPWATCH_FORGE_TOKEN=own":                                                       {Kind: forge.Gitea, Token: "own"},
		"GITLAB_CI=true CI_SERVER_URL=https://ci.invalid CI_PROJECT_PATH=a/b CI_JOB_TOKEN=job STEPWATCH_FORGE_TOKEN=own": {Kind: forge.GitLab, Token: "own"},
	} {
		want.Server, want.Repository = "https://ci.invalid", "a/b"
		if got := testenv.Must(forge.FromCI(settings, secrets("", strings.Fields(variables)...))); got != want {
			t.Errorf("%s:\n got %+v\nwant %+v", variables, got, want)
		}
	}
}
