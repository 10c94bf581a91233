package profile

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"math"
	"path"
	"slices"
	"strings"

	pprof "github.com/google/pprof/profile"

	"stepwatch/internal/bench"
	"stepwatch/internal/profile/object"
)

// pprofSamples counts a pprof profile's samples, with the help of its binaries where they are at hand.
type pprofSamples struct {
	*collector
	modules   map[*pprof.Mapping]*module
	locations map[*pprof.Location]*pprofSite
}

type pprofSite struct {
	// frames are the inlined functions, innermost first, and then the compiled one.
	frames  []int32
	routine *routine
	address uint64
}

func parsePprof(in io.Reader) (*pprof.Profile, error) {
	content, err := readAll(in)
	if unpacked, notPacked := gzip.NewReader(bytes.NewReader(content)); err == nil && notPacked == nil {
		content, err = readAll(unpacked)
	}
	if err != nil {
		return nil, err
	}
	parsed, err := pprof.ParseData(content)
	if err != nil || len(parsed.SampleType) == 0 {
		return nil, errors.New("it is damaged, or is none of perf.data, pprof, JFR and folded stacks")
	}
	return parsed, nil
}

func readPprof(in io.Reader, title string, options Options) (*Profile, error) {
	parsed, err := parsePprof(in)
	if err != nil {
		return nil, err
	}
	column, err := parsed.SampleIndexByName(options.Event)
	if err != nil {
		return nil, err
	}
	s := pprofSamples{newCollector(title, options), map[*pprof.Mapping]*module{}, map[*pprof.Location]*pprofSite{}}
	p, kind := s.profile, parsed.SampleType[column]
	p.Event, p.Resource, p.Elapsed = kind.Type, resourceOf(kind.Type), float64(parsed.DurationNanos)
	p.Unit = cmp.Or(map[string]bench.Unit{"nanoseconds": bench.Nanoseconds}[kind.Unit], bench.Unit(kind.Unit))
	defer s.openModules(parsed)()
	counts := slices.IndexFunc(parsed.SampleType, func(t *pprof.ValueType) bool { return t.Unit == "count" })
	for _, sample := range parsed.Sample {
		if sample.Value[column] < 0 {
			return nil, errors.New("it has negative values, as a difference does; give the two profiles with --base")
		}
		if sample.Value[column] == 0 || len(sample.Location) == 0 {
			continue
		}
		if options.MeasuredOnly && p.Resource != Time && isGoHarnessWork(sample.Location) {
			continue
		}
		s.count(sample.Location, float64(sample.Value[column]))
		if p.Samples++; counts >= 0 {
			p.Samples += sample.Value[counts] - 1
		}
	}
	if s.finish(); p.Resource == Time && len(p.Regions) == 0 && len(parsed.Mapping) > 0 && p.Samples > 0 {
		p.note("There is no assembly, since the program that made this profile was not found. Name it with --binary.")
	}
	return p, nil
}

func (s *pprofSamples) openModules(parsed *pprof.Profile) (closeAll func()) {
	var opened []*object.File
	for i, mapping := range parsed.Mapping {
		location := mapping.File
		if i == 0 {
			location = cmp.Or(s.options.Binary, location)
		}
		portable := strings.ReplaceAll(location, `\`, "/")
		m := &module{
			name:     path.Base(cmp.Or(portable, string(Program))),
			kind:     fileKind(portable),
			routines: map[uint64]*routine{},
		}
		if file, err := object.Open(location); err == nil {
			opened = append(opened, file)
			if mapping.BuildID == "" || file.BuildID == "" || mapping.BuildID == file.BuildID {
				m.file = file
			}
		}
		s.modules[mapping] = m
	}
	s.modules[nil] = &module{name: string(Program), kind: Program}
	return func() {
		for _, file := range opened {
			file.Close()
		}
	}
}

func (s *pprofSamples) count(stack []*pprof.Location, weight float64) {
	// On a busy machine Go's profiling signal often arrives together with its
	// preemption signal, and then finds the thread at the door of that handler.
	if lines := stack[0].Line; len(stack) > 1 && len(lines) == 1 && lines[0].Function.Name == "runtime.asyncPreempt" {
		stack = stack[1:]
	}
	var frames []int32
	for _, location := range stack {
		if s.locations[location] == nil {
			s.locations[location] = s.resolve(location)
		}
		frames = append(frames, s.locations[location].frames...)
	}
	s.add(frames, weight)
	if leaf := s.locations[stack[0]]; leaf.routine != nil && s.profile.Resource == Time {
		s.hit(leaf.routine, leaf.address, weight)
	}
}

func (s *pprofSamples) resolve(location *pprof.Location) *pprofSite {
	m, at := s.modules[location.Mapping], &pprofSite{}
	name := bracketed(m.name)
	for i, line := range location.Line {
		name = object.Demangle(cmp.Or(line.Function.Name, line.Function.SystemName, unknownName))
		at.frames = append(at.frames, s.intern(Frame{
			Name: name, Source: m.name, Kind: m.kind, Inlined: i < len(location.Line)-1,
			File: line.Function.Filename, Line: int(line.Line),
		}))
	}
	if m.file != nil && location.Address != 0 {
		// Where the mapping is not real, addresses are those of the file.
		address, found := m.file.Address(location.Address - location.Mapping.Start + location.Mapping.Offset)
		if !found {
			address = location.Address
		}
		// A binary that disagrees with the profile about the function is another build.
		if r := m.routineAt(address); len(at.frames) == 0 {
			name, at.routine, at.address = r.frame.Name, r, address
		} else if withoutTypes(r.frame.Name) == withoutTypes(name) {
			r.frame.Name, at.routine, at.address = name, r, address
		}
	}
	if len(at.frames) == 0 {
		at.frames = []int32{s.intern(Frame{Name: name, Source: m.name, Kind: m.kind})}
	}
	return at
}

// withoutTypes cuts a generic Go function's name before its type arguments, which profiles and symbols spell
// differently.
func withoutTypes(name string) string {
	name, _, _ = strings.Cut(name, "[")
	return name
}

// WritePprof writes the stacks in pprof's format.
func (p *Profile) WritePprof(w io.Writer) error {
	unit := cmp.Or(map[bench.Unit]string{bench.Nanoseconds: "nanoseconds"}[p.Unit], string(p.Unit))
	out := &pprof.Profile{
		DurationNanos: int64(p.Elapsed),
		SampleType:    []*pprof.ValueType{{Type: "samples", Unit: "count"}, {Type: p.Event, Unit: unit}},
	}
	mappings := map[string]*pprof.Mapping{}
	for i, frame := range p.Stacks.Frames {
		if mappings[frame.Source] == nil {
			mappings[frame.Source] = &pprof.Mapping{ID: uint64(len(mappings) + 1), File: frame.Source, HasFunctions: true}
			out.Mapping = append(out.Mapping, mappings[frame.Source])
		}
		function := &pprof.Function{ID: uint64(i + 1), Name: frame.Name, Filename: frame.File}
		out.Function = append(out.Function, function)
		out.Location = append(
			out.Location,
			&pprof.Location{
				ID:      function.ID,
				Mapping: mappings[frame.Source],
				Line:    []pprof.Line{{Function: function, Line: int64(frame.Line)}},
			},
		)
	}
	p.Stacks.each(func(frames []int32, weight float64) {
		sample := &pprof.Sample{Value: []int64{p.samplesOf(weight), int64(math.Round(weight))}}
		for _, frame := range frames {
			sample.Location = append(sample.Location, out.Location[frame])
		}
		out.Sample = append(out.Sample, sample)
	})
	return out.Write(w)
}
