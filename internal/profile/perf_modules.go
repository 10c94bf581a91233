package profile

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"stepwatch/internal/profile/object"
	"stepwatch/internal/profile/perfdata"
)

// module is a mapped file, or all anonymous memory.
type module struct {
	name string
	kind Kind
	// file is nil if it could not be read; problem then says why, unless there never was one.
	file     *object.File
	problem  string
	sites    map[uint64]*site
	routines map[uint64]*routine
	// nameless are the routines for which the file has no symbol.
	nameless []*routine
}

func (s *perfSamples) module(m perfdata.Mapping) *module {
	anonymous := m.Path != "[vdso]" &&
		(!strings.HasPrefix(m.Path, "/") || strings.HasPrefix(m.Path, "//") || strings.HasPrefix(m.Path, "/memfd:"))
	key := m.Path + "\x00" + m.BuildID
	if anonymous {
		key = ""
	} else if s.live { // a build in the recording may put another program at one path
		key += m.Identity
	}
	if s.modules[key] == nil {
		added := &module{name: unknownName, kind: Unknown, sites: map[uint64]*site{}, routines: map[uint64]*routine{}}
		if !anonymous {
			added.name, added.kind = path.Base(m.Path), fileKind(m.Path)
			added.file, added.problem = s.openMapped(m)
		}
		s.modules[key] = added
	}
	return s.modules[key]
}

// openMapped finds the very file that was mapped, if need be in perf's cache; a rebuilt one would give wrong names.
func (s *perfSamples) openMapped(m perfdata.Mapping) (file *object.File, problem string) {
	if m.Path == "[vdso]" && s.live {
		return ownVDSO(), ""
	}
	if strings.HasSuffix(m.Path, ".dll") { // .NET names its precompiled methods itself
		return nil, ""
	}
	candidates := []string{m.Path}
	if home, err := os.UserHomeDir(); err == nil && len(m.BuildID) > 2 {
		cached := filepath.Join(home, ".debug", ".build-id", m.BuildID[:2], m.BuildID[2:])
		candidates = append(candidates, filepath.Join(cached, "elf"), filepath.Join(cached, "vdso"))
	}
	problem = m.Path + " is gone or cannot be read"
	for _, candidate := range candidates {
		file, err := object.Open(candidate)
		if err != nil {
			continue
		}
		// Older recordings pad the id with zeros.
		if m.BuildID == "" || strings.TrimRight(m.BuildID, "0") == strings.TrimRight(file.BuildID, "0") {
			return file, ""
		}
		file.Close()
		problem = m.Path + " has been rebuilt since the recording"
	}
	return nil, problem
}

// ownVDSO reads the kernel's shared code from this process, where it is the same as in any other.
func ownVDSO() *object.File {
	layout, _ := os.ReadFile("/proc/self/maps")
	for line := range strings.Lines(string(layout)) {
		var start, end uint64
		if _, err := fmt.Sscanf(line, "%x-%x", &start, &end); err == nil && strings.HasSuffix(line, "[vdso]\n") {
			file, _ := object.Read(strings.NewReader(string(readMemory(os.Getpid(), start, end))), "[vdso]")
			return file
		}
	}
	return nil
}

// readMemory returns nil where the system does not allow it.
func readMemory(pid int, start, end uint64) []byte {
	memory, err := os.Open(fmt.Sprintf("/proc/%d/mem", pid))
	if err != nil {
		return nil
	}
	defer func() { _ = memory.Close() }()
	content, _ := io.ReadAll(io.NewSectionReader(memory, int64(start), int64(end-start)))
	return content
}

func (s *perfSamples) fileSite(m *module, offset uint64) *site {
	if m.sites[offset] == nil {
		address, _ := m.file.Address(offset)
		r := m.routineAt(address)
		frame := s.intern(r.frame)
		if m.kind == Program { // its lines are looked up once the program has ended
			frame = s.placeholder()
			s.Frames[frame] = r.frame
		}
		m.sites[offset] = &site{frame: frame, address: address, module: m, routine: r}
	}
	return m.sites[offset]
}

func (m *module) routineAt(address uint64) *routine {
	function, found := m.file.Function(address)
	if known := m.routines[function.Start]; known != nil {
		return known
	}
	frame := Frame{Name: object.Demangle(function.Name), Source: m.name, Kind: m.kind}
	r := fileRoutine(m.file, function, frame)
	if function.Name == "" {
		r.frame.Name = fmt.Sprintf("[%s+%#x]", m.name, function.Start)
		m.nameless = append(m.nameless, r)
	}
	if !found {
		r.frame.Name, r.code, r.locate = bracketed(m.name), nil, nil
	}
	m.routines[function.Start] = r
	return r
}

func bracketed(name string) string { return "[" + strings.Trim(name, "[]") + "]" }

// finish names the generated code, and finds the lines of the program's.
func (s *perfSamples) finish(runtimes runtimeFiles) *Profile {
	for _, p := range s.everyone {
		s.nameGenerated(p, runtimes)
	}
	for _, m := range s.modules {
		for _, at := range m.sites {
			if m.kind == Program && at.routine.locate != nil {
				s.resolve(at.frame, at.routine.frame, at.routine.locate()(at.address))
			}
		}
	}
	s.countMeasured()
	p := s.collector.finish()
	for _, key := range slices.Sorted(maps.Keys(s.modules)) {
		p.noteModule(s.modules[key])
	}
	if s.kernel.symbols == nil && p.sourceShare(kernelName) > noticeable {
		p.note("Kernel functions have no names: /proc/kallsyms hides its addresses (sysctl kernel.kptr_restrict=0 shows " +
			"them), or the recording is from another boot.")
	}
	s.noteRuntimes()
	return p
}

func (s *perfSamples) close() {
	for _, m := range s.modules {
		if m.file != nil {
			m.file.Close()
		}
	}
}

func (p *Profile) noteModule(m *module) {
	var nameless float64
	for _, r := range m.nameless {
		for _, weight := range r.hits {
			nameless += weight
		}
	}
	switch {
	case m.problem != "" && p.sourceShare(m.name) > noticeable:
		p.note("%s, so its functions have no names. Record again, or put that build back.", m.problem)
	case nameless > noticeable*p.Total && m.kind == Library:
		p.note("%s has no symbols for its hot functions, so they go by address. Install its debug symbols (a -dbg, "+
			"-dbgsym or -debuginfo package).", m.name)
	case nameless > noticeable*p.Total:
		p.note("%s is stripped of symbols, so its functions go by address. Build it without -s or strip, or keep its "+
			".debug file beside it.", m.name)
	}
}

func (p *Profile) sourceShare(name string) (share float64) {
	for _, source := range p.Sources {
		if source.Name == name {
			share += source.Share
		}
	}
	return share
}
