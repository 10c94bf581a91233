package pages

import (
	"errors"
	"fmt"
	"mime"
	"net/http"
	"path"
	"strings"
	"time"

	"stepwatch/internal/lab/job"
	"stepwatch/internal/lab/queue"
)

// artifactPolicy gives an artifact an origin of its own. A flame graph's script
// runs, but has no cookie or storage, and cannot make a request or send a form.
// The dashboard's own pages may frame it.
const artifactPolicy = "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; " +
	"img-src data:; form-action 'none'; base-uri 'none'; frame-ancestors 'self'"

func (v *visit) artifact() error {
	found, err := v.openJob()
	if err != nil {
		return err
	}
	artifact, err := v.Source.Queue.Artifact(v.ctx, found.ID, v.r.PathValue("name"))
	if errors.Is(err, queue.ErrNotFound) && v.expired(found) {
		return v.showExpiry(found)
	}
	if err == nil {
		serveArtifact(v.w, artifact)
	}
	return err
}

// expired reports whether a job's files and log have been dropped.
func (v *visit) expired(found *queue.Job) bool {
	kept, err := v.Source.Queue.Artifacts(v.ctx, found.ID)
	return err == nil && len(kept) == 0 && found.Ended() && time.Now().After(v.Source.Queue.Expiry(found))
}

func (v *visit) expiry(found *queue.Job) string {
	day := v.Source.Queue.Expiry(found).UTC().Format(time.DateOnly)
	return fmt.Sprintf("The log and files of job #%d expired on %s.", found.ID, day)
}

func (v *visit) showExpiry(found *queue.Job) error {
	v.status = http.StatusGone
	return v.show("problem", "Expired", v.expiry(found))
}

func (v *visit) jobLog() error {
	found, err := v.openJob()
	if err != nil {
		return err
	}
	log, err := v.Source.Queue.Log(v.ctx, found.ID, 0)
	if err == nil && len(log) == 0 && v.expired(found) {
		return v.showExpiry(found)
	}
	if err == nil {
		serveArtifact(v.w, job.NewArtifact(job.LogName, log))
	}
	return err
}

// serveArtifact never gives a type that a page could load as a script or a style sheet, and sniffing is off.
func serveArtifact(w http.ResponseWriter, artifact job.Artifact) {
	mediaType := artifact.MediaType()
	if !strings.HasPrefix(mediaType, "text/html") && !strings.HasPrefix(mediaType, "text/plain") && mediaType != "application/json" {
		mediaType = "application/octet-stream"
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": path.Base(artifact.Name)}))
	}
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Content-Security-Policy", artifactPolicy)
	w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
	_, _ = w.Write(artifact.Data) // the reader has left
}
