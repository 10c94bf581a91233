package pages

import (
	"mime"
	"net/http"
	"path"
	"strings"

	"stepwatch/internal/lab/job"
)

// artifactPolicy gives an artifact an origin of its own. A flame graph's script
// runs, but has no cookie or storage, and cannot make a request or send a form.
const artifactPolicy = "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; " +
	"img-src data:; form-action 'none'; base-uri 'none'; frame-ancestors 'none'"

func (v *visit) artifact() error {
	found, err := v.openJob()
	if err != nil {
		return err
	}
	artifact, err := v.Source.Queue.Artifact(v.ctx, found.ID, v.r.PathValue("name"))
	if err == nil {
		serveArtifact(v.w, artifact)
	}
	return err
}

func (v *visit) jobLog() error {
	found, err := v.openJob()
	if err != nil {
		return err
	}
	log, err := v.Source.Queue.Log(v.ctx, found.ID, 0)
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
