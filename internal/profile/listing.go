package profile

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"stepwatch/internal/profile/disasm"
)

var (
	hexNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`0x[0-9a-f]{5,}`) })
	// relativeOperand matches "rip+0x2f10" in Intel's syntax and "0x2f10(%rip)" in AT&T's.
	relativeOperand = sync.OnceValue(
		func() *regexp.Regexp { return regexp.MustCompile(`rip[+-]0x[0-9a-f]+|-?0x[0-9a-f]+\(%rip\)`) },
	)
)

// listing is one routine, decoded.
type listing struct {
	routine      *routine
	code         *machineCode
	instructions []disasm.Instruction
	weights      []float64
	source       *sourceText
}

// newListing returns nil if the code cannot be had or decoded.
func newListing(r *routine, syntax disasm.Syntax, source *sourceText) *listing {
	if r.code == nil || r.end-r.start > largestRoutine {
		return nil
	}
	l := &listing{routine: r, code: r.code(), source: source}
	if l.code == nil {
		return nil
	}
	l.instructions = disasm.Decode(l.code.arch, l.code.bytes, r.start, syntax)
	if len(l.instructions) == 0 {
		return nil
	}
	l.weights = make([]float64, len(l.instructions))
	for address, weight := range r.hits {
		l.weights[l.index(address)] += weight
	}
	return l
}

func (l *listing) annotate(s span, total float64) []Instruction {
	var annotated []Instruction
	for i := l.index(s.start); i <= l.index(s.end-1); i++ {
		decoded := l.instructions[i]
		instruction := Instruction{Address: Address(decoded.Address), Text: decoded.Text, Share: min(l.weights[i]/total, 1)}
		l.resolve(&instruction, decoded)
		instruction.Frames, instruction.Bytecode = l.code.describe(decoded)
		if frames := instruction.Frames; len(frames) > 0 && frames[0].File != "" && frames[0].Line > 0 {
			instruction.Source = shortPlace(frames[0].File, frames[0].Line)
			instruction.Code = l.source.line(frames[0].File, frames[0].Line)
		}
		annotated = append(annotated, instruction)
	}
	return annotated
}

// resolve names what an instruction refers to, and works out its shape.
func (l *listing) resolve(instruction *Instruction, decoded disasm.Instruction) {
	shape, label := decoded.Text, "…"
	inside := decoded.Refers >= l.routine.start && decoded.Refers < l.routine.end
	if inside && (decoded.Flow == disasm.Jump || decoded.Flow == disasm.Branch) {
		instruction.Target = Address(decoded.Refers)
	} else if decoded.Refers != 0 {
		if name := l.code.label(decoded.Refers); name != "" {
			instruction.Text, label = decoded.Text+" <"+name+">", baseName(name)
			if decoded.Flow != disasm.Straight {
				instruction.Callee = name
			}
		}
	}
	shape = hexNumber().ReplaceAllStringFunc(shape, func(digits string) string {
		if value, _ := strconv.ParseUint(
			digits,
			0,
			64,
		); value != decoded.Refers && !relativeOperand().MatchString(shape) &&
			l.code.isAddress(value) {
			return "…"
		}
		return digits
	})
	if decoded.Refers != 0 {
		shape = relativeOperand().ReplaceAllLiteralString(shape, Address(decoded.Refers).String())
		shape = strings.Replace(shape, Address(decoded.Refers).String(), label, 1)
	}
	if shape != instruction.Text {
		instruction.Shape = shape
	}
}
