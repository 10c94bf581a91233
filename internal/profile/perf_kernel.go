package profile

import (
	"bytes"
	"cmp"
	"os"
	"slices"
	"sort"
	"strconv"
	"strings"

	"stepwatch/internal/profile/perfdata"
)

const kernelName = "[kernel]"

// kernel names addresses from /proc/kallsyms.
type kernel struct {
	// anchor is a symbol whose address the recording gives. If it has moved, the recording is from another boot.
	anchor   kernelSymbol
	symbols  []kernelSymbol
	module   module
	routines map[string]*routine
}

type kernelSymbol struct {
	address uint64
	name    []byte
}

func (k *kernel) mapped(m perfdata.Mapping) {
	if name, found := strings.CutPrefix(m.Path, "[kernel.kallsyms]"); found {
		k.anchor = kernelSymbol{m.Offset, []byte(name)}
	}
}

func (s *perfSamples) kernelSite(address uint64) *site {
	k := &s.kernel
	if k.routines == nil {
		k.module.sites, k.routines = map[uint64]*site{}, map[string]*routine{}
		k.load(s.live)
	}
	if known := k.module.sites[address]; known != nil {
		return known
	}
	name := kernelName
	if i := sort.Search(len(k.symbols), func(i int) bool { return k.symbols[i].address > address }); i > 0 {
		name = string(k.symbols[i-1].name)
	}
	if k.routines[name] == nil {
		k.routines[name] = &routine{frame: Frame{Name: name, Source: kernelName, Kind: Kernel}}
	}
	r := k.routines[name]
	k.module.sites[address] = &site{frame: s.intern(r.frame), address: address, module: &k.module, routine: r}
	return k.module.sites[address]
}

func (k *kernel) load(live bool) {
	const digits, nameStart = 16, 19 // "ffffffff81000000 T _stext"
	table, _ := os.ReadFile("/proc/kallsyms")
	sameBoot := live
	for line := range bytes.Lines(table) {
		if len(line) <= nameStart || !strings.Contains("tTwW", string(line[digits+1])) {
			continue
		}
		address, _ := strconv.ParseUint(string(line[:digits]), 16, 64)
		name, _, _ := bytes.Cut(line[nameStart:len(line)-1], []byte{'\t'})
		if address != 0 {
			k.symbols = append(k.symbols, kernelSymbol{address, name})
			sameBoot = sameBoot || address == k.anchor.address && bytes.Equal(name, k.anchor.name)
		}
	}
	if !sameBoot {
		k.symbols = nil
	}
	slices.SortStableFunc(k.symbols, func(a, b kernelSymbol) int { return cmp.Compare(a.address, b.address) })
}
