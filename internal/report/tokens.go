package report

import (
	"cmp"
	"time"

	"stepwatch/internal/document"
	"stepwatch/internal/store"
	"stepwatch/internal/text"
)

// Tokens lists a server's tokens, with whether each still works.
func Tokens(tokens []store.Token, now time.Time) *document.Document {
	table := document.NewTable("ID", "Name", "Project", "Scope", "Created", "State")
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
		table.Add(document.Code(token.ID), document.Code(token.Name), document.Code(cmp.Or(token.Project, "(all)")),
			document.Plain(string(token.Scope)), document.Plain(token.Created.Format(time.DateOnly)),
			document.Plain(state))
	}
	doc := &document.Document{Title: text.Counted(len(tokens), "token")}
	if len(tokens) > 0 {
		doc.Add(table.Pruned())
	}
	return doc
}
