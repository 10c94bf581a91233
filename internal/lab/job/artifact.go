package job

import (
	"archive/zip"
	"io"
	"path"
	"time"
)

// Names of artifacts that reports link to.
const (
	// ZipName is all of a job's artifacts in one file.
	ZipName = "artifacts.zip"
	LogName = "log.txt"
	// ResultName is the Outcome as JSON, and ReportName as a page.
	ResultName = "result.json"
	ReportName = "report.html"
	// BaseBuildName and HeadBuildName hold the built sides. They are left out if they are too large.
	BaseBuildName = "base-build.zip"
	HeadBuildName = "head-build.zip"
	// EventsName lists what the profiler can sample on the worker.
	EventsName = "events.txt"
)

// Artifact is a file that a job produced.
type Artifact struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
	Data []byte `json:"-"`
}

// NewArtifact names some data.
func NewArtifact(name string, data []byte) Artifact {
	return Artifact{Name: name, Size: int64(len(data)), Data: data}
}

// MediaType follows from the name alone.
func (a Artifact) MediaType() string {
	switch path.Ext(a.Name) {
	case ".html":
		return "text/html; charset=utf-8"
	case ".txt":
		return "text/plain; charset=utf-8"
	case ".json":
		return "application/json"
	case ".zip":
		return "application/zip"
	}
	return "application/octet-stream"
}

// Zip writes artifacts as one archive.
func Zip(w io.Writer, artifacts []Artifact) error {
	archive := zip.NewWriter(w)
	for _, artifact := range artifacts {
		header := &zip.FileHeader{Name: path.Base(artifact.Name), Method: zip.Deflate, Modified: time.Now()}
		if path.Ext(artifact.Name) == ".zip" {
			header.Method = zip.Store
		}
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := entry.Write(artifact.Data); err != nil {
			return err
		}
	}
	return archive.Close()
}
