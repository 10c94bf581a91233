package pages

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"stepwatch/internal/web/auth"
	"stepwatch/internal/web/source"
)

type signInPage struct {
	Next, Problem, Provider string
	HasLink                 bool
}

func (v *visit) showSignIn(next, problem string) error {
	body := signInPage{Next: ownAddress(next), Problem: problem, HasLink: v.Gate.Link() != ""}
	if v.Gate.OIDC != nil {
		body.Provider = Address("/signin/oidc", "next", body.Next)
	}
	return v.show("signin", "Sign in", body)
}

func (v *visit) refuseSignIn(next string, err error) error {
	v.Logger.Warn("a sign-in failed", "client", v.r.RemoteAddr, "error", err)
	v.status = http.StatusUnauthorized
	return v.showSignIn(next, sentence(err.Error()))
}

func (v *visit) signInForm() error { return v.showSignIn(v.query.Get("next"), "") }

func (v *visit) signIn() error {
	next := v.r.PostFormValue("next")
	switch err := v.Gate.SignIn(v.w, v.r, v.r.PostFormValue("token")); {
	case errors.Is(err, auth.ErrBadToken):
		return v.refuseSignIn(next, err)
	case err != nil:
		return err
	}
	return v.redirect(ownAddress(next))
}

func (v *visit) followLink() error {
	switch err := v.Gate.FollowLink(v.w, v.r); {
	case errors.Is(err, auth.ErrBadLink):
		return v.refuseSignIn("/", err)
	case err != nil:
		return err
	}
	return v.redirect("/")
}

func (v *visit) signOut() error {
	if err := v.Gate.SignOut(v.w, v.r); err != nil {
		return err
	}
	return v.redirect("/")
}

func (v *visit) beginOIDC() error {
	if v.Gate.OIDC == nil {
		return source.Missing("this page")
	}
	next := ownAddress(v.query.Get("next"))
	provider, err := v.Gate.BeginOIDC(v.w, v.r, next)
	if err != nil {
		return v.refuseSignIn(next, err)
	}
	return v.redirect(provider)
}

func (v *visit) finishOIDC() error {
	if v.Gate.OIDC == nil {
		return source.Missing("this page")
	}
	next, err := v.Gate.FinishOIDC(v.w, v.r)
	if err != nil {
		return v.refuseSignIn("/", err)
	}
	return v.redirect(ownAddress(next))
}

// ownAddress keeps a sign-in from leading to another site. Browsers read a backslash as a slash.
func ownAddress(address string) string {
	if _, err := url.Parse(address); err != nil || !strings.HasPrefix(address, "/") || strings.HasPrefix(address, "//") || strings.Contains(address, `\`) {
		return "/"
	}
	return address
}
