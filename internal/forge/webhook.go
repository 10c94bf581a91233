package forge

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// ErrUnverified says that a delivery does not prove that it comes from the forge.
var ErrUnverified = errors.New("the webhook's signature does not match the secret")

// ParseWebhook verifies a delivery and returns the new comment in it. That is nil for any other
// event, for an edit, and for another repository, as an organisation's hook may send.
//
// A forge may resend a delivery under a new ID, so the comment's own ID is what tells repeats apart.
func ParseWebhook(options Options, header http.Header, body []byte) (*Comment, error) {
	if options.WebhookSecret == "" || !verified(options, header, body) {
		return nil, ErrUnverified
	}
	kind := cmp.Or(header.Get("X-Forgejo-Event"), header.Get("X-Gitea-Event"), header.Get("X-GitHub-Event"))
	parse := parseIssueComment
	if options.Kind == GitLab {
		parse = parseNote
	} else if kind != "issue_comment" {
		return nil, nil
	}
	comment, repository, err := parse(body)
	if err != nil {
		return nil, fmt.Errorf("the webhook's content type must be application/json: %w", err)
	}
	if comment == nil || comment.ID == 0 || !strings.EqualFold(repository, options.Repository) {
		return nil, nil
	}
	return comment, nil
}

func sign(key []byte, prefix string, body []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(prefix))
	mac.Write(body)
	return mac.Sum(nil)
}

func equal(a, b string) bool { return hmac.Equal([]byte(a), []byte(b)) }

func verified(options Options, header http.Header, body []byte) bool {
	secret := options.WebhookSecret
	switch {
	case options.Kind == GitHub:
		return equal(header.Get("X-Hub-Signature-256"), "sha256="+hex.EncodeToString(sign([]byte(secret), "", body)))
	case options.Kind == Gitea:
		signature := cmp.Or(header.Get("X-Forgejo-Signature"), header.Get("X-Gitea-Signature"))
		return equal(signature, hex.EncodeToString(sign([]byte(secret), "", body)))
	case strings.HasPrefix(secret, "whsec_") && header.Get("Webhook-Signature") != "":
		return signedByGitLab(strings.TrimPrefix(secret, "whsec_"), header, body)
	}
	return equal(header.Get("X-Gitlab-Token"), secret)
}

func signedByGitLab(encodedKey string, header http.Header, body []byte) bool {
	key, err := base64.StdEncoding.DecodeString(encodedKey)
	stamp := header.Get("Webhook-Timestamp")
	sent, _ := strconv.ParseInt(stamp, 10, 64)
	if err != nil || len(key) == 0 || time.Since(time.Unix(sent, 0)).Abs() > 5*time.Minute {
		return false
	}
	want := "v1," + base64.StdEncoding.EncodeToString(sign(key, header.Get("Webhook-Id")+"."+stamp+".", body))
	for signature := range strings.FieldsSeq(header.Get("Webhook-Signature")) {
		if equal(signature, want) {
			return true
		}
	}
	return false
}

// parseIssueComment reads the event that GitHub and Gitea share.
func parseIssueComment(body []byte) (*Comment, string, error) {
	var event struct {
		Action string
		Issue  struct {
			Number int
			Pull   *struct{} `json:"pull_request"`
		}
		Comment struct {
			ID      int64
			Body    string
			User    User
			URL     string    `json:"html_url"`
			Created time.Time `json:"created_at"`
		}
		Repository struct {
			Name string `json:"full_name"`
		}
	}
	if err := json.Unmarshal(body, &event); err != nil || event.Action != "created" {
		return nil, "", err
	}
	from, thread := event.Comment, Thread{Number: event.Issue.Number, Pull: event.Issue.Pull != nil}
	return &Comment{
		ID: from.ID, Thread: thread, Author: from.User, Body: from.Body, URL: from.URL, Created: from.Created,
	}, event.Repository.Name, nil
}

func parseNote(body []byte) (*Comment, string, error) {
	var kind struct {
		Name string `json:"object_kind"`
	}
	if err := json.Unmarshal(body, &kind); err != nil || kind.Name != "note" {
		return nil, "", err
	}
	var event struct {
		User struct {
			ID       int64
			Username string
		}
		Project struct {
			Path string `json:"path_with_namespace"`
		}
		Note struct {
			ID                int64
			Note, URL, Action string
			System, Internal  bool
			AuthorID          int64  `json:"author_id"`
			On                string `json:"noteable_type"`
			Created           string `json:"created_at"`
		} `json:"object_attributes"`
		Issue        struct{ IID int }
		MergeRequest struct{ IID int } `json:"merge_request"`
	}
	if err := json.Unmarshal(body, &event); err != nil {
		return nil, "", err
	}
	note, thread := event.Note, Thread{Number: event.Issue.IID}
	if note.On == "MergeRequest" {
		thread = Thread{Number: event.MergeRequest.IID, Pull: true}
	}
	// Versions before 16.11 name no action, and send no edits.
	if thread.Number == 0 || note.System || note.Internal ||
		cmp.Or(note.Action, "create") != "create" || note.AuthorID != event.User.ID {
		return nil, "", nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02 15:04:05 -0700", "2006-01-02 15:04:05 MST"} {
		if created, err := time.Parse(layout, note.Created); err == nil {
			author := User{ID: event.User.ID, Login: event.User.Username}
			return &Comment{
				ID: note.ID, Thread: thread, Author: author, Body: note.Note, URL: note.URL, Created: created,
			}, event.Project.Path, nil
		}
	}
	// Polling will find the note, with a time that can be read.
	return nil, "", nil
}
