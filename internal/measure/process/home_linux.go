package process

import (
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// homeCore is wherever the first command was started, so that programs side by side have different ones.
var homeCore = sync.OnceValue(currentCore)

func currentCore() int {
	var core uint32
	_, _, _ = unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&core)), 0, 0)
	return int(core)
}

// goHome moves the calling thread, which must be locked to its goroutine, to the home core.
//
// Linux wakes a parent where its child ended, and places the next child by where
// the parent is. Left alone, runs hop between cores, and the two of a pair never
// share one. The thread is moved and not pinned, so a command may still use every core.
func goHome() {
	if core := homeCore(); core != currentCore() {
		holdTo(core)()
	}
}
