package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"stepwatch/internal/store"
)

const (
	// CallbackPath is where the provider sends the browser back to.
	CallbackPath    = "/signin/oidc/callback"
	attemptCookie   = "stepwatch_signin"
	attemptLife     = 10 * time.Minute
	providerTimeout = 15 * time.Second
	groupRule       = "group:"
)

// OIDC describes an OpenID Connect provider, and who of its users may do what.
type OIDC struct {
	Issuer, ClientID, ClientSecret string
	// Readers and Admins hold rules: "ada@example.org", "@example.org", "group:NAME", or "*" for all.
	Readers, Admins []string

	// provider is discovered on first use, so that the server starts while it is down.
	provider atomic.Pointer[oidc.Provider]
}

// Check finds mistakes in the description.
func (o *OIDC) Check() error {
	if o.Issuer == "" || o.ClientID == "" {
		return errors.New("OIDC needs an issuer and a client id")
	}
	rules := slices.Concat(o.Readers, o.Admins)
	if len(rules) == 0 {
		return errors.New("OIDC needs to know who may sign in: name readers or admins")
	}
	for _, rule := range rules {
		if rule != "*" && !strings.Contains(rule, "@") && !strings.HasPrefix(rule, groupRule) {
			return fmt.Errorf("%q is none of an e-mail address, @DOMAIN, group:NAME and *", rule)
		}
	}
	return nil
}

// scopeOf is asked at each request, so that removing a rule ends what it granted.
func (o *OIDC) scopeOf(rule string) store.TokenScope {
	switch {
	case slices.Contains(o.Admins, rule):
		return store.ScopeAdmin
	case slices.Contains(o.Readers, rule):
		return store.ScopeRead
	}
	return ""
}

type claims struct {
	Subject  string   `json:"sub"`
	Email    string   `json:"email"`
	Verified bool     `json:"email_verified"`
	Groups   []string `json:"groups"`
}

// meets trusts an address only if the provider has verified it: many let users type their own.
func (c claims) meets(rule string) bool {
	if group, ok := strings.CutPrefix(rule, groupRule); ok {
		return slices.Contains(c.Groups, group)
	}
	domain := c.Email[max(0, strings.LastIndex(c.Email, "@")):]
	return rule == "*" || c.Verified && (strings.EqualFold(rule, c.Email) || strings.EqualFold(rule, domain))
}

func providerContext(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, &http.Client{Timeout: providerTimeout})
}

func (g *Gate) oauth(ctx context.Context) (*oauth2.Config, error) {
	provider := g.OIDC.provider.Load()
	if provider == nil {
		var err error
		if provider, err = oidc.NewProvider(providerContext(ctx), g.OIDC.Issuer); err != nil {
			return nil, fmt.Errorf("the sign-in provider cannot be reached: %w", err)
		}
		g.OIDC.provider.Store(provider)
	}
	// Some providers refuse a scope that they do not know, and "groups" is not standard.
	var offered struct {
		Scopes []string `json:"scopes_supported"`
	}
	scopes := []string{oidc.ScopeOpenID, "email"}
	if provider.Claims(&offered) == nil && slices.Contains(offered.Scopes, "groups") {
		scopes = append(scopes, "groups")
	}
	return &oauth2.Config{
		ClientID: g.OIDC.ClientID, ClientSecret: g.OIDC.ClientSecret, Scopes: scopes,
		Endpoint: provider.Endpoint(), RedirectURL: g.Site.URL.JoinPath(CallbackPath).String(),
	}, nil
}

// BeginOIDC returns the provider's address to send the browser to. FinishOIDC gives next back.
func (g *Gate) BeginOIDC(w http.ResponseWriter, r *http.Request, next string) (string, error) {
	config, err := g.oauth(r.Context())
	if err != nil {
		return "", err
	}
	state, nonce, verifier := rand.Text(), rand.Text(), oauth2.GenerateVerifier()
	attempt := url.Values{"state": {state}, "nonce": {nonce}, "verifier": {verifier}, "next": {next}}
	g.setCookie(w, r, attemptCookie, attempt.Encode(), attemptLife)
	return config.AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier)), nil
}

// FinishOIDC starts a session for a browser that the provider has sent back.
func (g *Gate) FinishOIDC(w http.ResponseWriter, r *http.Request) (next string, err error) {
	var attempt url.Values
	if cookie, err := r.Cookie(attemptCookie); err == nil {
		attempt, _ = url.ParseQuery(cookie.Value) // a damaged cookie fails the check of the state
	}
	g.clearCookie(w, r, attemptCookie)
	if !same(attempt.Get("state"), r.FormValue("state")) {
		return "", errors.New("this sign-in has expired, or did not begin in this browser")
	}
	if refusal := r.FormValue("error"); refusal != "" {
		return "", fmt.Errorf("the provider refused: %s", cmp.Or(r.FormValue("error_description"), refusal))
	}
	person, err := g.redeem(r.Context(), r.FormValue("code"), attempt)
	if err != nil {
		return "", err
	}
	name := person.Subject
	if person.Verified {
		name = cmp.Or(person.Email, name)
	}
	rules := slices.Concat(g.OIDC.Admins, g.OIDC.Readers)
	met := slices.IndexFunc(rules, person.meets)
	if met < 0 {
		return "", fmt.Errorf("%s is not among the readers or admins of this server", name)
	}
	return attempt.Get("next"), g.startSession(w, r, store.Session{Person: name, Rule: rules[met]})
}

func (g *Gate) redeem(ctx context.Context, code string, attempt url.Values) (*claims, error) {
	config, err := g.oauth(ctx)
	if err != nil {
		return nil, err
	}
	ctx = providerContext(ctx)
	granted, err := config.Exchange(ctx, code, oauth2.VerifierOption(attempt.Get("verifier")))
	if err != nil {
		return nil, fmt.Errorf("the provider did not accept the sign-in: %w", err)
	}
	signed, _ := granted.Extra("id_token").(string)
	token, err := g.OIDC.provider.Load().Verifier(&oidc.Config{ClientID: g.OIDC.ClientID}).Verify(ctx, signed)
	if err != nil {
		return nil, fmt.Errorf("the provider's answer is not valid: %w", err)
	}
	if !same(attempt.Get("nonce"), token.Nonce) {
		return nil, errors.New("the provider's answer belongs to another sign-in")
	}
	return g.OIDC.claimsOf(ctx, token, granted)
}

// claimsOf asks the provider for what the rules need and the ID token lacks. The standard
// puts the address and the groups there, and only some providers put them in the token too.
func (o *OIDC) claimsOf(ctx context.Context, token *oidc.IDToken, granted *oauth2.Token) (*claims, error) {
	var person, more claims
	if err := token.Claims(&person); err != nil {
		return nil, fmt.Errorf("the provider's claims cannot be read: %w", err)
	}
	needsGroups := slices.ContainsFunc(slices.Concat(o.Admins, o.Readers), func(rule string) bool {
		return strings.HasPrefix(rule, groupRule)
	})
	provider := o.provider.Load()
	if person.Email != "" && (person.Groups != nil || !needsGroups) || provider.UserInfoEndpoint() == "" {
		return &person, nil
	}
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(granted))
	if err == nil {
		err = info.Claims(&more)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("the provider does not say who signed in: %w", err)
	case more.Subject != person.Subject:
		return nil, errors.New("the provider's answers are about different people")
	case person.Email == "":
		person.Email, person.Verified = more.Email, more.Verified
	}
	person.Groups = append(person.Groups, more.Groups...)
	return &person, nil
}

func same(expected, got string) bool {
	return expected != "" && subtle.ConstantTimeCompare([]byte(expected), []byte(got)) == 1
}
