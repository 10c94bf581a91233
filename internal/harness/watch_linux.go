package harness

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/unix"
)

// fileWatch notices when any process opens one of some files, or lists a folder whose list differs.
type fileWatch struct{ descriptor int }

// watchFiles takes slashed names within root. The folders that it watches are the nearest of those in listed.
func watchFiles(root string, opened, listed []string) (*fileWatch, error) {
	descriptor, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil, err
	}
	watch := &fileWatch{descriptor}
	for _, name := range opened {
		err = cmp.Or(err, watch.addFile(filepath.Join(root, filepath.FromSlash(name))))
	}
	if err = cmp.Or(err, watch.addFolders(root, listed)); err != nil {
		return nil, errors.Join(err, watch.Close())
	}
	return watch, nil
}

func (w *fileWatch) addFile(name string) error {
	info, err := os.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file", name)
	}
	_, err = unix.InotifyAddWatch(w.descriptor, name, unix.IN_OPEN)
	return err
}

func (w *fileWatch) addFolders(root string, listed []string) (err error) {
	for _, name := range listed {
		err = cmp.Or(err, w.addFolderOf(filepath.Join(root, filepath.FromSlash(name))))
	}
	return err
}

func (w *fileWatch) addFolderOf(name string) error {
	folder := filepath.Dir(name)
	_, err := unix.InotifyAddWatch(w.descriptor, folder, unix.IN_OPEN)
	if errors.Is(err, fs.ErrNotExist) {
		return w.addFolderOf(folder)
	}
	return err
}

// opened covers the time since it was last asked. It says yes also if events were lost.
func (w *fileWatch) opened() bool {
	events := make([]byte, 64<<10)
	opened := false
	for {
		size, err := unix.Read(w.descriptor, events)
		if err != nil {
			return opened || !errors.Is(err, unix.EAGAIN)
		}
		for at := 0; at < size; {
			event := (*unix.InotifyEvent)(unsafe.Pointer(&events[at]))
			opened = opened || event.Len == 0 // an event with a name is about some other file in a watched folder
			at += unix.SizeofInotifyEvent + int(event.Len)
		}
	}
}

func (w *fileWatch) Close() error { return unix.Close(w.descriptor) }
