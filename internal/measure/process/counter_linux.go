package process

import (
	"encoding/binary"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// counted is a variable so that tests can count a software event on machines without counters.
var counted = unix.PerfEventAttr{Type: unix.PERF_TYPE_HARDWARE, Config: unix.PERF_COUNT_HW_INSTRUCTIONS}

// CountsInstructions reports whether hardware counters can be used.
func CountsInstructions() bool {
	counter, err := openCounter(0)
	return err == nil && counter.Close() == nil
}

// openCounter counts in user space, from the process's next exec on, children included.
func openCounter(pid int) (*os.File, error) {
	event := counted
	event.Size = uint32(unsafe.Sizeof(event))
	event.Bits = unix.PerfBitDisabled | unix.PerfBitEnableOnExec | unix.PerfBitInherit | unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv
	event.Read_format = unix.PERF_FORMAT_TOTAL_TIME_ENABLED | unix.PERF_FORMAT_TOTAL_TIME_RUNNING
	descriptor, err := unix.PerfEventOpen(&event, pid, -1, -1, unix.PERF_FLAG_FD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoCounters, err)
	}
	return os.NewFile(uintptr(descriptor), "counter"), nil
}

// count closes the counter. It gives 0 unless the counter ran all the time, as
// it does not when it is shared, or on the other kind of core in a hybrid processor.
func (t tree) count() int64 {
	if t.counter == nil {
		return 0
	}
	defer func() { _ = t.counter.Close() }()
	var reading struct{ Value, Enabled, Running int64 }
	if binary.Read(t.counter, binary.NativeEndian, &reading) != nil || reading.Running < reading.Enabled {
		return 0
	}
	return reading.Value
}
