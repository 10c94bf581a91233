package classfile

import (
	"crypto/sha256"
	"fmt"
	"io"
	"strings"
)

// The kinds of constant.
const (
	tagUTF8          = 1
	tagLong          = 5
	tagDouble        = 6
	tagClass         = 7
	tagMethod        = 10
	tagNameAndType   = 12
	tagMethodHandle  = 15
	tagDynamic       = 17
	tagInvokeDynamic = 18
)

// constantShapes has, for each kind but text, how many of its bytes are plain and how many then number other constants.
var constantShapes = map[int][2]int{
	3: {4, 0}, 4: {4, 0}, tagLong: {8, 0}, tagDouble: {8, 0},
	tagClass: {0, 2}, 8: {0, 2}, 16: {0, 2}, 19: {0, 2}, 20: {0, 2},
	9: {0, 4}, tagMethod: {0, 4}, 11: {0, 4}, tagNameAndType: {0, 4},
	tagMethodHandle: {1, 2}, tagDynamic: {2, 2}, tagInvokeDynamic: {2, 2},
}

type constant struct {
	tag           int
	plain, others []byte
	// spelt is set once it is known, and entered while it is worked out.
	spelt   string
	entered bool
}

type pool struct {
	constants []constant
	// bootstraps has the numbers of the constants that make each dynamic one.
	bootstraps [][]byte
	// depth is that of the annotation being read, and copied counts the bytes of the names that were given out.
	depth, copied int
	failed        bool
}

func readPool(r *reader) pool {
	constants := make([]constant, r.number(2))
	for i := 1; i < len(constants) && !r.failed; i++ {
		tag := r.number(1)
		shape, known := constantShapes[tag]
		if tag == tagUTF8 {
			shape[0] = r.number(2)
		} else if !known {
			r.failed = true
		}
		constants[i] = constant{tag: tag, plain: r.take(shape[0]), others: r.take(shape[1])}
		if tag == tagLong || tag == tagDouble { // each takes two numbers
			i++
		}
	}
	return pool{constants: constants}
}

func (p *pool) readBootstraps(r *reader) {
	for left := r.number(2); left > 0 && !r.failed; left-- {
		handle := r.take(2)
		p.bootstraps = append(p.bootstraps, append(handle[:len(handle):len(handle)], r.take(2*r.number(2))...))
	}
}

func (p *pool) text(number int) string {
	if number >= len(p.constants) || p.copied > maxSize {
		p.failed = true
		return ""
	}
	p.copied += len(p.constants[number].plain)
	return string(p.constants[number].plain)
}

// spell gives a digest of a constant and of those that it is made of.
func (p *pool) spell(number int) string {
	if number >= len(p.constants) || p.constants[number].entered && p.constants[number].spelt == "" {
		p.failed = true
		return ""
	}
	c := &p.constants[number]
	if c.entered {
		return c.spelt
	}
	c.entered = true
	own := string(c.plain)
	if c.tag == tagDynamic || c.tag == tagInvokeDynamic {
		if at := (&reader{content: c.plain}).number(2); at < len(p.bootstraps) {
			own = p.spellAll(p.bootstraps[at])
		} else {
			p.failed = true
		}
	}
	c.spelt = fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendln(nil, c.tag, own, p.spellAll(c.others))))
	return c.spelt
}

// spellAll takes a row of constants' numbers.
func (p *pool) spellAll(numbers []byte) string {
	var text strings.Builder
	for r := (reader{content: numbers}); r.at < len(numbers); {
		text.WriteString(p.spell(r.number(2)))
	}
	return text.String()
}

func (p *pool) spellAnnotation(text io.Writer, r *reader) {
	fmt.Fprint(text, "@", p.spellAll(r.take(2)))
	for left := r.number(2); left > 0 && !r.failed; left-- {
		fmt.Fprint(text, " ", p.spellAll(r.take(2)))
		p.spellElement(text, r)
	}
}

const maxAnnotationDepth = 100

func (p *pool) spellElement(text io.Writer, r *reader) {
	p.depth++
	defer func() { p.depth-- }()
	switch kind := r.number(1); {
	case p.depth > maxAnnotationDepth:
		r.failed = true
	case kind == '@':
		p.spellAnnotation(text, r)
	case kind == '[':
		for left := r.number(2); left > 0 && !r.failed; left-- {
			p.spellElement(text, r)
		}
	case kind == 'e':
		fmt.Fprint(text, p.spellAll(r.take(4)))
	default:
		fmt.Fprint(text, p.spellAll(r.take(2)))
	}
	fmt.Fprint(text, ";")
}
