package forgetest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v4"

	"stepwatch/internal/forge"
)

// AppID is the App that is installed on the GitHub server's repository.
const AppID = 4242

// The accounts of the GitHub server that, being installations, may not ask GET /user.
var (
	AppUser = forge.User{ID: 21, Login: "perf-lab[bot]"}
	Actions = Account{User: forge.User{ID: 22, Login: "github-actions[bot]"}, Token: "token-of-a-workflow"}
)

var appKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err)
	}
	return key
})

// AppKey is the App's private key, as GitHub hands it out.
func AppKey() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(appKey())}))
}

// githubApp holds the expiry of each installation token.
type githubApp map[string]time.Time

func (a githubApp) expired(token string, now time.Time) bool {
	end, issued := a[token]
	return issued && now.After(end)
}

func (g *githubServer) serveApp() {
	g.app, g.accounts[Actions.Token] = githubApp{}, Actions.User
	g.route("GET /app", g.asApp(func(*exchange) (int, any) { return http.StatusOK, object{"slug": "perf-lab"} }))
	g.route("GET /repos/{owner}/{repo}/installation", g.asApp(func(*exchange) (int, any) { return http.StatusOK, object{"id": 7} }))
	g.route("POST /app/installations/{installation_id}/access_tokens", g.asApp(func(*exchange) (int, any) {
		token := fmt.Sprintf("installation-%d", len(g.app))
		g.accounts[token], g.app[token] = AppUser, g.now().Add(time.Hour)
		return http.StatusCreated, object{"token": token, "expires_at": g.app[token]}
	}))
	g.serve("POST /api/graphql", g.limited(func(x *exchange) (int, any) {
		return http.StatusOK, object{"data": object{"viewer": object{"login": x.user.Login}}}
	}))
}

func (g *githubServer) asApp(handle handler) handler {
	return func(x *exchange) (int, any) {
		var claims jwt.RegisteredClaims
		parser := jwt.NewParser(jwt.WithValidMethods([]string{"RS256"}), jwt.WithoutClaimsValidation())
		_, err := parser.ParseWithClaims(tokenOf(x.Request), &claims, func(*jwt.Token) (any, error) { return &appKey().PublicKey, nil })
		now := time.Now() // claims are dated by the wall clock, which does not skip
		timely := claims.VerifyIssuedAt(now, true) && claims.VerifyExpiresAt(now, true) && !claims.VerifyExpiresAt(now.Add(10*time.Minute), true)
		if err != nil || !timely || claims.Issuer != strconv.Itoa(AppID) {
			return refuse(http.StatusUnauthorized, "A JSON web token could not be decoded")
		}
		return handle(x)
	}
}

func (g *githubServer) self(x *exchange) (int, any) {
	if strings.HasSuffix(x.user.Login, "[bot]") {
		return refuse(http.StatusForbidden, "Resource not accessible by integration")
	}
	return http.StatusOK, githubUser(x.user)
}

func (g *githubServer) userNamed(x *exchange) (int, any) {
	for _, user := range []forge.User{AppUser, Actions.User} {
		if user.Login == x.PathValue("username") {
			return http.StatusOK, githubUser(user)
		}
	}
	return refuse(http.StatusNotFound, "Not Found")
}
