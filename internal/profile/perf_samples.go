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
	// held has the samples under Options.MeasuredOnly. The harness may say when it began to measure, or for how long
	// it did.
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
	return &perfSamples{
		collector: newCollector(title, options),
		processes: map[uint32]*process{},
		modules:   map[string]*module{},
	}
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
		p.note("%d samples in which the JVM printed its code for stepwatch are left out. Printing delays the compiler, "+
			"so warm-up takes longer.", s.overhead)
	}
	if reader.Truncated {
		p.note("The recording ends early; this is what it holds.")
	}
	if others := slices.DeleteFunc(
		slices.Clone(reader.Events),
		func(e *perfdata.Event) bool { return e.IsDummy() || event.Same(e) },
	); len(
		others,
	) > 0 {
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
	s.replace(
		&process{
			pid:      child,
			born:     from.born,
			launcher: from.launcher,
			runtime:  from.runtime,
			mappings: slices.Clone(from.mappings),
		},
	)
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
	s.last = max(s.last, sample.Time)
	if s.last-s.first < uint64(s.options.Warmup) {
		return
	}
	leaf, weight := s.siteAt(p, sample.IP, sample.Kernel), float64(sample.Period)
	leaf.seen = sample.Time
	s.stack = append(s.stack[:0], leaf.frame)
	if hasUserPart := s.followChain(p, sample); !hasUserPart && len(sample.Stack) > 0 {
		s.unwind(p, sample)
	}
	if s.live && p.runtime == runtimeJVM &&
		slices.ContainsFunc(s.stack, func(frame int32) bool { return printsCode(s.Frames[frame].Name) }) {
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
