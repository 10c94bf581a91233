package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// TokenScope is how much a token allows. Each includes those before it.
type TokenScope string

// The scopes. Write adds runs; admin also triages alerts, and starts and cancels jobs.
const (
	ScopeRead  TokenScope = "read"
	ScopeWrite TokenScope = "write"
	ScopeAdmin TokenScope = "admin"
)

var scopes = []TokenScope{ScopeRead, ScopeWrite, ScopeAdmin}

// Covers reports whether the scope includes another.
func (s TokenScope) Covers(other TokenScope) bool {
	needed := slices.Index(scopes, other)
	return needed >= 0 && slices.Index(scopes, s) >= needed
}

// Token is what is kept of a secret that opens the server.
type Token struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Project is empty for a token of every project.
	Project string     `json:"project"`
	Scope   TokenScope `json:"scope"`
	Created time.Time  `json:"created"`
	Expires time.Time  `json:"expires,omitzero"`
	Revoked time.Time  `json:"revoked,omitzero"`

	hash string
}

const (
	tokenColumns  = "id, hash, name, project, scope, created, expires, revoked"
	tokenIDLength = 10
)

func scanToken(row Scanner, t *Token) error {
	return row.Scan(&t.ID, &t.hash, &t.Name, &t.Project, &t.Scope, (*Time)(&t.Created), (*Time)(&t.Expires), (*Time)(&t.Revoked))
}

// AddToken stores a token under the hash of its secret, and fills in its ID and time.
func (s *Store) AddToken(ctx context.Context, token *Token, hash string) error {
	if !token.Scope.Covers(ScopeRead) {
		return fmt.Errorf("%w: %q is not a scope", ErrInvalid, token.Scope)
	}
	if err := errors.Join(checkName("a token's name", token.Name), checkName("a project's name", token.Project)); err != nil {
		return err
	}
	token.ID, token.hash, token.Created = hash[:tokenIDLength], hash, time.Now().UTC()
	_, err := s.Exec(ctx, "INSERT INTO tokens ("+tokenColumns+") VALUES (?, ?, ?, ?, ?, ?, ?, NULL)",
		token.ID, hash, token.Name, token.Project, string(token.Scope), Time(token.Created), Time(token.Expires))
	return err
}

// Tokens lists all tokens, also those that work no more, oldest first.
func (s *Store) Tokens(ctx context.Context) ([]Token, error) {
	return All(ctx, s, scanToken, "SELECT "+tokenColumns+" FROM tokens ORDER BY created, id")
}

// LiveToken finds a token that is neither revoked nor expired.
func (s *Store) LiveToken(ctx context.Context, hash string) (token Token, found bool, err error) {
	live, err := All(ctx, s, scanToken, "SELECT "+tokenColumns+" FROM tokens WHERE hash = ? AND revoked IS NULL AND (expires IS NULL OR expires > ?)",
		hash, Time(time.Now()))
	if err != nil || len(live) == 0 {
		return Token{}, false, err
	}
	return live[0], true, nil
}

// RevokeToken ends a token, and with it the sessions that rest on it.
func (s *Store) RevokeToken(ctx context.Context, id string) error {
	found, err := s.Exec(ctx, "UPDATE tokens SET revoked = coalesce(revoked, ?) WHERE id = ?", Time(time.Now()), Text(id))
	if err == nil && found == 0 {
		return fmt.Errorf("token %q is %w", id, ErrNotFound)
	}
	return err
}

// Session is a signed-in browser. It has either a token, or a person and the rule that admitted them.
type Session struct {
	Token        *Token
	Person, Rule string
}

// AddSession stores a session under the hash of its cookie, and drops those that have expired.
func (s *Store) AddSession(ctx context.Context, hash string, session Session, expires time.Time) error {
	tokenHash := ""
	if session.Token != nil {
		tokenHash = session.Token.hash
	}
	if _, err := s.Exec(ctx, "DELETE FROM sessions WHERE expires <= ?", Time(time.Now())); err != nil {
		return err
	}
	_, err := s.Exec(ctx, "INSERT INTO sessions (hash, token_hash, person, rule, expires) VALUES (?, ?, ?, ?, ?)",
		hash, tokenHash, Text(session.Person), Text(session.Rule), Time(expires))
	return err
}

// Session finds a session that has not expired, and whose token, if it has one, still works.
func (s *Store) Session(ctx context.Context, hash string) (session Session, found bool, err error) {
	var tokenHash string
	err = s.QueryRow(ctx, "SELECT token_hash, person, rule FROM sessions WHERE hash = ? AND expires > ?", hash, Time(time.Now())).
		Scan(&tokenHash, &session.Person, &session.Rule)
	switch {
	case errors.Is(err, ErrNotFound):
		return Session{}, false, nil
	case err != nil || tokenHash == "":
		return session, err == nil, err
	}
	token, found, err := s.LiveToken(ctx, tokenHash)
	return Session{Token: &token}, found, err
}

// EndSession forgets a session.
func (s *Store) EndSession(ctx context.Context, hash string) error {
	_, err := s.Exec(ctx, "DELETE FROM sessions WHERE hash = ?", hash)
	return err
}
