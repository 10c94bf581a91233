package profile

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	systemFile = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(/usr)?/lib(64)?/|/(jvm|jdk[^/]*|site-packages|lib-dynload|Microsoft\.NETCore\.App)/|^\[|` +
			`/(ld-[^/]*|lib(c|m|gcc_s|stdc\+\+|c\+\+|pthread|jvm|node|python[^/]*|jemalloc|tcmalloc)\.so[^/]*|python[\d.]*|node|java|dotnet)$`)
	})
	builtInType = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^<(&|&mut )?([\[(*]|\w+[ >])`) })
	// cloneSuffix is what compilers add to the specialised copies of a function.
	cloneSuffix = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(\.(isra|constprop|part|cold|lto_priv)(\.\d+)?| \[clone [^\]]*\])+$`)
	})
)

// Standard libraries are linked into the program or compiled beside it, so only their names give them away.
var (
	standardPrefixes = []string{
		"std::", "core::", "alloc::", "hashbrown::", "__", "_int_", "operator new", "operator delete",
		"java.", "javax.", "jdk.", "sun.", "org.openjdk.jmh.", "System.", "BenchmarkDotNet.", "benchmark::",
	}
	standardNames      = strings.Fields("malloc calloc realloc free cfree memcpy memmove memset aeshashbody memeqbody cmpbody indexbytebody gcWriteBarrier")
	standardGoPackages = strings.Fields(`archive bufio bytes cmp compress container context crypto database encoding errors fmt hash html image internal io iter
		log maps math mime net os path reflect regexp runtime slices sort strconv strings sync syscall testing text time unicode unique vendor`)
)

func fileKind(file string) Kind {
	if systemFile().MatchString(file) {
		return Library
	}
	return Program
}

// baseName is the same for a function and its clones, and so in two builds.
func baseName(name string) string {
	if !strings.Contains(name, ".") {
		return name
	}
	return cloneSuffix().ReplaceAllString(name, "")
}

// Own reports whether the frame is the program's own code, and not a standard library's, a runtime's or the kernel's.
func (f Frame) Own() bool {
	switch {
	case f.Kind == Library || f.Kind == Kernel || f.Kind == Unknown || f.Source == "runtime stubs":
		return false
	case f.Kind == Interpreter && !strings.Contains(f.Name, "::"): // a script's function is named with its file; the rest is the interpreter itself
		return strings.Contains(f.Name, ".") && strings.HasSuffix(f.Name, ")") && !strings.Contains(f.Name, "(node:") && !strings.Contains(f.Name, "(<frozen")
	}
	name := baseName(f.Name)
	// A method of one of Rust's built-in types belongs to its trait, or without one to the standard library.
	if strings.HasPrefix(name, "<") && builtInType().MatchString(name) {
		var hasTrait bool
		if _, name, hasTrait = strings.Cut(name, " as "); !hasTrait {
			return false
		}
	}
	name = strings.TrimPrefix(strings.TrimLeft(name, "<&"), "mut ")
	if end := strings.IndexAny(name, "./"); end > 0 && slices.Contains(standardGoPackages, name[:end]) {
		return false
	}
	return !strings.HasSuffix(name, "@plt") && !strings.Contains(name, "(node:") && !slices.Contains(standardNames, name) &&
		!slices.ContainsFunc(standardPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// account is what one function is charged with, as shares.
type account struct {
	share   float64
	callees map[string]float64
	own     bool
}

// accounts charges each stack to its innermost own function, or to its leaf if it has none.
func (p *Profile) accounts() map[string]*account {
	s := &p.Stacks
	names, own := make([]string, len(s.Frames)), make([]bool, len(s.Frames))
	for id, frame := range s.Frames {
		names[id], own[id] = baseName(frame.Name), frame.Own() && !frame.Inlined
	}
	// For each node: the frame that is charged, and the foreign frame that it called.
	type blame struct{ owner, callee int32 }
	blames, accounts := make([]blame, len(s.Parent)), map[string]*account{}
	for node, parent := range s.Parent {
		frame, b := s.Frame[node], blame{-1, -1}
		if own[frame] {
			b.owner = frame
		} else if parent >= 0 {
			if b = blames[parent]; b.owner >= 0 && b.callee < 0 && !s.Frames[frame].Inlined {
				b.callee = frame
			}
		}
		if blames[node] = b; s.Self[node] == 0 {
			continue
		}
		if b.owner < 0 {
			b.owner = s.Frame[s.compiled(int32(node))]
		}
		charged := accounts[names[b.owner]]
		if charged == nil {
			charged = &account{callees: map[string]float64{}, own: own[b.owner]}
			accounts[names[b.owner]] = charged
		}
		charged.share += s.Self[node] / p.Total
		if b.callee >= 0 {
			charged.callees[names[b.callee]] += s.Self[node] / p.Total
		}
	}
	return accounts
}

func (p *Profile) ownCode() []Charge {
	charges := []Charge{}
	for name, account := range p.accounts() {
		if account.own {
			callee, share := largest(account.callees)
			charges = append(charges, Charge{name, min(account.share, 1), callee, share})
		}
	}
	hottestFirst(charges, func(c Charge) (float64, string) { return c.Share, c.Name })
	return charges[:min(len(charges), maxListed)]
}

// largest returns the greatest positive entry.
func largest(weights map[string]float64) (name string, weight float64) {
	for candidate, value := range weights {
		if value > weight || value == weight && candidate < name {
			name, weight = candidate, value
		}
	}
	return name, weight
}
