// Package auth says who is asking and what they may do: tokens, browser
// sessions, the sign-in link, and signing in through OpenID Connect.
package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"strings"
	"time"

	"stepwatch/internal/store"
	"stepwatch/internal/web/guard"
)

const (
	// tokenPrefix lets people and secret scanners recognise a token.
	tokenPrefix = "swt_"
	sessionLife = 7 * 24 * time.Hour
)

// ErrBadToken says that a token was given, but is not one that works.
var ErrBadToken = errors.New("the token is unknown, revoked or expired")

// Identity is who is asking. The zero value is a stranger, who may do nothing.
type Identity struct {
	// Name is empty for a reader who has not signed in.
	Name string
	// Project is the one project that Scope holds for, or empty for all.
	Project string
	Scope   store.TokenScope
	// ReadsAll says that this server lets the asker read without signing in.
	ReadsAll bool
}

// May reports whether the identity has a scope in a project.
func (i Identity) May(scope store.TokenScope, project string) bool {
	return i.ReadsAll && scope == store.ScopeRead || i.Scope.Covers(scope) && (i.Project == "" || i.Project == project)
}

// Reads reports whether the identity may read anything at all.
func (i Identity) Reads() bool { return i.May(store.ScopeRead, i.Project) }

type identityKey struct{}

// With attaches an identity to a context.
func With(ctx context.Context, identity Identity) context.Context {
	return context.WithValue(ctx, identityKey{}, identity)
}

// From returns the identity of a request's context.
func From(ctx context.Context) Identity {
	identity, _ := ctx.Value(identityKey{}).(Identity)
	return identity
}

// Issue stores a new token and returns its secret, of which only a hash is kept.
func Issue(ctx context.Context, db *store.Store, token *store.Token) (string, error) {
	secret := tokenPrefix + rand.Text()
	return secret, db.AddToken(ctx, token, digest(secret))
}

// digest needs no salt or stretching, since a secret holds 128 random bits or more.
func digest(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Gate identifies requests, and signs browsers in and out.
type Gate struct {
	Store      *store.Store
	Site       guard.Site
	PublicRead bool
	// LinkKey, if set, is the secret of the sign-in link. Where a request comes from proves
	// nothing, since a proxy or another user's program can connect from this machine too.
	LinkKey string
	// OIDC is nil where people sign in with tokens alone.
	OIDC *OIDC
}

// Identify finds who sent a request. A token that does not work is an error; a stale session is not.
func (g *Gate) Identify(r *http.Request) (Identity, error) {
	identity, err := g.credentials(r)
	identity.ReadsAll = g.PublicRead
	return identity, err
}

func (g *Gate) credentials(r *http.Request) (Identity, error) {
	// Other schemes are left alone: a proxy in front may ask for a password of its own.
	if scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		token, err := g.token(r.Context(), secret)
		return identityOf(token), err
	}
	cookie, err := r.Cookie(g.sessionCookie())
	if err != nil {
		return Identity{}, nil
	}
	session, found, err := g.Store.Session(r.Context(), digest(cookie.Value))
	switch {
	case err != nil || !found:
		return Identity{}, err
	case session.Token != nil:
		return identityOf(*session.Token), nil
	case session.Rule == g.linkRule():
		return Identity{Name: session.Person, Scope: store.ScopeAdmin}, nil
	case g.OIDC != nil && g.OIDC.scopeOf(session.Rule) != "":
		return Identity{Name: session.Person, Scope: g.OIDC.scopeOf(session.Rule)}, nil
	}
	return Identity{}, nil
}

func (g *Gate) token(ctx context.Context, secret string) (store.Token, error) {
	token, found, err := g.Store.LiveToken(ctx, digest(strings.TrimSpace(secret)))
	if err == nil && !found {
		err = ErrBadToken
	}
	return token, err
}

func identityOf(token store.Token) Identity {
	return Identity{Name: token.Name, Project: token.Project, Scope: token.Scope}
}

// SignIn starts a session that lasts no longer than its token works.
func (g *Gate) SignIn(w http.ResponseWriter, r *http.Request, secret string) error {
	token, err := g.token(r.Context(), secret)
	if err != nil {
		return err
	}
	return g.startSession(w, r, store.Session{Token: &token})
}

func (g *Gate) startSession(w http.ResponseWriter, r *http.Request, session store.Session) error {
	secret := rand.Text()
	if err := g.Store.AddSession(r.Context(), digest(secret), session, time.Now().Add(sessionLife)); err != nil {
		return err
	}
	g.setCookie(w, r, g.sessionCookie(), secret, sessionLife)
	return nil
}

// SignOut ends the request's session, if it has one.
func (g *Gate) SignOut(w http.ResponseWriter, r *http.Request) error {
	cookie, err := r.Cookie(g.sessionCookie())
	if err != nil {
		return nil
	}
	g.clearCookie(w, r, g.sessionCookie())
	return g.Store.EndSession(r.Context(), digest(cookie.Value))
}

// sessionCookie has the port in its name, since browsers share cookies among the servers of one machine.
func (g *Gate) sessionCookie() string { return "stepwatch_session" + g.Site.URL.Port() }

func (g *Gate) setCookie(w http.ResponseWriter, r *http.Request, name, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: g.Site.Secure(r),
	})
}

func (g *Gate) clearCookie(w http.ResponseWriter, r *http.Request, name string) {
	g.setCookie(w, r, name, "", -time.Second)
}
