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
	// held has the samples under Options.MeasuredOnly. The harness may say when it began to measure, or for how long it did.
	held                     []heldSample
	warmupEnded, measuredFor uint64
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
	taken := float64(p.Samples) + float64(len(s.held))
	if lost := float64(reader.Lost); lost > noticeable*taken {
		p.note("The kernel dropped %d samples because the machine was busy. A lower --frequency avoids that.", reader.Lost)
	}
	if float64(s.overhead) > noticeable*taken && !s.options.MeasuredOnly {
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
	p.runtime = cmp.Or(p.runtime, runtimeOf(name))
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
	if hasUserPart := s.followChain(p, sample); !hasUserPart && len(sample.Stack) > 0 {
		s.unwind(p, sample)
	}
	if s.live && p.runtime == runtimeJVM && slices.ContainsFunc(s.stack, func(frame int32) bool { return printsCode(s.Frames[frame].Name) }) {
		s.overhead++
		return
	}
	taken := heldSample{sample.Time, p, leaf, s.add(s.stack, 0), weight}
	if s.options.MeasuredOnly {
		s.held = append(s.held, taken)
	} else {
		s.count(taken)
	}
}

func (s *perfSamples) count(sample heldSample) {
	if leaf := sample.leaf; leaf.routine != nil {
		s.hit(leaf.routine, leaf.address, sample.weight)
	} else {
		leaf.weight += sample.weight
	}
	s.Self[sample.node] += sample.weight
	s.profile.Samples++
}

// followChain adds the callers that the kernel found by frame pointers.
func (s *perfSamples) followChain(p *process, sample *perfdata.Sample) (hasUserPart bool) {
	inKernel, back, atLeaf := sample.Kernel, uint64(0), true
	for _, address := range sample.Chain {
		if address >= perfdata.ContextLeast {
			inKernel, back = address == perfdata.ContextKernel, 0
			continue
		}
		// A return address lies after its call, which may be the function's last instruction.
		if !atLeaf && !s.push(s.siteAt(p, address-back, inKernel), sample.Time) {
			break
		}
		if !inKernel && !hasUserPart {
			hasUserPart = true
			s.pushFramelessCaller(p, sample)
		}
		back, atLeaf = 1, false
	}
	return hasUserPart
}

// pushFramelessCaller adds the caller that frame pointers skip, while a function has no frame of its own.
func (s *perfSamples) pushFramelessCaller(p *process, sample *perfdata.Sample) {
	if len(sample.Stack) == 0 {
		return
	}
	walker := walkerOf(sample)
	if rule := p.ruleAt(s.siteAt(p, walker.IP, false)); !walker.HasFrame(rule) && walker.Step(rule) {
		s.push(s.siteAt(p, walker.IP-1, false), sample.Time)
	}
}

func walkerOf(sample *perfdata.Sample) unwind.Walker {
	ip, sp, bp := sample.Register(registerIP), sample.Register(registerSP), sample.Register(registerBP)
	return unwind.NewWalker(ip, sp, bp, sample.Stack)
}

// unwind adds the callers that the copy of the user stack holds.
func (s *perfSamples) unwind(p *process, sample *perfdata.Sample) {
	if s.live && runtime.GOARCH != disasm.AMD64 {
		return
	}
	walker := walkerOf(sample)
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
