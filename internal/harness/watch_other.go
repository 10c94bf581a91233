//go:build !linux

package harness

import "errors"

// fileWatch needs Linux. Elsewhere every changed file may have been read.
type fileWatch struct{}

func watchFiles(string, []string, []string) (*fileWatch, error) { return nil, errors.ErrUnsupported }

func (*fileWatch) addFolders(string, []string) error { return errors.ErrUnsupported }

func (*fileWatch) opened() bool { return true }

func (*fileWatch) Close() error { return nil }
