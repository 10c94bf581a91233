package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/unix"
)

// fileWatch notices when any process opens one of some files, or lists a folder that holds one.
type fileWatch struct{ descriptor int }

// watchFiles takes slashed names within root. For one that is absent it watches only the nearest folder.
func watchFiles(root string, names []string) (*fileWatch, error) {
	descriptor, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil, err
	}
	watch := &fileWatch{descriptor}
	for _, name := range names {
		if err := watch.add(filepath.Join(root, filepath.FromSlash(name))); err != nil {
			return nil, errors.Join(err, watch.Close())
		}
	}
	return watch, nil
}

func (w *fileWatch) add(name string) error {
	info, err := os.Lstat(name)
	if err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file", name)
	}
	_, err = unix.InotifyAddWatch(w.descriptor, name, unix.IN_OPEN)
	for folder := filepath.Dir(name); err == nil || errors.Is(err, fs.ErrNotExist); folder = filepath.Dir(folder) {
		if _, err = unix.InotifyAddWatch(w.descriptor, folder, unix.IN_OPEN); err == nil {
			break
		}
	}
	return err
}

// opened says yes also if events were lost.
func (w *fileWatch) opened() bool {
	events := make([]byte, 64<<10)
	for {
		size, err := unix.Read(w.descriptor, events)
		if err != nil {
			return !errors.Is(err, unix.EAGAIN)
		}
		for at := 0; at < size; {
			event := (*unix.InotifyEvent)(unsafe.Pointer(&events[at]))
			if event.Len == 0 { // an event with a name is about some other file in a watched folder
				return true
			}
			at += unix.SizeofInotifyEvent + int(event.Len)
		}
	}
}

func (w *fileWatch) Close() error { return unix.Close(w.descriptor) }
