package forge

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	installationapi "github.com/google/go-github/v88/github"
	"github.com/google/go-github/v93/github"
)

// bearer signs each request with the token of the moment.
type bearer struct {
	token func(context.Context) (string, error)
	next  http.RoundTripper
}

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	token, err := b.token(request.Context())
	if err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+token)
	return b.next.RoundTrip(request)
}

func githubClient(base *connection, signer http.RoundTripper) (*github.Client, error) {
	client := &http.Client{Transport: signer, CheckRedirect: checkRedirect}
	return github.NewClient(github.WithHTTPClient(client), github.WithURLs(&base.API, &base.API),
		github.WithUserAgent("stepwatch"), github.WithDisableRateLimitCheck())
}

// leastTokenLife is how long a token must still last. Git gets it too, and cannot ask for another.
const leastTokenLife = 15 * time.Minute

// githubApp trades an App's key for tokens that reach one repository.
type githubApp struct {
	*connection
	signer *ghinstallation.AppsTransport
	api    *github.Client

	mutex        sync.Mutex
	installation *ghinstallation.Transport
}

func newGitHubApp(base *connection) (*githubApp, error) {
	signer, err := ghinstallation.NewAppsTransport(base.http.Transport, base.AppID, []byte(base.AppKey))
	if err != nil {
		return nil, fmt.Errorf("forge.app_id needs the App's private key in %s: %w", secretName("", appKeySecret), err)
	}
	signer.BaseURL = base.API
	api, err := githubClient(base, signer)
	return &githubApp{connection: base, signer: signer, api: api}, err
}

func (a *githubApp) installationToken(ctx context.Context) (string, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.hasLastingToken() {
		return a.installation.Token(ctx)
	}
	found, _, err := a.api.Apps.GetRepositoryInstallation(ctx, a.owner, a.name)
	if answered(err, http.StatusNotFound) {
		return "", fmt.Errorf("%w: App %d is not installed on %s", ErrForbidden, a.AppID, a.Repository)
	} else if err != nil {
		return "", err
	}
	a.installation = ghinstallation.NewFromAppsTransport(a.signer, found.GetID())
	a.installation.InstallationTokenOptions = &installationapi.InstallationTokenOptions{Repositories: []string{a.name}}
	return a.installation.Token(ctx)
}

func (a *githubApp) hasLastingToken() bool {
	if a.installation == nil {
		return false
	}
	expiry, _, err := a.installation.Expiry()
	return err == nil && expiry.After(a.Clock.Now().Add(leastTokenLife))
}

func (g *githubForge) Self(ctx context.Context) (User, error) {
	return g.self.get(ctx, func(ctx context.Context) (User, error) {
		if g.app != nil {
			app, _, err := g.app.api.Apps.Get(ctx, "")
			if err != nil {
				return User{}, err
			}
			return g.botNamed(ctx, app.GetSlug())
		}
		user, _, err := g.api.Users.Get(ctx, "")
		if answered(err, http.StatusForbidden) {
			return g.viewer(ctx)
		}
		return githubUser(user), err
	})
}

// viewer names the App behind an installation token, such as a workflow's. The REST
// interface will not tell, and guessing wrong would hide the bot's posts from itself.
func (g *githubForge) viewer(ctx context.Context) (User, error) {
	var answer struct {
		Data struct{ Viewer struct{ Login string } }
	}
	address := strings.TrimSuffix(g.API, "v3/") + "graphql"
	query := map[string]string{"query": "{viewer{login}}"}
	if err := g.call(ctx, http.MethodPost, address, query, &answer); err != nil {
		return User{}, err
	}
	if answer.Data.Viewer.Login == "" {
		return User{}, fmt.Errorf("%w: GitHub does not say whose token this is", ErrForbidden)
	}
	return g.botNamed(ctx, strings.TrimSuffix(answer.Data.Viewer.Login, "[bot]"))
}

func (g *githubForge) botNamed(ctx context.Context, slug string) (User, error) {
	user, _, err := g.api.Users.Get(ctx, url.PathEscape(slug+"[bot]"))
	return githubUser(user), err
}
