package sandbox

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"stepwatch/internal/measure/folder"
)

const (
	scratchPrefix = "scratch-"
	lockSuffix    = ".lock"
)

// scratch is what one sandbox keeps on disk while it is open. Its lock ends with the process.
type scratch struct {
	dir  string
	lock *flock.Flock
	// Commands can write temp alone, as their /tmp.
	temp, sockets, overlays string
}

// newScratch also removes what killed processes have left in parent.
func newScratch(parent string) (*scratch, error) {
	entries, err := os.ReadDir(parent)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if matched, _ := filepath.Match(scratchPrefix+"*", entry.Name()); matched && entry.IsDir() {
			left := scratchAt(filepath.Join(parent, entry.Name()))
			if abandoned, _ := left.lock.TryLock(); abandoned {
				_ = left.remove() // the next sandbox tries again
			}
		}
	}
	s := scratchAt(filepath.Join(parent, scratchPrefix+rand.Text()))
	if err := s.lock.Lock(); err != nil {
		return nil, err
	}
	for _, dir := range []string{s.temp, s.sockets, s.overlays} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, errors.Join(err, s.remove())
		}
	}
	return s, nil
}

func scratchAt(dir string) *scratch {
	return &scratch{
		dir: dir, lock: flock.New(dir + lockSuffix),
		temp: filepath.Join(dir, "tmp"), sockets: filepath.Join(dir, "sockets"),
		overlays: filepath.Join(dir, "overlays"),
	}
}

func (s *scratch) remove() error {
	return errors.Join(folder.Remove(s.dir), os.Remove(s.lock.Path()), s.lock.Close())
}
