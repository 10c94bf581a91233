package jfr

import (
	"encoding/binary"
	"reflect"
	"slices"
	"strconv"
	"testing"
)

// The classes of a small recording. Lower numbers belong to the metadata and to checkpoints.
const (
	intClass = iota + 2
	stringClass
	symbolClass
	ownerClass
	methodClass
	frameTypeClass
	frameClass
	traceClass
	sampleClass
)

var smallClasses = []class{
	intClass:       {name: "int"},
	stringClass:    {name: "java.lang.String"},
	symbolClass:    {"Symbol", []field{{name: "string", class: stringClass}}},
	ownerClass:     {"Class", []field{reference("name", symbolClass)}},
	methodClass:    {"Method", []field{reference("type", ownerClass), reference("name", symbolClass)}},
	frameTypeClass: {"FrameType", []field{{name: "description", class: stringClass}}},
	frameClass: {"StackFrame", []field{
		reference("method", methodClass), {name: "lineNumber", class: intClass}, reference("type", frameTypeClass),
	}},
	traceClass:  {"StackTrace", []field{{name: "frames", class: frameClass, array: true}}},
	sampleClass: {Execution, []field{reference("stackTrace", traceClass)}},
}

func reference(name string, class uint64) field {
	return field{name: name, class: class, constant: true}
}

func integers(values ...int) (data []byte) {
	for _, value := range values {
		data = binary.AppendUvarint(data, uint64(value))
	}
	return data
}

func utf8Text(text string) []byte { return append(integers(3, len(text)), text...) }

// event pads its size to four bytes, as the JDK does.
func event(kind int, parts ...[]byte) []byte {
	body := append(integers(kind), slices.Concat(parts...)...)
	size := len(body) + 4
	return append([]byte{byte(size) | 0x80, byte(size>>7) | 0x80, byte(size>>14) | 0x80, byte(size >> 21)}, body...)
}

func checkpoint(class int, constants ...[]byte) []byte {
	pool := integers(0, 0, 0, 0, 1, class, len(constants))
	for id, constant := range constants {
		pool = slices.Concat(pool, integers(id), constant)
	}
	return event(checkpointEvent, pool)
}

func metadata(classes []class) []byte {
	var words [][]byte
	word := func(text string) int {
		words = append(words, utf8Text(text))
		return len(words) - 1
	}
	tree := integers(word("root"), 0, len(classes))
	name, id, classWord, fieldWord := word("name"), word("id"), word("class"), word("field")
	pool, dimension, yes, one := word("constantPool"), word("dimension"), word("true"), word("1")
	onlyIf := map[bool][2]int{true: {yes, one}}
	for number, c := range classes {
		tree = append(tree, integers(classWord, 2, id, word(strconv.Itoa(number)), name, word(c.name), len(c.fields))...)
		for _, f := range c.fields {
			tree = append(tree, integers(fieldWord, 4, name, word(f.name), classWord, word(strconv.Itoa(int(f.class))))...)
			tree = append(tree, integers(pool, onlyIf[f.constant][0], dimension, onlyIf[f.array][1], 0)...)
		}
	}
	return event(0, integers(0, 0, 0, len(words)), slices.Concat(words...), tree)
}

func recording(events ...[]byte) []byte {
	file := slices.Concat(make([]byte, headerSize), metadata(smallClasses), slices.Concat(events...))
	copy(file, Magic)
	binary.BigEndian.PutUint64(file[8:], uint64(len(file)))
	binary.BigEndian.PutUint64(file[24:], headerSize)
	return file
}

func smallRecording() []byte {
	return recording(
		event(sampleClass, integers(0)),
		checkpoint(symbolClass, utf8Text("demo/Hot"), utf8Text("sum"), utf8Text("main")),
		checkpoint(ownerClass, integers(0)),
		checkpoint(methodClass, integers(0, 1), integers(0, 2)),
		checkpoint(frameTypeClass, utf8Text("Inlined"), utf8Text("Interpreted")),
		checkpoint(traceClass, integers(2, 0, 12, 0, 1, 30, 1)),
		event(sampleClass, integers(0)),
	)
}

func TestSamplesFindTheirStackInAnyCheckpoint(t *testing.T) {
	var stacks [][]Frame
	var sums []Sum
	err := Read(smallRecording(), Execution, func(stack []Frame, sum Sum) {
		stacks = append(stacks, stack)
		sums = append(sums, sum)
	})
	want := [][]Frame{{{"demo.Hot::sum", "Inlined", 12}, {"demo.Hot::main", "Interpreted", 30}}}
	if err != nil || !reflect.DeepEqual(stacks, want) || !slices.Equal(sums, []Sum{{2, 2}}) {
		t.Errorf("got %v with %v, %v", stacks, sums, err)
	}
}
