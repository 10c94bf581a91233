package process

import (
	"os"
	"os/exec"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"stepwatch/internal/text"
)

// Shell prepares a line for PowerShell, which unlike cmd.exe can quote any text.
func Shell(line string) *exec.Cmd {
	program := "pwsh"
	if _, err := exec.LookPath(program); err != nil {
		program = "powershell"
	}
	return exec.Command(program, "-NoProfile", "-NonInteractive", "-Command", line)
}

// Quote makes text one literal word for Shell.
func Quote(word string) string { return text.QuotePowerShell(word) }

// CountsInstructions reports whether hardware counters can be used.
func CountsInstructions() bool { return false }

// prepare has nothing to do, since a job ends with the process that holds it.
func prepare() {}

// AdoptOrphans is not needed here, since no process can leave its job.
func AdoptOrphans() (end func()) { return func() {} }

var (
	resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")
	memoryInfo    = windows.NewLazySystemDLL("kernel32.dll").NewProc("K32GetProcessMemoryInfo")
)

// tree is a job object, which ends its processes when it is closed.
type tree struct{ job, head windows.Handle }

// launch starts the command suspended, so that it is in the job before it can start another.
func (p *Process) launch(cmd *exec.Cmd, attributes *os.ProcAttr, options Options) (err error) {
	if options.Instructions {
		return ErrNoCounters
	}
	attributes.Sys = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP}
	if p.child, err = os.StartProcess(cmd.Path, cmd.Args, attributes); err != nil {
		return err
	}
	if err = p.tree.enclose(p.child.Pid); err == nil {
		p.started = time.Now()
		if status, _, _ := resumeProcess.Call(uintptr(p.tree.head)); status != 0 {
			err = windows.NTStatus(status)
		}
	}
	if err != nil {
		_ = p.child.Kill()
		_ = p.child.Release()
		p.tree.close()
	}
	return err
}

func (t *tree) enclose(pid int) (err error) {
	const access = windows.PROCESS_SET_QUOTA | windows.PROCESS_TERMINATE | windows.PROCESS_SUSPEND_RESUME |
		windows.PROCESS_QUERY_INFORMATION | windows.PROCESS_VM_READ
	if t.head, err = windows.OpenProcess(access, false, uint32(pid)); err != nil {
		return err
	}
	if t.job, err = windows.CreateJobObject(nil, nil); err != nil {
		return err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err = windows.SetInformationJobObject(t.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}
	return windows.AssignProcessToJobObject(t.job, t.head)
}

func (t tree) kill() { _ = windows.TerminateJobObject(t.job, 1) }

func (t tree) close() {
	_ = windows.CloseHandle(t.job)
	_ = windows.CloseHandle(t.head)
}

// finish takes the CPU time of the whole job. Windows keeps a peak working set only for each process, so that is the first one's.
func (t tree) finish(_ *os.ProcessState, usage *Usage) {
	defer t.close()
	var accounts struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		user, kernel int64
		_            [2]int64
		_            [4]uint32
	}
	if windows.QueryInformationJobObject(t.job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&accounts)), uint32(unsafe.Sizeof(accounts)), nil) == nil {
		usage.CPU = time.Duration(accounts.user+accounts.kernel) * 100
	}
	var memory struct { // PROCESS_MEMORY_COUNTERS
		_    [2]uint32
		peak uintptr
		_    [7]uintptr
	}
	if ok, _, _ := memoryInfo.Call(uintptr(t.head), uintptr(unsafe.Pointer(&memory)), unsafe.Sizeof(memory)); ok != 0 {
		usage.MaxRSS = int64(memory.peak)
	}
}
