package measure

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"stepwatch/internal/measure/folder"
)

// The cache keeps the builds that were used last, within all three limits.
const (
	maxCachedBuilds = 32
	maxCachedBytes  = 8 << 30
	maxCachedAge    = 14 * 24 * time.Hour
)

const (
	recordFile = "build.json"
	lockSuffix = ".lock"
	// maxCopies is how many experiments can use the same build at once, each its own copy.
	maxCopies = 100
)

// DefaultCacheDir is $STEPWATCH_CACHE, or else a folder in the user's cache.
func DefaultCacheDir() (string, error) {
	if dir := os.Getenv("STEPWATCH_CACHE"); dir != "" {
		return dir, nil
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no folder for builds (%w): set STEPWATCH_CACHE", err)
	}
	return filepath.Join(dir, "stepwatch"), nil
}

// cache is a folder of entries, whose names all have one length so that no side has longer paths.
type cache struct{ dir string }

// entry is a locked place for one worktree. The lock ends with the process, so even a crash leaves nothing in use.
type entry struct {
	cache    cache
	key, dir string
	lock     *flock.Flock
	// record is nil until a build has finished.
	record     *buildRecord
	disposable bool
}

// buildRecord lies beside the worktree, out of its code's reach.
type buildRecord struct {
	Recipe    string   `json:"recipe"`
	Toolchain string   `json:"toolchain"`
	Objects   []string `json:"objects"`
	Bytes     int64    `json:"bytes"`
}

func digest(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:12])
}

func openCache(dir string) (c cache, err error) {
	if dir == "" {
		if dir, err = DefaultCacheDir(); err != nil {
			return c, err
		}
	}
	if c.dir, err = filepath.Abs(filepath.Join(dir, "builds")); err != nil {
		return c, err
	}
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return c, fmt.Errorf("making the folder for builds, which STEPWATCH_CACHE can move: %w", err)
	}
	c.dir, err = filepath.EvalSymlinks(c.dir)
	return c, err
}

// claim returns an entry with a finished build of the key, or else an empty one.
func (c cache) claim(key string) (*entry, error) {
	for number := range maxCopies {
		e, err := c.lock(fmt.Sprintf("%s-%02d", key, number))
		if err != nil {
			return nil, err
		}
		if e == nil {
			continue
		}
		if e.key = key; e.record != nil {
			err = os.Chtimes(filepath.Join(e.dir, recordFile), time.Now(), time.Now())
		} else {
			err = e.clear()
		}
		if err != nil {
			return nil, errors.Join(err, e.lock.Close())
		}
		return e, nil
	}
	return nil, fmt.Errorf("%d copies of one build are in use in %s", maxCopies, c.dir)
}

// lock returns nil for an entry that is in use.
func (c cache) lock(name string) (*entry, error) {
	e := &entry{cache: c, dir: filepath.Join(c.dir, name)}
	e.lock = flock.New(e.dir + lockSuffix)
	locked, err := e.lock.TryLock()
	// The last holder may have removed the file between our opening and locking it.
	held, _ := e.lock.Stat()
	named, _ := os.Stat(e.lock.Path())
	if !locked || !os.SameFile(held, named) {
		return nil, errors.Join(err, e.lock.Close())
	}
	if _, err := os.Stat(e.tree()); err == nil {
		e.record, _ = readRecord(e.dir)
	}
	return e, nil
}

func readRecord(dir string) (*buildRecord, time.Time) {
	var record buildRecord
	path := filepath.Join(dir, recordFile)
	data, _ := os.ReadFile(path)
	info, err := os.Stat(path)
	if err != nil || json.Unmarshal(data, &record) != nil {
		return nil, time.Time{}
	}
	return &record, info.ModTime()
}

func (e *entry) tree() string { return filepath.Join(e.dir, "tree") }

func (e *entry) clear() error {
	return cmp.Or(e.remove(), os.Mkdir(e.dir, 0o700))
}

// remove takes the record first, so that a half-removed build is never used.
func (e *entry) remove() error {
	e.record = nil
	_ = os.Remove(filepath.Join(e.dir, recordFile))
	return folder.Remove(e.dir)
}

// keep marks the build as finished.
func (e *entry) keep(record buildRecord) error {
	if e.disposable {
		return nil
	}
	record.Bytes = folder.Size(e.tree())
	data, err := json.Marshal(record)
	if err == nil {
		err = os.WriteFile(filepath.Join(e.dir, recordFile), data, 0o600)
	}
	if err == nil {
		e.record = &record
	}
	return err
}

func (e *entry) release() error {
	err := e.unlock()
	e.cache.prune()
	return err
}

// unlock removes an entry without a finished build.
func (e *entry) unlock() (err error) {
	if e.record == nil {
		err = e.remove()
		if os.Remove(e.lock.Path()) != nil {
			defer func() { _ = os.Remove(e.lock.Path()) }() // Windows removes only closed files
		}
	}
	return errors.Join(err, e.lock.Close())
}

// prune removes the builds past the limits, and what a killed process left unfinished.
func (c cache) prune() {
	type build struct {
		name   string
		record *buildRecord
		used   time.Time
	}
	var builds []build
	files, _ := os.ReadDir(c.dir)
	for _, file := range files {
		if name, ok := strings.CutSuffix(file.Name(), lockSuffix); ok {
			record, used := readRecord(filepath.Join(c.dir, name))
			builds = append(builds, build{name, record, used})
		}
	}
	slices.SortFunc(builds, func(a, b build) int { return b.used.Compare(a.used) })
	var bytes int64
	for rank, b := range builds {
		if b.record != nil {
			bytes += b.record.Bytes
			// The two sides of the last comparison stay, however large.
			if rank < 2 || rank < maxCachedBuilds && bytes <= maxCachedBytes && time.Since(b.used) <= maxCachedAge {
				continue
			}
		}
		if e, _ := c.lock(b.name); e != nil {
			if b.record != nil { // else it may have been finished meanwhile
				e.record = nil
			}
			_ = e.unlock() // the next prune tries again
		}
	}
}
