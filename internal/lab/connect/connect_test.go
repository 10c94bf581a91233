package connect

import (
	"errors"
	"log/slog"
	"strings"
	"testing"

	"stepwatch/internal/config"
	"stepwatch/internal/testenv/forgetest"
)

func parse(t *testing.T, settings string) *config.Config {
	t.Helper()
	parsed, err := config.Parse("operator", []byte(settings))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func openAll(t *testing.T, home string, further ...string) (map[string]*Project, error) {
	var others []*config.Config
	for _, settings := range further {
		others = append(others, parse(t, settings))
	}
	return OpenAll(parse(t, home), others, t.TempDir(), slog.New(slog.DiscardHandler))
}

func TestEachForgeGetsOnlyItsOwnToken(t *testing.T) {
	one, two := forgetest.GitHub(t), forgetest.GitLab(t)
	t.Setenv("STEPWATCH_FORGE_TOKEN", "")
	if projects, err := openAll(t, one.Settings("a")); err != nil || len(projects) != 0 {
		t.Errorf("with no token: %v, %v", projects, err)
	}
	t.Setenv("STEPWATCH_FORGE_TOKEN", "shared")
	if projects, err := openAll(t, one.Settings("a"), one.Settings("b")); err != nil || projects["b"].Options.Token != "shared" {
		t.Errorf("on one forge: %v, %v", projects, err)
	}
	if _, err := openAll(t, one.Settings("a"), two.Settings("b")); err == nil || !strings.Contains(err.Error(), "STEPWATCH_B_FORGE_TOKEN") {
		t.Errorf("on two forges: %v", err)
	}
	if _, err := openAll(t, "", one.Settings("a-b"), one.Settings("a_b")); err == nil || !strings.Contains(err.Error(), "would share") {
		t.Errorf("with names that differ only in punctuation: %v", err)
	}
}

func TestSettingsComeFromTheRepositoryButNotItsIdentity(t *testing.T) {
	site := forgetest.GitLab(t)
	t.Setenv("STEPWATCH_FORGE_TOKEN", site.Bot.Token)
	projects, err := openAll(t, site.Settings("demo")+"dir = 'lib'\n[bot]\ntracking_issue = 1\n")
	if err != nil {
		t.Fatal(err)
	}
	project := projects["demo"]
	after := func(name, content string) (*config.Config, error) {
		site.Repo.Write(name, content)
		site.Repo.Commit("Change " + name)
		site.Push("main")
		return project.Settings(t.Context())
	}
	settings, err := after("lib/go.mod", "module demo\n")
	if err != nil || settings.Bot.TrackingIssue != 1 || !settings.Suites["default"].NativeGo() {
		t.Fatalf("with no file in the repository: %+v, %v", settings, err)
	}
	settings, err = after("lib/stepwatch.toml", "[project]\nurl = 'https://other.invalid/a/b'\n[forge]\napi = 'https://other.invalid'\n[bot]\ntracking_issue = 2\n")
	if err != nil || settings.Bot.TrackingIssue != 2 || settings.Project.URL != site.URL() || settings.Forge.API != "" || settings.Project.Branch != "main" {
		t.Fatalf("with one: %+v, %v", settings, err)
	}
	if _, err := after("lib/stepwatch.toml", "[bot"); !errors.Is(err, ErrSettings) || project.Latest() != settings {
		t.Errorf("with a broken one: %v", err)
	}
}
