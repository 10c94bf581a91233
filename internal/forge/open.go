package forge

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
)

// Kind is a family of forges with one API. Forgejo is of the kind Gitea.
type Kind string

// The kinds of forge.
const (
	GitHub Kind = "github"
	GitLab Kind = "gitlab"
	Gitea  Kind = "gitea"
)

// Options say which repository to reach, and as whom. Configure and FromCI fill them in.
type Options struct {
	Kind Kind
	// Server is the forge's web address, and Repository the path below it, such as "owner/name".
	Server, Repository string
	// API overrides the address of GitHub's REST interface.
	API   string
	Token string
	// JobToken says that Token is a CI job's own, which may be unable to ask who it is.
	JobToken bool
	// AppID and AppKey, a PEM file's text, stand in for Token with a GitHub App.
	AppID  int64
	AppKey string
	// WebhookSecret verifies deliveries. Without one, all are refused.
	WebhookSecret string
	// Clock is nil outside tests.
	Clock Clock
}

// URL is the repository's web address.
func (o Options) URL() string { return o.Server + "/" + o.Repository }

// ErrNoToken says that a forge is named, but nothing opens it.
var ErrNoToken = errors.New("there is no token")

// Open prepares a connection, without using the network yet.
func Open(options Options) (Forge, error) {
	if options.Token == "" && options.AppID == 0 {
		return nil, fmt.Errorf("%w for %s: set %s", ErrNoToken, options.URL(), secretName("", tokenSecret))
	}
	server, err := url.Parse(options.Server)
	if err != nil || server.Host == "" {
		return nil, fmt.Errorf("%q is not a forge's address", options.Server)
	}
	owner, name, _ := strings.Cut(options.Repository, "/")
	if owner == "" || name == "" || options.Kind != GitLab && strings.Contains(name, "/") {
		return nil, fmt.Errorf("%q is not a repository such as owner/name; "+
			"for a forge under a path, set forge.server", options.Repository)
	}
	if options.AppID != 0 && options.Kind != GitHub {
		return nil, errors.New("forge.app_id is for GitHub only")
	}
	// The public services ask for a second between writes.
	var pace time.Duration
	if _, public := knownKind(server.Hostname()); public {
		pace = time.Second
	}
	if options.Clock == nil {
		options.Clock = wallClock{}
	}
	base := &connection{Options: options, owner: owner, name: name, http: newClient(options.Clock, pace)}
	switch options.Kind {
	case GitHub:
		return openGitHub(base, server)
	case GitLab:
		return openGitLab(base)
	case Gitea:
		return &giteaForge{base}, nil
	}
	return nil, fmt.Errorf("%q is not a kind of forge", options.Kind)
}

// connection is what the three kinds have in common.
type connection struct {
	Options
	owner, name string
	http        *http.Client
	self        remembered[User]
}

func (c *connection) remote(defaultBranch, login, token string) Remote {
	address := c.URL() + ".git"
	header := GitHeader(login, token)
	return Remote{URL: address, DefaultBranch: defaultBranch, Server: c.Server, Header: header, Env: []string{
		"GIT_TERMINAL_PROMPT=0",
		// The empty value drops any header that a CI checkout left in the repository's settings.
		"GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0=http." + address + ".extraHeader",
		"GIT_CONFIG_VALUE_0=",
		"GIT_CONFIG_KEY_1=http." + address + ".extraHeader",
		"GIT_CONFIG_VALUE_1=" + header,
	}}
}

// GitHeader is how git presents a token.
func GitHeader(login, token string) string {
	return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(login+":"+token))
}

// remembered keeps the first answer that was not a failure.
type remembered[T any] struct {
	mutex sync.Mutex
	value *T
}

func (r *remembered[T]) get(ctx context.Context, ask func(context.Context) (T, error)) (T, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.value != nil {
		return *r.value, nil
	}
	value, err := ask(ctx)
	if err == nil {
		r.value = &value
	}
	return value, err
}
