// Package classfile tells which methods differ between two builds of a JVM class, and puts traps in them.
// It follows chapter 4 of the Java Virtual Machine Specification.
package classfile

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Class is a class file, with its constants spelt out wherever it refers to them, since any edit renumbers those.
type Class struct {
	content []byte
	pool    pool
	poolSum [sha256.Size]byte
	// These are places in the file.
	poolEnd, methodsStart, methodsEnd int
	// outline is all that can matter without a call of one of its methods.
	outline []string
	// methods include an initialiser, even if the file has none.
	methods []method
}

type method struct {
	// name has the types too, and text is all of the method but its lines and the names of its variables.
	name, text string
	// start and end bound the content of its Code attribute in the file. They are 0 if it has none.
	start, end int
}

const (
	magic                             = 0xcafebabe
	maxSize                           = 8 << 20
	poolOffset                        = 8
	initialiserName, initialiserTypes = "<clinit>", "()V"
	initialiser                       = initialiserName + initialiserTypes
)

var errDamaged = errors.New("it is no sound class file of at most 8 MiB")

// Parse reads a class file.
func Parse(content []byte) (*Class, error) {
	r := &reader{content: content}
	if r.number(4) != magic || len(content) > maxSize {
		return nil, errDamaged
	}
	version := r.number(4)
	c := &Class{content: content, pool: readPool(r)}
	c.poolEnd, c.poolSum = r.at, sha256.Sum256(content[min(poolOffset, r.at):r.at])
	flags, names := r.number(2), r.take(4)
	interfaces := r.take(2 * r.number(2))
	fields := c.readMembers(r)
	c.methodsStart = r.at
	methods := c.readMembers(r)
	c.methodsEnd = r.at
	attributes := c.readAttributes(r)
	if r.failed {
		return nil, errDamaged
	}
	for _, a := range attributes {
		if a.name == "BootstrapMethods" {
			c.pool.readBootstraps(&reader{content: a.content})
		}
	}
	c.outline = []string{
		fmt.Sprint(version, flags), c.pool.spellAll(names), c.pool.spellAll(interfaces), c.spellAttributes(attributes),
	}
	for _, m := range methods {
		c.addMethod(m)
	}
	c.addFields(fields)
	if c.pool.failed {
		return nil, errDamaged
	}
	return c, nil
}

// declare spells out a member. Reflection may read its annotations without any use of the class.
func (c *Class) declare(m member) string {
	declared := fmt.Sprintln(m.flags, m.name, c.spellAttributes(m.attributes))
	if slices.ContainsFunc(m.attributes, attribute.isAnnotation) {
		c.outline = append(c.outline, declared)
	}
	return declared
}

func (c *Class) addMethod(m member) {
	found := method{name: m.name, text: c.declare(m)}
	for _, a := range m.attributes {
		if a.name == "Code" {
			found.start, found.end = a.start, a.start+len(a.content)
			found.text += c.pool.spellCode(&reader{content: a.content})
		}
	}
	if found.end == 0 { // it takes no trap
		c.outline = append(c.outline, found.text)
	}
	c.methods = append(c.methods, found)
}

// addFields counts them as part of the initialiser, which runs before any of them exists.
func (c *Class) addFields(fields []member) {
	at := slices.IndexFunc(c.methods, func(m method) bool { return m.name == initialiser })
	if at < 0 {
		at = len(c.methods)
		c.methods = append(c.methods, method{name: initialiser, text: initialiser})
	}
	var text strings.Builder
	for _, field := range fields {
		text.WriteString(c.declare(field))
	}
	c.methods[at].text += text.String()
}

// Difference is how a class differs from another version of it.
type Difference struct {
	// Methods names those that the other lacks or has in another form, and HasOwn says that it lacks some.
	Methods map[string]bool
	HasOwn  bool
	// Confined says that nothing else differs.
	Confined bool
}

// Differ takes nil for a class that the other side lacks.
func (c *Class) Differ(other *Class) Difference {
	difference := Difference{Methods: map[string]bool{}, Confined: other == nil || slices.Equal(c.outline, other.outline)}
	theirs := map[string]string{}
	if other != nil {
		for _, m := range other.methods {
			theirs[m.name] = m.text
		}
	}
	for _, m := range c.methods {
		if text, shared := theirs[m.name]; text != m.text {
			difference.Methods[m.name] = true
			difference.HasOwn = difference.HasOwn || !shared
		}
	}
	return difference
}

type member struct {
	flags      int
	name       string
	attributes []attribute
}

type attribute struct {
	name    string
	content []byte
	start   int
}

func (a attribute) isAnnotation() bool { return strings.HasPrefix(a.name, "RuntimeVisible") }

func (c *Class) readMembers(r *reader) (members []member) {
	for left := r.number(2); left > 0 && !r.failed; left-- {
		flags, name, types := r.number(2), r.number(2), r.number(2)
		members = append(members, member{flags, c.pool.text(name) + c.pool.text(types), c.readAttributes(r)})
	}
	return members
}

func (c *Class) readAttributes(r *reader) (attributes []attribute) {
	for left := r.number(2); left > 0 && !r.failed; left-- {
		name, size := c.pool.text(r.number(2)), r.number(4)
		start := r.at
		attributes = append(attributes, attribute{name, r.take(size), start})
	}
	return attributes
}

// spellAttributes leaves out code, and what only serves code, compilers and debuggers.
// The bytes of an unknown attribute stand with all the constants, since it may refer to any.
func (c *Class) spellAttributes(attributes []attribute) string {
	var text strings.Builder
	for _, a := range attributes {
		r := &reader{content: a.content}
		switch a.name {
		case "Code", "BootstrapMethods", "InnerClasses", "NestMembers", "EnclosingMethod", "MethodParameters",
			"SourceFile", "SourceDebugExtension", "Deprecated", "Exceptions", "RuntimeInvisibleAnnotations",
			"RuntimeInvisibleParameterAnnotations", "RuntimeInvisibleTypeAnnotations":
		case "ConstantValue", "Signature", "NestHost":
			fmt.Fprintln(&text, a.name, c.pool.spellAll(a.content))
		case "RuntimeVisibleAnnotations":
			for left := r.number(2); left > 0 && !r.failed; left-- {
				c.pool.spellAnnotation(&text, r)
			}
		default:
			fmt.Fprintf(&text, "%s %x %x\n", a.name, a.content, c.poolSum)
		}
		c.pool.failed = c.pool.failed || r.failed
	}
	return text.String()
}

// reader gives zeros past the end, and notes that.
type reader struct {
	content []byte
	at      int
	failed  bool
}

func (r *reader) take(size int) []byte {
	if size < 0 || size > len(r.content)-r.at {
		r.at, r.failed = len(r.content), true
		return nil
	}
	r.at += size
	return r.content[r.at-size : r.at]
}

// number has at most four bytes.
func (r *reader) number(size int) int {
	var padded [4]byte
	copy(padded[4-size:], r.take(size))
	return int(binary.BigEndian.Uint32(padded[:]))
}
