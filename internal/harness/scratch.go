package harness

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"stepwatch/internal/text"
)

// helpers run inside the measured project, in its own language. server.go has their protocol.
//
//go:embed helpers/*.*
var helpers embed.FS

// Stamp changes with the helpers, which a cached build holds, and which must be the same on both sides.
var Stamp = sync.OnceValue(func() string {
	sum := sha256.New()
	names, _ := fs.Glob(helpers, "helpers/*") // they are embedded
	for _, name := range names {
		content, _ := helpers.ReadFile(name)
		sum.Write(content)
	}
	return string(sum.Sum(nil))
})

const (
	// planFile holds what Build learnt, for a later Driver.
	planFile = "plan.json"
	// maxRead bounds a file that the measured project wrote.
	maxRead = 64 << 20
)

func (c *Checkout) scratchPath(name ...string) string {
	return filepath.Join(c.Scratch, filepath.Join(name...))
}

// within gives a path to act on through the worktree's root, so that no link of the project's leads outside.
func (c *Checkout) within(path string, act func(root *os.Root, name string) error) error {
	root, err := os.OpenRoot(c.Root)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	name, err := filepath.Rel(c.Root, path)
	if err != nil {
		return err
	}
	return act(root, name)
}

func (c *Checkout) write(path string, content []byte) error {
	return c.within(path, func(root *os.Root, name string) error {
		if err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o755), root.RemoveAll(name)); err != nil {
			return err
		}
		return root.WriteFile(name, content, 0o644)
	})
}

func (c *Checkout) remove(path string) error { return c.within(path, (*os.Root).RemoveAll) }

// open refuses a pipe or a device, which might never end.
func (c *Checkout) open(path string, flag int, act func(file *os.File, size int64) error) error {
	return c.within(path, func(root *os.Root, name string) error {
		info, err := root.Stat(name)
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a plain file", name)
		}
		file, err := root.OpenFile(name, flag, 0)
		if err != nil {
			return err
		}
		return errors.Join(act(file, info.Size()), file.Close())
	})
}

func (c *Checkout) read(path string) (content []byte, err error) {
	err = c.open(path, os.O_RDONLY, func(file *os.File, size int64) error {
		if size > maxRead {
			return fmt.Errorf("%s has more than %d MiB", path, maxRead>>20)
		}
		content = make([]byte, size)
		_, err := io.ReadFull(file, content)
		return err
	})
	return content, err
}

func (c *Checkout) readJSON(path string, value any) error {
	content, err := c.read(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(content, value)
}

func (c *Checkout) exists(path string) bool {
	return c.within(path, func(root *os.Root, name string) error {
		_, err := root.Lstat(name)
		return err
	}) == nil
}

func (c *Checkout) installHelpers(dir string, names ...string) error {
	for _, name := range names {
		content, err := helpers.ReadFile("helpers/" + name)
		if err != nil {
			return err
		}
		if err := c.write(filepath.Join(dir, name), content); err != nil {
			return err
		}
	}
	return nil
}

func (c *Checkout) savePlan(plan any) error {
	content, err := json.Marshal(plan)
	if err != nil {
		return err
	}
	return c.write(c.scratchPath(planFile), content)
}

// savedPlan reads the plan when it is first needed.
func savedPlan[Plan any](c *Checkout) func() (Plan, error) {
	return sync.OnceValues(func() (plan Plan, err error) {
		err = c.readJSON(c.scratchPath(planFile), &plan)
		return plan, err
	})
}

func (c *Checkout) project() (*project, error) { return scan(os.DirFS(c.Dir)) }

// preparesItself reports whether the suite's own commands stand in for the driver's usual ones.
func (c *Checkout) preparesItself() bool { return c.Suite.Fetch != "" || c.Suite.Build != "" }

func (c *Checkout) runAll(ctx context.Context, commands ...Command) error {
	for _, command := range commands {
		if _, err := c.Run(ctx, command); err != nil {
			return err
		}
	}
	return nil
}

// quote makes a word for the shell of a system on which suites are driven.
var quote = text.QuotePOSIX
