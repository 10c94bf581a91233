package jit

import (
	"path"
	"regexp"
	"strings"
	"sync"
)

// The tiers that are not a runtime's own words.
const (
	tierInterpreter = "interpreter"
	tierStubs       = "runtime stubs"
	tierUnknown     = "JIT code"
	// TierPython marks the trampolines through which CPython names its frames.
	TierPython = "Python"
)

var (
	// int32 [app] Program::Hot(int32[])[OptimizedTier1]
	dotnetName = sync.OnceValue(
		func() *regexp.Regexp { return regexp.MustCompile(`\[[^\[\]]+\] ([^ ]*?::[^(]+)\(.*\[(\w+)\]$`) },
	)
	// JS:*hotLoop /srv/hot.js:2:17
	v8Name = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(
			`^(?:JS|LazyCompile|Function|Script|Eval|InterpretedFunction):([~^+*]?)'?(.*?) ?((?:file://|/).*:\d+|\S+:\d+):\d+$`,
		)
	})
	// int demo.Hot.hotLoop(int[])
	javaName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\S+ (\S+)\.([^.(]+)\(.*\)$`) })
)

// setName splits a runtime's label into the method, which is the same in every tier, and the tier.
func (b *Blob) setName(label string) {
	b.Name, b.Tier = label, tierStubs
	if rest, isPython := strings.CutPrefix(label, "py::"); isPython {
		function, file, _ := strings.Cut(rest, ":")
		b.Name, b.Tier, b.Interpreted = function+" ("+shortPath(file)+")", TierPython, true
		b.File = file
	} else if match := v8Name().FindStringSubmatch(label); match != nil {
		b.setV8Name(match[1], match[2], match[3])
	} else if match := dotnetName().FindStringSubmatch(label); match != nil {
		b.Name, b.Tier = match[1], ".NET "+match[2]
	} else if match := javaName().FindStringSubmatch(label); match != nil {
		b.Name, b.Tier = match[1]+"::"+match[2], tierUnknown
	} else if label == "Interpreter" || strings.HasPrefix(label, "BytecodeHandler:") {
		b.Tier, b.Interpreted = tierInterpreter, true
	}
}

func (b *Blob) setV8Name(marker, function, place string) {
	file := place[:strings.LastIndexByte(place, ':')]
	b.File = strings.TrimPrefix(file, "file://")
	if function == "" { // only its line tells one anonymous function from another
		function = "anonymous"
	} else {
		place = file
	}
	b.Name = function + " (" + shortPath(place) + ")"
	switch marker {
	case "*":
		b.Tier = "V8 TurboFan"
	case "+":
		b.Tier = "V8 Maglev"
	case "^":
		b.Tier = "V8 Sparkplug"
	default:
		b.Tier, b.Interpreted = tierInterpreter, true
	}
}

// shortPath drops the folder, which differs between two checkouts.
func shortPath(file string) string {
	if strings.HasPrefix(file, "node:") {
		return file
	}
	return path.Base(file)
}
