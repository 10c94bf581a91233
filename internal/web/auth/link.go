package auth

import (
	"errors"
	"net/http"
	"net/url"

	"stepwatch/internal/store"
)

const (
	// LinkPath is where a sign-in link leads. Its key is in the query, which no log of ours holds.
	LinkPath = "/signin/link"
	// linkUser is who signed in with the link, in the logs of alerts.
	linkUser = "local user"
)

// ErrBadLink says that a sign-in link is not this server's.
var ErrBadLink = errors.New("this link has expired; the server prints a new one each time it starts")

// Link signs a browser in as an admin of every project. It is empty without a LinkKey.
func (g *Gate) Link() string {
	if g.LinkKey == "" {
		return ""
	}
	link := g.Site.URL.JoinPath(LinkPath)
	link.RawQuery = url.Values{"key": {g.LinkKey}}.Encode()
	return link.String()
}

// FollowLink starts a session that lasts no longer than this process.
func (g *Gate) FollowLink(w http.ResponseWriter, r *http.Request) error {
	if !same(g.LinkKey, r.FormValue("key")) {
		return ErrBadLink
	}
	return g.startSession(w, r, store.Session{Person: linkUser, Rule: g.linkRule()})
}

func (g *Gate) linkRule() string { return "link:" + digest(g.LinkKey) }
