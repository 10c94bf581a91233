package measure

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

const (
	// keptCopies stay on disk, or else each new copy would get the pages of the last.
	keptCopies = 24
	// keptCopyBytes bounds those of one program, down to leastCopies.
	keptCopyBytes = 512 << 20
	leastCopies   = 4
	// copyingShare: copying takes at most one part in this many of the time.
	copyingShare = 10
)

// rotation runs programs from ever new copies. Identical files can differ in speed by a tenth, and stay so,
// which no number of runs of one file would average out.
type rotation struct {
	root     string
	mutex    sync.Mutex
	programs map[string]*copies
}

// copies are those of one program, oldest first.
type copies struct {
	names      []string
	made, used int
	nextCopy   time.Time
}

func newRotation(root string) *rotation {
	return &rotation{root: root, programs: map[string]*copies{}}
}

// next gives the path to run in a program's place.
func (r *rotation) next(program string) (string, error) {
	name, err := filepath.Rel(r.root, program)
	if err != nil || !filepath.IsLocal(name) {
		return program, nil
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.programs[name] == nil {
		r.programs[name] = &copies{}
	}
	c := r.programs[name]
	c.used++
	if len(c.names) >= leastCopies && time.Now().Before(c.nextCopy) {
		recent := c.names[1:] // the oldest may go at any time
		return filepath.Join(r.root, recent[c.used%len(recent)]), nil
	}
	if err := c.add(r.root, name); err != nil {
		return "", fmt.Errorf("copying %s: %w", name, err)
	}
	return filepath.Join(r.root, c.names[len(c.names)-1]), nil
}

func (c *copies) add(worktree, program string) error {
	root, err := os.OpenRoot(worktree)
	if err != nil {
		return err
	}
	defer root.Close()
	started := time.Now()
	name := filepath.Join(filepath.Dir(program), fmt.Sprintf("copy%06d-%s", c.made, filepath.Base(program)))
	size, err := copyProgram(root, program, name)
	if err != nil {
		return err
	}
	c.made++
	c.names = append(c.names, name)
	c.nextCopy = time.Now().Add(copyingShare * time.Since(started))
	if len(c.names) > keptCopies || len(c.names) > leastCopies && int64(len(c.names))*size > keptCopyBytes {
		_ = root.Remove(c.names[0])
		c.names = c.names[1:]
	}
	return nil
}

func copyProgram(root *os.Root, from, to string) (int64, error) {
	source, err := root.Open(from)
	if err != nil {
		return 0, err
	}
	defer source.Close()
	// A process that was forked meanwhile would hold the copy open for writing, and so keep it from starting.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	target, err := root.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o755)
	if err != nil {
		return 0, err
	}
	defer target.Close()
	return io.Copy(target, source)
}

// clear removes all copies, which the cache has no use for.
func (r *rotation) clear() {
	root, err := os.OpenRoot(r.root)
	if err != nil {
		return
	}
	defer root.Close()
	for _, c := range r.programs {
		for _, name := range c.names {
			_ = root.Remove(name)
		}
	}
}
