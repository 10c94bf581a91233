package forge

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"

	"stepwatch/internal/config"
	"stepwatch/internal/text"
)

// The secrets, by the ends of their variables' names.
const (
	tokenSecret   = "FORGE_TOKEN"
	appKeySecret  = "FORGE_APP_KEY"
	webhookSecret = "WEBHOOK_SECRET"
	notifySecret  = "NOTIFY_URL"
)

// ErrUnconfigured says that neither the settings nor CI name a forge.
var ErrUnconfigured = errors.New("no forge is named: set url under [project] in " + config.FileName)

// Secrets finds a project's secrets in the environment: STEPWATCH_<PROJECT>_<NAME>, else
// STEPWATCH_<NAME>. Either may end in _FILE, and then names a file that holds the secret.
type Secrets struct {
	Project string
	// OwnOnly leaves out STEPWATCH_<NAME>, for a server whose projects are on different forges.
	OwnOnly bool
	// Getenv is os.Getenv if nil.
	Getenv func(string) string
}

func secretName(project, name string) string {
	if project == "" {
		return "STEPWATCH_" + name
	}
	return "STEPWATCH_" + strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToUpper(project)) + "_" + name
}

// TokenName is the variable that holds the token of this project alone.
func (s Secrets) TokenName() string { return secretName(s.Project, tokenSecret) }

// HasToken reports whether a token is given, even in a file that cannot be read.
func (s Secrets) HasToken() bool {
	token, err := s.read(tokenSecret)
	return token != "" || err != nil
}

func (s Secrets) getenv(name string) string {
	if s.Getenv == nil {
		return os.Getenv(name)
	}
	return s.Getenv(name)
}

func (s Secrets) read(name string) (string, error) {
	variables := []string{secretName(s.Project, name)}
	if !s.OwnOnly {
		variables = append(variables, secretName("", name))
	}
	for _, variable := range variables {
		if value := strings.TrimSpace(s.getenv(variable)); value != "" {
			return value, nil
		}
		if path := s.getenv(variable + "_FILE"); path != "" {
			data, err := os.ReadFile(path)
			if err != nil {
				return "", fmt.Errorf("%s_FILE: %w", variable, err)
			}
			data, err = io.ReadAll(text.Decode(bytes.NewReader(data)))
			return strings.TrimSpace(string(data)), err
		}
	}
	return "", nil
}

func (s Secrets) fill(options Options) (Options, error) {
	var failures [3]error
	options.Token, failures[0] = s.read(tokenSecret)
	options.AppKey, failures[1] = s.read(appKeySecret)
	options.WebhookSecret, failures[2] = s.read(webhookSecret)
	return options, errors.Join(failures[:]...)
}

// Configure finds the forge that a project's settings name. The settings decide where the
// token is sent, so they must be the operator's own and never a pull request's.
func Configure(settings *config.Config, secrets Secrets) (Options, error) {
	if settings.Project.URL == "" {
		return Options{}, ErrUnconfigured
	}
	trimmed := strings.TrimRight(strings.TrimSpace(settings.Project.URL), "/")
	address, err := url.Parse(strings.TrimSuffix(trimmed, ".git"))
	if err != nil || address.Host == "" || address.User != nil ||
		address.Scheme != "https" && address.Scheme != "http" {
		return Options{}, errors.New("project.url must be the repository's web address, without a password, " +
			"such as https://github.com/owner/name")
	}
	origin := address.Scheme + "://" + address.Host
	options := Options{
		Server: strings.TrimRight(cmp.Or(settings.Forge.Server, origin), "/"),
		API:    settings.Forge.API,
		AppID:  settings.Forge.AppID,
	}
	var below bool
	options.Repository, below = strings.CutPrefix(origin+address.Path, options.Server+"/")
	if !below {
		return Options{}, fmt.Errorf("project.url is not a repository on %s", options.Server)
	}
	options.Kind, err = kindOf(settings.Forge.Kind, address.Hostname())
	if err != nil {
		return Options{}, err
	}
	return secrets.fill(options)
}

func kindOf(setting, host string) (Kind, error) {
	switch kind := Kind(strings.ToLower(setting)); kind {
	case GitHub, GitLab, Gitea:
		return kind, nil
	case "forgejo":
		return Gitea, nil
	case "":
		if kind, known := knownKind(host); known {
			return kind, nil
		}
	}
	return "", fmt.Errorf("set kind under [forge] to what %s runs: github, gitlab, gitea or forgejo", host)
}

func knownKind(host string) (Kind, bool) {
	host = strings.ToLower(host)
	switch {
	case host == "github.com", strings.HasSuffix(host, ".ghe.com"):
		return GitHub, true
	case host == "gitlab.com":
		return GitLab, true
	case host == "codeberg.org", host == "gitea.com":
		return Gitea, true
	}
	return "", false
}

// FromCI finds the forge that runs this CI job, and falls back on Configure outside CI.
// In CI the settings have no say in where the token goes, since a pull request can change them.
func FromCI(settings *config.Config, secrets Secrets) (Options, error) {
	env := secrets.getenv
	options := Options{Kind: Gitea, Server: env("GITHUB_SERVER_URL"), Repository: env("GITHUB_REPOSITORY")}
	var jobToken string
	switch {
	case env("GITLAB_CI") != "":
		// CI_JOB_TOKEN can post neither issues nor notes.
		// A fork's pipeline runs in the fork, but its merge request belongs to the target.
		project := cmp.Or(env("CI_MERGE_REQUEST_PROJECT_PATH"), env("CI_PROJECT_PATH"))
		options = Options{Kind: GitLab, Server: env("CI_SERVER_URL"), Repository: project}
		jobToken = env("GITLAB_TOKEN")
	case env("FORGEJO_ACTIONS") != "", env("GITEA_ACTIONS") != "", strings.HasSuffix(env("GITHUB_API_URL"), "/api/v1"):
		jobToken = cmp.Or(env("FORGEJO_TOKEN"), env("GITEA_TOKEN"), env("GITHUB_TOKEN"))
	case env("GITHUB_ACTIONS") != "":
		options.Kind, options.API, jobToken = GitHub, env("GITHUB_API_URL"), env("GITHUB_TOKEN")
	default:
		return Configure(settings, secrets)
	}
	options.Server = strings.TrimRight(options.Server, "/")
	options, err := secrets.fill(options)
	options.Token = cmp.Or(options.Token, jobToken)
	options.JobToken = options.Token == jobToken
	if options.AppKey != "" {
		options.AppID = settings.Forge.AppID
	}
	return options, err
}
