//go:build linux

package main

import (
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"stepwatch/bench/internal/markdown"
	"stepwatch/internal/profile"
	"stepwatch/internal/profile/disasm"
	"stepwatch/internal/profile/object"
)

// recording is a perf.data file that perf made by itself.
type recording struct{ name, path, program string }

func (r *rig) record(name string, flags []string, program ...string) recording {
	path := filepath.Join(r.dir, name+".data")
	args := []string{"perf", "record", "-q", "-N", "--no-bpf-event", "-o", path, "-e", "cpu-clock:u", "--user-callchains"}
	run(r.dir, append(append(append(args, flags...), "--"), program...)...)
	return recording{name, path, program[0]}
}

func (r *rig) smallRecordings() []recording {
	if r.recordings == nil {
		for _, l := range []language{c, cpp, rust, golang} {
			r.recordings = append(r.recordings, r.record(l.name, []string{"-g", "-F", "10000"}, r.compile(l)...))
		}
	}
	return r.recordings
}

var (
	reportLine   = regexp.MustCompile(`(?m)^ *([\d.]+)% +\[.\] (.*?) *(?:-  +- *)?$`)
	annotateLine = regexp.MustCompile(`(?m)^ *([\d.]+) +: +([0-9a-f]+): `)
	objdumpLine  = regexp.MustCompile(`(?m)^ *([0-9a-f]+):\t`)
)

func (rec recording) report() []string {
	return []string{"perf", "report", "-i", rec.path, "--stdio", "--no-children", "--sort=symbol", "-g", "none"}
}

func (rec recording) annotate(symbol string) []string {
	return []string{"perf", "annotate", "-i", rec.path, "--stdio", "-s", symbol}
}

func number(digits string) float64 { return must(strconv.ParseFloat(digits, 64)) }

func address(digits string) uint64 { return must(strconv.ParseUint(digits, 16, 64)) }

// methodGap is the largest difference, in points, from perf report's share of a function.
func methodGap(rec recording, p *profile.Profile) (gap float64, compared int) {
	differences := map[string]float64{}
	output := run("", rec.report()...)
	for _, match := range reportLine.FindAllStringSubmatch(output, -1) {
		differences[object.Demangle(match[2])] += number(match[1])
	}
	for _, method := range p.Methods {
		differences[method.Name] -= 100 * method.Share
	}
	for _, difference := range differences {
		gap = max(gap, math.Abs(difference))
	}
	return gap, len(differences)
}

// instructionGap is the same for the instructions of the listed functions, by perf annotate, whose shares are of the function.
func instructionGap(rec recording, p *profile.Profile) (gap float64, compared int) {
	for _, region := range p.Regions {
		method := p.Methods[slices.IndexFunc(p.Methods, func(m profile.Method) bool { return m.Name == region.Method })]
		theirs := map[uint64]float64{}
		output := run("", rec.annotate(region.Method)...)
		for _, match := range annotateLine.FindAllStringSubmatch(output, -1) {
			theirs[address(match[2])] = number(match[1])
		}
		for _, instruction := range region.Instructions {
			share, listed := theirs[uint64(instruction.Address)]
			if !listed {
				share = math.Inf(1)
			}
			gap, compared = max(gap, math.Abs(share-100*instruction.Share/method.Share)), compared+1
		}
	}
	return gap, compared
}

func (r *rig) agreement() {
	fmt.Println()
	markdown.Header("Recording", "Samples", "Functions", "Largest gap to perf report", "Instructions", "Largest gap to perf annotate")
	for _, rec := range r.smallRecordings() {
		p := runJSON[*profile.Profile](r.dir, r.stepwatch, "profile", "--format=json", "--threshold=2%", rec.path)
		methods, functions := methodGap(rec, p)
		instructions, listed := instructionGap(rec, p)
		markdown.Row(rec.name, fmt.Sprint(p.Samples), fmt.Sprint(functions), fmt.Sprintf("%.2f points", methods), fmt.Sprint(listed), fmt.Sprintf("%.2f points", instructions))
	}
}

// boundaryFaults decodes each function of a file as a listing would, and counts
// the addresses at which only one of objdump and we see an instruction.
func boundaryFaults(path string) (faults, compared int) {
	file := must(object.Open(path))
	defer file.Close()
	output := run("", "objdump", "-d", "-z", "-j", ".text", "--no-show-raw-insn", path)
	ours, ends := map[uint64]bool{}, map[uint64]uint64{}
	for _, match := range objdumpLine.FindAllStringSubmatch(output, -1) {
		at := address(match[1])
		function, found := file.Function(at)
		if end, known := ends[function.Start]; !found || known && at >= end { // padding between functions
			continue
		}
		if _, known := ends[function.Start]; !known {
			ends[function.Start] = function.End
			for _, instruction := range disasm.Decode(file.Arch, file.Code(function.Start, function.End), function.Start, disasm.Intel) {
				ours[instruction.Address] = true
			}
		}
		if compared++; !ours[at] {
			faults++
		}
		delete(ours, at)
	}
	return faults + len(ours), compared
}

func (r *rig) boundaries() {
	fmt.Println()
	markdown.Header("File", "Instructions", "Boundaries that differ from objdump's")
	for _, rec := range r.smallRecordings() {
		faults, compared := boundaryFaults(rec.program)
		markdown.Row(rec.name+" program", fmt.Sprint(compared), fmt.Sprint(faults))
	}
	for _, library := range []string{"libc.so.6", "libm.so.6", "libstdc++.so"} {
		path := run("", "gcc", "-print-file-name="+library)
		faults, compared := boundaryFaults(strings.TrimSpace(path))
		markdown.Row(library, fmt.Sprint(compared), fmt.Sprint(faults))
	}
}
