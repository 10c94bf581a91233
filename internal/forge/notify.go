package forge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// Notifier tells a chat's incoming webhook, in the form that Slack defined and
// Mattermost, Rocket.Chat and others accept. A nil Notifier tells nobody.
type Notifier struct {
	address string
	http    *http.Client
}

// NewNotifier returns nil where the secret NOTIFY_URL is not set.
func NewNotifier(secrets Secrets) (*Notifier, error) {
	address, err := secrets.read(notifySecret)
	if address == "" || err != nil {
		return nil, err
	}
	if parsed, err := url.Parse(address); err != nil || parsed.Host == "" {
		return nil, fmt.Errorf("%s is not a web address", secretName("", notifySecret))
	}
	return &Notifier{address: address, http: newClient(wallClock{}, 0)}, nil
}

// Notify sends one line of plain text and a link, which may be empty. A chat cannot
// be asked what it has received, so calling again after a failure may say it twice.
func (n *Notifier) Notify(ctx context.Context, message, link string) error {
	if n == nil {
		return nil
	}
	// The joiner keeps "@channel" in a benchmark's name from calling everyone.
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@"+wordJoiner)
	line := escape.Replace(oneLine(message, 2000))
	if link != "" {
		line += " <" + strings.NewReplacer("&", "&amp;", "<", "%3C", ">", "%3E", "|", "%7C").Replace(link) + ">"
	}
	body, err := json.Marshal(map[string]any{"text": line, "unfurl_links": false})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, n.address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := n.http.Do(request)
	if err != nil {
		// The outer error quotes the address, which is the secret.
		return fmt.Errorf("telling the chat webhook: %w", errors.Unwrap(err))
	}
	return response.Body.Close()
}
