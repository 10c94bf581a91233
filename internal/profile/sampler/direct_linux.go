package sampler

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"stepwatch/internal/profile/perfdata"
)

func (e event) attributes(kernel bool) unix.PerfEventAttr {
	attr := unix.PerfEventAttr{
		Type:   e.kind,
		Config: e.config,
		Size:   unix.PERF_ATTR_SIZE_VER5,
		Sample: 1,
		Sample_type: unix.PERF_SAMPLE_IP | unix.PERF_SAMPLE_TID | unix.PERF_SAMPLE_TIME |
			unix.PERF_SAMPLE_PERIOD | unix.PERF_SAMPLE_CALLCHAIN,
		Bits: unix.PerfBitDisabled | unix.PerfBitFreq,
	}
	if !kernel {
		attr.Bits |= unix.PerfBitExcludeKernel | unix.PerfBitExcludeCallchainKernel | unix.PerfBitExcludeHv
	}
	return attr
}

// try opens an event on this thread without starting it.
func try(e event, kernel bool) error {
	attr := e.attributes(kernel)
	descriptor, err := unix.PerfEventOpen(&attr, 0, -1, -1, unix.PERF_FLAG_FD_CLOEXEC)
	if err != nil {
		return fmt.Errorf("%w (%v). To allow them, %s", ErrUnavailable, err, AllowSampling)
	}
	return unix.Close(descriptor)
}

func highestFrequency() int {
	setting, _ := os.ReadFile("/proc/sys/kernel/perf_event_max_sample_rate")
	if highest, err := strconv.Atoi(strings.TrimSpace(string(setting))); err == nil {
		return highest
	}
	return DefaultFrequency
}

// ringPages sizes each CPU's buffer: as large as copies of stacks need, within the memory that this user may lock.
func (p Plan) ringPages() int {
	const always, wanted = 512 << 10, 4 << 20
	size := uint64(always)
	var limit unix.Rlimit
	if p.CopyStack && unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit) == nil {
		size = min(max(limit.Cur/uint64(2*len(cpus())), always), wanted)
	}
	return 1 << (bits.Len64(size/uint64(os.Getpagesize())) - 1)
}

// cpus lists the machine's CPUs; a program may move itself to any of them.
func cpus() []int {
	var numbers []int
	entries, _ := os.ReadDir("/sys/devices/system/cpu")
	for _, entry := range entries {
		if number, err := strconv.Atoi(strings.TrimPrefix(entry.Name(), "cpu")); err == nil {
			numbers = append(numbers, number)
		}
	}
	for len(numbers) < runtime.NumCPU() {
		numbers = append(numbers, len(numbers))
	}
	return numbers
}

// ring is one CPU's buffer of records.
type ring struct {
	descriptor int
	memory     []byte
}

// startDirect samples a command without perf, and writes the stream that perf would.
func (p Plan) startDirect(cmd *exec.Cmd, sink *os.File) (wait func() error, err error) {
	attr := p.directAttributes()
	var rings []ring
	started, done := make(chan error), make(chan struct{})
	go func() {
		// The events wait on this thread; its child inherits them, and exec starts
		// them. The thread stays locked, so that it ends here and starts nothing else.
		runtime.LockOSThread()
		var err error
		rings, err = openRings(&attr, p.ringPages())
		if err == nil {
			err = cmd.Start()
		}
		started <- err
		<-done
	}()
	release := func() {
		for _, r := range rings {
			_, _ = unix.Munmap(r.memory), unix.Close(r.descriptor)
		}
		close(done)
	}
	if err := <-started; err != nil {
		release()
		return nil, err
	}
	return func() error {
		defer release()
		defer func() { _ = sink.Close() }()
		ended := make(chan error)
		go func() { ended <- cmd.Wait() }()
		return pump(sink, &attr, rings, ended)
	}, nil
}

func (p Plan) directAttributes() unix.PerfEventAttr {
	const bpSPAndIP = 1<<6 | 1<<7 | 1<<8
	e, _ := commonEvent(p.Event)
	attr := e.attributes(p.access.Kernel)
	attr.Sample, attr.Clockid = uint64(p.Frequency), unix.CLOCK_MONOTONIC
	attr.Bits |= unix.PerfBitInherit | unix.PerfBitEnableOnExec | unix.PerfBitMmap | unix.PerfBitMmap2 | unix.PerfBitComm |
		unix.PerfBitCommExec | unix.PerfBitTask | unix.PerfBitSampleIDAll | unix.PerfBitUseClockID
	if p.CopyStack || p.CopyTop {
		attr.Sample_type |= unix.PERF_SAMPLE_REGS_USER | unix.PERF_SAMPLE_STACK_USER
		attr.Sample_regs_user, attr.Sample_stack_user = bpSPAndIP, stackTop
	}
	if p.CopyStack {
		attr.Sample_stack_user = stackCopy
		attr.Bits |= unix.PerfBitExcludeCallchainUser
	}
	return attr
}

func openRings(attr *unix.PerfEventAttr, pages int) (rings []ring, err error) {
	for _, cpu := range cpus() {
		descriptor, err := unix.PerfEventOpen(attr, 0, cpu, -1, unix.PERF_FLAG_FD_CLOEXEC)
		if errors.Is(err, unix.ENODEV) { // the CPU is offline
			continue
		} else if err != nil {
			return rings, fmt.Errorf("sampling without perf failed (%w); %s", err, InstallPerf)
		}
		memory, err := unix.Mmap(descriptor, 0, (1+pages)*os.Getpagesize(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
		if rings = append(rings, ring{descriptor, memory}); err != nil {
			return rings, fmt.Errorf("there is no locked memory left for samples (%w); raise 'ulimit -l'", err)
		}
	}
	return rings, nil
}

// pump copies records until the command has ended. A failed write means that the reader has given up, and it says why.
func pump(sink io.Writer, attr *unix.PerfEventAttr, rings []ring, ended <-chan error) (failure error) {
	const streamHeader, recordAttr, recordRound = 16, 64, 68
	record := func(kind uint64, body []byte) []byte {
		return append(binary.LittleEndian.AppendUint64(nil, kind|uint64(8+len(body))<<48), body...)
	}
	_, _ = sink.Write(binary.LittleEndian.AppendUint64([]byte(perfdata.Magic), streamHeader))
	_, _ = sink.Write(record(recordAttr, unsafe.Slice((*byte)(unsafe.Pointer(attr)), attr.Size)))
	ticker := time.NewTicker(10 * time.Millisecond)
	defer ticker.Stop()
	for running := true; running; {
		select {
		case failure = <-ended:
			running = false
		case <-ticker.C:
		}
		for _, r := range rings {
			r.drain(sink)
		}
		_, _ = sink.Write(record(recordRound, nil))
	}
	return failure
}

func (r ring) drain(sink io.Writer) {
	control, data := (*unix.PerfEventMmapPage)(unsafe.Pointer(&r.memory[0])), r.memory[os.Getpagesize():]
	head, size := atomic.LoadUint64(&control.Data_head), uint64(len(data))
	for tail := control.Data_tail; tail < head; {
		piece := data[tail%size:][:min(head-tail, size-tail%size)]
		_, _ = sink.Write(piece)
		tail += uint64(len(piece))
	}
	atomic.StoreUint64(&control.Data_tail, head)
}

// Now is the time on the clock that samples carry.
func Now() uint64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // that clock is always there
	return uint64(now.Nano())
}
