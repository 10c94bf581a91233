package profile

import (
	"cmp"
	"slices"
	"sort"

	"stepwatch/internal/profile/disasm"
	"stepwatch/internal/profile/jit"
)

// nameGenerated gives names to a process's sites in generated code, now that its runtime has written them down.
func (s *perfSamples) nameGenerated(p *process, runtimes runtimeFiles) {
	if len(p.generated) == 0 {
		return
	}
	sites := p.generated
	slices.SortFunc(sites, func(a, b *site) int { return cmp.Compare(a.address, b.address) })
	from := func(address uint64) int {
		return sort.Search(len(sites), func(i int) bool { return sites[i].address >= address })
	}
	owners := make([]*jit.Blob, len(sites))
	// The richest account of the code comes first, and later ones only fill its gaps.
	for _, blobs := range runtimes.read(p, func(start, end uint64) bool { return from(start) < from(end) }) {
		named := slices.Clone(owners)
		for _, blob := range blobs {
			for i := from(blob.Start); i < from(blob.End); i++ {
				// Where memory was reused, the code that was there when it was last sampled wins.
				if named[i] == nil && (owners[i] == nil || blob.Time <= sites[i].seen) {
					owners[i] = blob
				}
			}
		}
	}
	callees := map[uint64]string{}
	routines := map[*jit.Blob]*routine{}
	for i, at := range sites {
		blob := owners[i]
		if blob == nil {
			s.Frames[at.frame] = Frame{Name: bracketed(at.module.name), Source: at.module.name, Kind: at.module.kind}
			continue
		}
		if routines[blob] == nil {
			routines[blob], callees[blob.Start] = s.blobRoutine(blob, callees), blob.Name
		}
		positions, _ := blob.Describe(at.address + 1)
		s.resolve(at.frame, routines[blob].frame, positions)
		at.routine = routines[blob]
		if at.weight > 0 {
			s.hit(at.routine, at.address, at.weight)
		}
	}
}

func (s *perfSamples) blobRoutine(blob *jit.Blob, callees map[uint64]string) *routine {
	r := &routine{
		frame:     Frame{Name: blob.Name, Source: blob.Tier, Kind: JIT, File: blob.File},
		start:     blob.Start,
		end:       blob.End,
		compileID: blob.CompileID,
	}
	if blob.Interpreted {
		r.frame.Kind = Interpreter
	}
	r.code = func() *machineCode {
		return &machineCode{
			arch: s.arch, bytes: blob.Code,
			describe: func(i disasm.Instruction) ([]Position, string) { return blob.Describe(i.Address + uint64(i.Size)) },
			label:    func(address uint64) string { return callees[address] },
			// Generated code holds the addresses of objects and helpers, which are 33 to 47 bits long.
			isAddress: func(value uint64) bool { return value>>32 != 0 && value>>47 == 0 },
		}
	}
	return r
}

// noteRuntimes says how to get names where a runtime gave none.
func (s *perfSamples) noteRuntimes() {
	p, noted := s.profile, map[string]bool{}
	for _, process := range s.everyone {
		name := process.runtime
		if name == "" || noted[name] {
			continue
		}
		noted[name] = true
		if name == runtimePython {
			if s.options.Event == "" &&
				slices.ContainsFunc(p.Sources, func(s Source) bool { return runtimeOf(s.Name) == name && s.Share > noticeable }) {
				p.note("%s", runtimeAdvice[name])
			}
		} else if p.sourceShare(unknownName) > noticeable {
			p.note("Generated code has no names. %s", runtimeAdvice[name])
		}
	}
}
