package profile

import (
	"cmp"
	"errors"
	"io"
	"path"
	"runtime"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/profile/disasm"
	"stepwatch/internal/profile/perfdata"
	"stepwatch/internal/profile/unwind"
)

// perf's numbers for the x86-64 registers that unwinding starts from.
const (
	registerBP = 6
	registerSP = 7
	registerIP = 8
)

// perfSamples follows the processes of a perf recording and counts their samples.
type perfSamples struct {
	*collector
	// live says that the recording is being made now, on this machine.
	live bool
	// launched says that the first process is our own shell, whose samples are not the program's.
	launched bool

	arch        string
	processes   map[uint32]*process
	everyone    []*process
	modules     map[string]*module
	kernel      kernel
	first, last uint64
	stack       []int32
	// overhead counts the samples that were left out because we caused them.
	overhead int
}

// process is one program's address space, from exec or fork to the next exec.
type process struct {
	pid      uint32
	born     uint64
	launcher bool
	mappings []mapping
	sites    map[uint64]*site
	// generated are the sites outside any readable file, which the runtime may name at the end.
	generated []*site
	dumps     []string
	runtime   string
}

type mapping struct {
	start, end, offset uint64
	module             *module
}

// site is an address that was sampled or returned to.
type site struct {
	frame   int32
	address uint64
	module  *module
	// routine is nil for generated code, whose weight waits here until it has a name.
	routine *routine
	weight  float64
	seen    uint64
	rule    *unwind.Rule
}

func newPerfSamples(title string, options Options) *perfSamples {
	return &perfSamples{collector: newCollector(title, options), processes: map[uint32]*process{}, modules: map[string]*module{}}
}

// read consumes a recording.
func (s *perfSamples) read(in io.Reader) error {
	reader, err := perfdata.NewReader(in)
	if err != nil {
		return err
	}
	if s.live { // "go test" and the like delete their program as soon as it ends
		reader.Foresee = func(m perfdata.Mapping) { s.module(m) }
	}
	if err := reader.Read(s); err != nil {
		return err
	}
	p, event := s.profile, reader.Event()
	if event == nil {
		return errors.New("the perf recording has no event")
	}
	s.arch = map[string]string{"": runtime.GOARCH, "x86_64": disasm.AMD64, "aarch64": disasm.ARM64}[reader.Arch]
	p.Event, p.Unit = cmp.Or(p.Event, event.Name, "events"), bench.Count
	if event.IsClock() {
		p.Unit = bench.Nanoseconds
	}
	p.Elapsed = max(float64(s.last-s.first)-float64(s.options.Warmup), 0)
	if lost := float64(reader.Lost); lost > noticeable*float64(p.Samples) {
		p.note("The kernel dropped %d samples because the machine was busy. A lower --frequency avoids that.", reader.Lost)
	}
	if float64(s.overhead) > noticeable*float64(p.Samples) {
		p.note("%d samples in which the JVM printed its code for stepwatch are left out. Printing delays the compiler, so warm-up takes longer.", s.overhead)
	}
	if reader.Truncated {
		p.note("The recording ends early; this is what it holds.")
	}
	if others := slices.DeleteFunc(slices.Clone(reader.Events), func(e *perfdata.Event) bool { return e.IsDummy() || event.Same(e) }); len(others) > 0 {
		p.note("The recording has several events; only the first, %s, is shown.", p.Event)
	}
	return nil
}

func (s *perfSamples) process(pid uint32) *process {
	if s.processes[pid] == nil {
		s.replace(&process{pid: pid})
	}
	return s.processes[pid]
}

func (s *perfSamples) replace(p *process) {
	if old := s.processes[p.pid]; old != nil {
		old.mappings, old.sites = nil, nil
	}
	p.sites = map[uint64]*site{}
	s.processes[p.pid], s.everyone = p, append(s.everyone, p)
}

// Exec implements perfdata.Handler.
func (s *perfSamples) Exec(pid uint32, time uint64) {
	s.replace(&process{pid: pid, born: time, launcher: s.launched})
	s.launched = false
}

// Fork implements perfdata.Handler.
func (s *perfSamples) Fork(parent, child uint32) {
	from := s.process(parent)
	s.replace(&process{pid: child, born: from.born, launcher: from.launcher, runtime: from.runtime, mappings: slices.Clone(from.mappings)})
}

// Map implements perfdata.Handler.
func (s *perfSamples) Map(m perfdata.Mapping) {
	if m.Kernel {
		s.kernel.mapped(m)
		return
	}
	p, name := s.process(m.PID), path.Base(m.Path)
	if strings.HasPrefix(name, "jit-") && strings.HasSuffix(name, ".dump") { // how a runtime announces its jitdump
		p.dumps = append(p.dumps, m.Path)
		return
	}
	p.runtime, p.launcher = cmp.Or(p.runtime, runtimeOf(name)), p.launcher || slices.Contains(s.options.Launchers, name)
	added, stale := mapping{m.Start, m.End, m.Offset, s.module(m)}, false
	p.mappings = append(slices.DeleteFunc(p.mappings, func(old mapping) bool {
		stale = stale || old.start < added.end && added.start < old.end && old.module != added.module
		return added.start <= old.start && old.end <= added.end
	}), added)
	if stale {
		clear(p.sites)
	}
}

// Sample implements perfdata.Handler.
func (s *perfSamples) Sample(sample *perfdata.Sample) {
	p := s.process(sample.PID)
	if p.launcher {
		return
	}
	s.first = cmp.Or(s.first, sample.Time)
	if s.last = max(s.last, sample.Time); s.last-s.first < uint64(s.options.Warmup) {
		return
	}
	leaf, weight := s.siteAt(p, sample.IP, sample.Kernel), float64(sample.Period)
	leaf.seen = sample.Time
	s.stack = append(s.stack[:0], leaf.frame)
	s.followChain(p, sample)
	if len(sample.Stack) > 0 {
		s.unwind(p, sample)
	}
	if s.live && p.runtime == runtimeJVM && slices.ContainsFunc(s.stack, func(frame int32) bool { return printsCode(s.Frames[frame].Name) }) {
		s.overhead++
		return
	}
	if leaf.routine != nil {
		s.hit(leaf.routine, leaf.address, weight)
	} else {
		leaf.weight += weight
	}
	s.add(s.stack, weight)
	s.profile.Samples++
}

// followChain adds the callers that the kernel found.
func (s *perfSamples) followChain(p *process, sample *perfdata.Sample) {
	inKernel, back, atLeaf := sample.Kernel, uint64(0), true
	for _, address := range sample.Chain {
		if address >= perfdata.ContextLeast {
			inKernel, back = address == perfdata.ContextKernel, 0
			continue
		}
		// A return address lies after its call, which may be the function's last instruction.
		if !atLeaf && !s.push(s.siteAt(p, address-back, inKernel), sample.Time) {
			return
		}
		back, atLeaf = 1, false
	}
}

// unwind adds the callers that the copy of the user stack holds.
func (s *perfSamples) unwind(p *process, sample *perfdata.Sample) {
	if s.live && runtime.GOARCH != disasm.AMD64 {
		return
	}
	walker := unwind.NewWalker(sample.Register(registerIP), sample.Register(registerSP), sample.Register(registerBP), sample.Stack)
	at := s.siteAt(p, walker.IP, false)
	if sample.Kernel && !s.push(at, sample.Time) {
		return
	}
	for walker.Step(p.ruleAt(at)) {
		if at = s.siteAt(p, walker.IP-1, false); !s.push(at, sample.Time) {
			return
		}
	}
}

// push adds a caller, unless it is in no code at all, which means that the walk has gone astray.
func (s *perfSamples) push(caller *site, time uint64) bool {
	if caller.module == nil {
		return false
	}
	caller.seen = time
	s.stack = append(s.stack, caller.frame)
	return true
}

func (p *process) ruleAt(at *site) unwind.Rule {
	if at.rule == nil {
		rule := unwind.FramePointer()
		if at.module != nil && at.module.file != nil {
			rule = at.module.file.Rule(at.address)
		} else if p.runtime == runtimePython {
			rule = unwind.FixedFrame(1) // CPython's trampolines
		}
		at.rule = &rule
	}
	return *at.rule
}

func (s *perfSamples) siteAt(p *process, address uint64, inKernel bool) *site {
	if inKernel {
		return s.kernelSite(address)
	}
	found := p.sites[address]
	if found != nil {
		return found
	}
	for _, m := range slices.Backward(p.mappings) {
		if address < m.start || address >= m.end {
			continue
		}
		if m.module.file != nil {
			found = s.fileSite(m.module, address-m.start+m.offset)
		} else {
			found = &site{frame: s.placeholder(), address: address, module: m.module}
			p.generated = append(p.generated, found)
		}
		p.sites[address] = found
		return found
	}
	return &site{frame: s.intern(Frame{Name: unknownName, Source: unknownName, Kind: Unknown})}
}
