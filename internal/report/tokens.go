package report

import (
	"cmp"
	"time"

	"stepwatch/internal/store"
)

// Tokens lists a server's tokens, with whether each still works.
func Tokens(tokens []store.Token, now time.Time) *Document {
	table := NewTable("ID", "Name", "Project", "Scope", "Created", "State")
	for _, token := range tokens {
		state := "live"
		switch {
		case !token.Revoked.IsZero():
			state = "revoked " + token.Revoked.Format(time.DateOnly)
		case token.Expires.After(now):
			state = "live until " + token.Expires.Format(time.DateOnly)
		case !token.Expires.IsZero():
			state = "expired " + token.Expires.Format(time.DateOnly)
		}
		table.Add(Code(token.ID), Code(token.Name), Code(cmp.Or(token.Project, "(all)")), Plain(string(token.Scope)), Plain(token.Created.Format(time.DateOnly)), Plain(state))
	}
	document := &Document{Title: Counted(len(tokens), "token")}
	if len(tokens) > 0 {
		document.Add(table.pruned())
	}
	return document
}
