package store

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// Backup writes the database as of one moment to a SQLite file, while others go on using it.
func (s *Store) Backup(ctx context.Context, path string) error {
	return s.writeAside(path, func(draft *os.File) error {
		if !s.postgres {
			_, err := s.reader.ExecContext(ctx, "VACUUM INTO ?", draft.Name())
			return s.explain(err)
		}
		target, err := Open(ctx, draft.Name(), Create)
		if err != nil {
			return err
		}
		return errors.Join(s.copyTo(ctx, target), target.Close())
	})
}

func (s *Store) copyTo(ctx context.Context, target *Store) error {
	whole := Scope{Secrets: true}
	in, out := io.Pipe()
	defer in.Close()
	go func() { out.CloseWithError(s.Export(ctx, out, whole)) }()
	_, err := target.Restore(ctx, s.name, in, whole, nil)
	return err
}

// ExportFile is Export to a file, which appears whole or not at all.
func (s *Store) ExportFile(ctx context.Context, path string, scope Scope) error {
	return s.writeAside(path, func(draft *os.File) error { return s.Export(ctx, draft, scope) })
}

// writeAside fills a file that only its owner can read, and then renames it to path.
func (s *Store) writeAside(path string, fill func(draft *os.File) error) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	if target, err := os.Stat(path); err == nil {
		if !target.Mode().IsRegular() {
			return errors.New(path + " is not a plain file")
		}
		for _, suffix := range []string{"", "-wal", "-shm"} {
			if own, err := os.Stat(s.name + suffix); err == nil && os.SameFile(target, own) {
				return errors.New(path + " is the database itself")
			}
		}
	}
	if log, err := os.Stat(path + "-wal"); err == nil && log.Size() > 0 { // SQLite would apply it to the new file
		return errors.New(path + " is a database in use, or one that was not closed")
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(fill(draft), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
