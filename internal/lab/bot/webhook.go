package bot

import (
	"errors"
	"io"
	"net/http"
	"time"

	"stepwatch/internal/forge"
)

// maxDelivery is far above any event with a comment. Larger ones are pushes, which are of no use here.
const maxDelivery = 4 << 20

// Webhooks receives deliveries for the bots of several projects, by the path value "project".
type Webhooks map[string]*Bot

// ServeHTTP answers as soon as a comment is stored. Events that it ignores get a
// success too, since GitLab disables a hook that keeps failing.
func (bots Webhooks) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b := bots[r.PathValue("project")]
	if b == nil {
		http.Error(w, "no such project is connected to a forge", http.StatusNotFound)
		return
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(30 * time.Second)) // not every writer has deadlines
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxDelivery))
	if tooLarge := (*http.MaxBytesError)(nil); errors.As(err, &tooLarge) {
		http.Error(w, "ignored: the event is larger than 4 MiB", http.StatusAccepted)
		return
	}
	var comment *forge.Comment
	if err == nil {
		comment, err = forge.ParseWebhook(b.project.Options, r.Header, body)
	}
	switch {
	case errors.Is(err, forge.ErrUnverified):
		http.Error(w, err.Error(), http.StatusUnauthorized)
		return
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	case comment != nil:
		err = b.receive(r.Context(), *comment)
	}
	if err != nil {
		b.warn(r.Context(), "storing a comment", err)
		http.Error(w, "the comment could not be stored", http.StatusServiceUnavailable)
		return
	}
	w.WriteHeader(http.StatusAccepted)
}
