package classfile

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
)

// WithTraps gives the class file with some methods made to halt the JVM, which no benchmark can catch.
func (c *Class) WithTraps(names map[string]bool) ([]byte, error) {
	added := addedConstants{next: len(c.pool.constants)}
	trap := added.trap()
	count := (&reader{content: c.content[c.methodsStart:]}).number(2)
	var methods, madeUp []byte
	from := c.methodsStart + 2
	for _, m := range c.methods {
		switch {
		case !names[m.name]:
		case m.end > 0:
			const sizeBytes = 4
			variables := c.content[m.start+2 : m.start+4]
			methods = append(methods, c.content[from:m.start-sizeBytes]...)
			methods = append(methods, codeAttribute(trap, variables)...)
			from = m.end
		case m.name == initialiser:
			const static, oneAttribute = 0x0008, 1
			head := slices.Concat(short(static), added.text(initialiserName), added.text(initialiserTypes))
			madeUp = slices.Concat(head, short(oneAttribute), added.text("Code"), codeAttribute(trap, short(0)))
			count++
		}
	}
	if max(added.next, count) > math.MaxUint16 {
		return nil, errors.New("the class has no room for a trap")
	}
	return slices.Concat(
		c.content[:poolOffset], short(added.next), c.content[poolOffset+2:c.poolEnd], added.content,
		c.content[c.poolEnd:c.methodsStart], short(count), methods, c.content[from:c.methodsEnd], madeUp,
		c.content[c.methodsEnd:],
	), nil
}

// codeAttribute is all of one but its name.
func codeAttribute(code, variables []byte) []byte {
	const stackSize, handlers, attributes = 2, 0, 0
	return sized(slices.Concat(short(stackSize), variables, sized(code), short(handlers), short(attributes)))
}

// addedConstants go after a class's own.
type addedConstants struct {
	next    int
	content []byte
}

// add gives the new constant's number.
func (a *addedConstants) add(tag byte, parts ...[]byte) []byte {
	a.content = append(append(a.content, tag), slices.Concat(parts...)...)
	a.next++
	return short(a.next - 1)
}

func (a *addedConstants) text(text string) []byte {
	return a.add(tagUTF8, short(len(text)), []byte(text))
}

// trap is the code of Runtime.getRuntime().halt(1).
func (a *addedConstants) trap() []byte {
	runtime := a.add(tagClass, a.text("java/lang/Runtime"))
	method := func(name, types string) []byte {
		return a.add(tagMethod, runtime, a.add(tagNameAndType, a.text(name), a.text(types)))
	}
	return slices.Concat(
		[]byte{opInvokeStatic}, method("getRuntime", "()Ljava/lang/Runtime;"),
		[]byte{opOne, opInvokeVirtual}, method("halt", "(I)V"),
		[]byte{opNull, opThrow},
	)
}

func short(number int) []byte { return binary.BigEndian.AppendUint16(nil, uint16(number)) }

func sized(content []byte) []byte {
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(content))), content...)
}
