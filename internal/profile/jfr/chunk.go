package jfr

import (
	"strconv"
	"unicode/utf16"
)

// maxNesting is far above what the JDK writes, and stops a type that holds itself.
const maxNesting = 16

// chunk is a part of a recording that describes its own types. Values are left in place and read when needed.
type chunk struct {
	data      []byte
	classes   map[uint64]*class
	constants map[constantKey]int
	damaged   bool
}

type class struct {
	name   string
	fields []field
}

type field struct {
	name            string
	class           uint64
	constant, array bool
}

type constantKey struct {
	class *class
	id    uint64
}

// object is a value's type and place. The zero object is null.
type object struct {
	class *class
	at    int
}

// member finds an object's field, following a reference to a constant.
func (c *chunk) member(of object, name string) object {
	if of.class == nil {
		return object{}
	}
	in := &cursor{c, of.at}
	for _, f := range of.class.fields {
		kind := c.classes[f.class]
		switch {
		case f.name != name:
			in.skipField(f, 0)
		case !f.constant:
			return object{kind, in.at}
		default:
			if at, found := c.constants[constantKey{kind, in.integer()}]; found {
				return object{kind, at}
			}
			return object{}
		}
	}
	return object{}
}

func (c *chunk) text(value object) string {
	if value.class == nil {
		return ""
	}
	return (&cursor{c, value.at}).text()
}

func (c *chunk) number(value object) int64 {
	if value.class == nil {
		return 0
	}
	return int64((&cursor{c, value.at}).integer())
}

func (c *chunk) readMetadata(at int) {
	in := &cursor{c, at}
	for range 5 { // size, type, start, duration and version
		in.integer()
	}
	words := map[uint64]string{}
	for i := range in.count() {
		words[uint64(i)] = in.text()
	}
	in.readElement(words, nil, 0)
}

// readElement reads one element of the metadata's tree, of which only classes and their fields matter.
func (in *cursor) readElement(words map[uint64]string, parent *class, depth int) {
	element, attributes := words[in.integer()], map[string]string{}
	for range in.count() {
		name := words[in.integer()]
		attributes[name] = words[in.integer()]
	}
	var defined *class
	if element == "class" {
		id, _ := strconv.ParseUint(attributes["id"], 10, 64)
		defined = &class{name: attributes["name"]}
		in.classes[id] = defined
	} else if element == "field" && parent != nil {
		id, _ := strconv.ParseUint(attributes["class"], 10, 64)
		parent.fields = append(
			parent.fields,
			field{attributes["name"], id, attributes["constantPool"] == "true", attributes["dimension"] == "1"},
		)
	}
	in.damaged = in.damaged || depth > maxNesting
	for range in.count() {
		in.readElement(words, defined, depth+1)
	}
}

// cursor reads values; once the chunk is found damaged, it reads only zeros.
type cursor struct {
	*chunk
	at int
}

func (in *cursor) take(size int) []byte {
	in.damaged = in.damaged || size > len(in.data)-in.at
	if in.damaged {
		return nil
	}
	in.at += size
	return in.data[in.at-size : in.at]
}

// integer reads seven bits a byte, but for the ninth byte, which has eight.
func (in *cursor) integer() (value uint64) {
	for shift := 0; ; shift += 7 {
		next := in.take(1)
		if next == nil {
			return 0
		}
		if next[0] < 0x80 || shift == 56 {
			return value | uint64(next[0])<<shift
		}
		value |= uint64(next[0]&0x7f) << shift
	}
}

// count reads a size, or a number of things, which cannot exceed the chunk's bytes.
func (in *cursor) count() int {
	value := in.integer()
	in.damaged = in.damaged || value > uint64(len(in.data))
	if in.damaged {
		return 0
	}
	return int(value)
}

func (in *cursor) text() string {
	const constant, utf8, characters, latin1 = 2, 3, 4, 5
	var units []uint16
	switch in.integer() {
	case constant:
		in.integer()
	case utf8:
		return string(in.take(in.count()))
	case characters:
		for range in.count() {
			units = append(units, uint16(in.integer()))
		}
	case latin1:
		for _, character := range in.take(in.count()) {
			units = append(units, uint16(character))
		}
	}
	return string(utf16.Decode(units))
}

func (in *cursor) skip(kind *class, depth int) {
	in.damaged = in.damaged || kind == nil || depth > maxNesting
	if in.damaged {
		return
	}
	switch kind.name {
	case "boolean", "byte":
		in.take(1)
	case "float":
		in.take(4)
	case "double":
		in.take(8)
	case "char", "short", "int", "long":
		in.integer()
	case "java.lang.String":
		in.text()
	default:
		in.damaged = len(kind.fields) == 0 // every value must take some bytes, or skipping would not end
		for _, f := range kind.fields {
			in.skipField(f, depth+1)
		}
	}
}

func (in *cursor) skipField(f field, depth int) {
	count := 1
	if f.array {
		count = in.count()
	}
	for range count {
		if f.constant {
			in.integer()
		} else {
			in.skip(in.classes[f.class], depth)
		}
	}
}
