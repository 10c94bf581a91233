package job

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"stepwatch/internal/measure/folder"
)

// A project keeps the layers that were used last, within both limits.
const (
	maxLayers     = 8
	maxLayerBytes = 16 << 30
)

// sizeFile lies in a layer, out of its code's reach. It is missing while a job uses the layer, or after a crash.
const sizeFile = "bytes"

// layer is the folder with the builds and caches of one request's untrusted jobs. No other request reads it.
type layer string

// openLayer gives all jobs of a pull request one layer, so that its next push builds quickly.
// A snippet, or commits of no pull request, share one only with the same code.
func openLayer(projectDir string, spec *Spec) (layer, error) {
	request := []any{spec.Source.URL, spec.PullRequest, spec.Files}
	if spec.PullRequest == 0 {
		request = append(request, spec.commits(), spec.Args)
	}
	encoded, err := json.Marshal(request)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(projectDir, "requests", folderName(string(encoded)))
	if os.Remove(filepath.Join(dir, sizeFile)) != nil {
		err = folder.Remove(dir)
	}
	return layer(dir), err
}

func (l layer) home() string { return filepath.Join(string(l), "home") }

// keep marks the layer for the request's next job.
func (l layer) keep() {
	size := strconv.FormatInt(folder.Size(string(l)), 10)
	_ = os.WriteFile(filepath.Join(string(l), sizeFile), []byte(size), 0o600) // without it, the layer is removed
}

// prune removes the project's layers that were not kept, and those past the limits.
func (l layer) prune() {
	type stored struct {
		dir   string
		bytes int64
		used  time.Time
	}
	var kept []stored
	entries, _ := os.ReadDir(filepath.Dir(string(l)))
	for _, entry := range entries {
		dir := filepath.Join(filepath.Dir(string(l)), entry.Name())
		content, _ := os.ReadFile(filepath.Join(dir, sizeFile))
		bytes, _ := strconv.ParseInt(string(content), 10, 64)
		if info, err := os.Stat(filepath.Join(dir, sizeFile)); err == nil {
			kept = append(kept, stored{dir, bytes, info.ModTime()})
		} else {
			_ = folder.Remove(dir) // the next job tries again
		}
	}
	slices.SortFunc(kept, func(a, b stored) int { return b.used.Compare(a.used) })
	var bytes int64
	for rank, one := range kept {
		bytes += one.bytes
		if rank >= maxLayers || bytes > maxLayerBytes {
			_ = os.Remove(filepath.Join(one.dir, sizeFile))
			_ = folder.Remove(one.dir)
		}
	}
}
