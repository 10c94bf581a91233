package profile

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	systemFile = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(
			`^(/usr)?/lib(64)?/|/(jvm|jdk[^/]*|site-packages|lib-dynload|Microsoft\.NETCore\.App)/|^\[|` +
				`/(ld-[^/]*|lib(c|m|gcc_s|stdc\+\+|c\+\+|pthread|jvm|node|python[^/]*|jemalloc|tcmalloc)\.so[^/]*|` +
				`python[\d.]*|node|java|dotnet)$`,
		)
	})
	// foreignSource matches the sources of standard libraries, and of what package managers install.
	foreignSource = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(
			`^/usr/(local/)?(include|lib)/|^/rustc/|^/rust/deps/|^<frozen |^node:|/lib/python\d[^/]*/|` +
				`/(pkg/mod|\.cargo/(registry|git)|rustlib|site-packages|dist-packages|node_modules|vendor)/|` +
				`/\.stepwatch[^/]*/([^/]+/)?[^/]+$`,
		) // our own helpers
	})
	// closureName matches the closures of Go, Java and Python.
	closureName = sync.OnceValue(
		func() *regexp.Regexp { return regexp.MustCompile(`(\.func|-range)[\d.]+$|::lambda\$|\.<locals>\.<`) },
	)
	builtInType = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^<(&|&mut )?([\[(*]|\w+[ >])`) })
	// cloneSuffix is what compilers add to the specialised copies of a function, and Rust's to its closures.
	cloneSuffix = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(
			`(\.(isra|constprop|part|cold|lto_priv)(\.\d+)?| \[clone [^\]]*\]|::\{\{closure\}\}|::\{closure#\d+\})+$`,
		)
	})
)

// Standard libraries are linked into the program or compiled beside it, so only their names give them away.
var (
	standardPrefixes = []string{
		"std::", "core::", "alloc::", "hashbrown::", "__", "_int_", "operator new", "operator delete",
		"java.", "javax.", "jdk.", "sun.", "org.openjdk.jmh.", "System.", "BenchmarkDotNet.", "benchmark::",
		"criterion::",
	}
	standardNames = strings.Fields("malloc calloc realloc free cfree memcpy memmove memset aeshashbody " +
		"memeqbody cmpbody indexbytebody gcWriteBarrier")
	standardGoPackages = strings.Fields(
		`archive bufio bytes cmp compress container context crypto database encoding errors fmt hash html image
		internal io iter log maps math mime net os path reflect regexp runtime slices
		sort strconv strings sync syscall testing text time unicode unique vendor`,
	)
)

func fileKind(file string) Kind {
	if systemFile().MatchString(file) {
		return Library
	}
	return Program
}

// baseName is the same for a function and its clones, and so in two builds.
func baseName(name string) string {
	if !strings.ContainsAny(name, ".{") {
		return name
	}
	return cloneSuffix().ReplaceAllString(name, "")
}

// withoutTypeArguments shortens "std::map<int, std::less<int> >::find" to "std::map::find".
func withoutTypeArguments(name string) string {
	var kept strings.Builder
	depth := 0
	for i, letter := range name {
		// Rust's "<T as Trait>::f", Java's "<init>", Python's "f.<lambda>" and C++'s operators have other brackets.
		opens := letter == '<' && i > 0 && name[i-1] != ':' && name[i-1] != '.' &&
			!strings.HasSuffix(strings.TrimRight(name[:i], "<"), "operator")
		switch {
		case opens || depth > 0 && letter == '<':
			depth++
		case depth > 0 && letter == '>':
			depth--
		case depth == 0:
			kept.WriteRune(letter)
		}
	}
	return kept.String()
}

// Own reports whether the frame is the program's own code, and not a standard library's, a runtime's or the kernel's.
func (f Frame) Own() bool {
	switch {
	case f.Kind == Library || f.Kind == Kernel || f.Kind == Unknown || f.Source == "runtime stubs":
		return false
	case f.File != "" && foreignSource().MatchString(f.File):
		return false
	case f.Kind == Interpreter && !strings.Contains(f.Name, "::"):
		// A script's function is named with its file; the rest is the interpreter itself.
		return strings.Contains(f.Name, ".") && strings.HasSuffix(f.Name, ")") && !strings.Contains(f.Name, "(node:") &&
			!strings.Contains(f.Name, "(<frozen")
	}
	name := baseName(f.Name)
	// A method of one of Rust's built-in types belongs to its trait, or without one to the standard library.
	if strings.HasPrefix(name, "<") && builtInType().MatchString(name) {
		var hasTrait bool
		_, name, hasTrait = strings.Cut(name, " as ")
		if !hasTrait {
			return false
		}
	}
	name = strings.TrimPrefix(strings.TrimLeft(name, "<&"), "mut ")
	if end := strings.IndexAny(name, "./"); end > 0 && slices.Contains(standardGoPackages, name[:end]) {
		return false
	}
	return !strings.HasSuffix(name, "@plt") && !strings.Contains(name, "(node:") &&
		!slices.Contains(standardNames, name) &&
		!slices.ContainsFunc(standardPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
