package profile

import (
	"bufio"
	"compress/gzip"
	"io"
	"path"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"

	"stepwatch/internal/bench"
	"stepwatch/internal/profile/object"
)

// heapLog is heaptrack's data: a line for each string, address, stack, kind of block, allocation and release.
// Numbers are hexadecimal, and the tables count from 1, but for that of the blocks.
type heapLog struct {
	*collector
	texts []string
	// addresses has the frames at each, innermost first.
	addresses [][]int32
	stacks    []heapStack
	blocks    []heapBlock
	// pending has the blocks whose live count changed since the last peak.
	pending    []uint64
	size, peak int64
}

type heapStack struct{ address, caller uint64 }

// heapBlock counts the allocations of one size from one stack.
type heapBlock struct {
	size, made, live, atPeak int64
	stack                    uint64
	pending                  bool
}

func readHeaptrack(in io.Reader, title string, options Options) (*Profile, error) {
	unpacked, err := unpack(bufio.NewReader(in))
	if err != nil {
		return nil, err
	}
	defer func() { _ = unpacked.Close() }()
	log := &heapLog{
		collector: newCollector(title, options),
		texts:     []string{""},
		addresses: [][]int32{nil},
		stacks:    []heapStack{{}},
	}
	lines := bufio.NewScanner(unpacked)
	lines.Buffer(nil, maxFoldedLine)
	for lines.Scan() {
		log.readLine(lines.Text())
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	p := log.profile
	p.Resource, p.Event, p.Unit = Memory, options.Event, bench.Bytes
	if options.Event == EventAllocations {
		p.Unit = bench.Count
	}
	for _, block := range log.blocks {
		weights := map[string]int64{
			EventAllocations: block.made,
			EventBytes:       block.made * block.size,
			EventPeak:        block.atPeak * block.size,
		}
		if frames := log.frames(block.stack); len(frames) > 0 {
			log.add(frames, float64(weights[options.Event]))
			p.Samples += weights[options.Event] // nothing is left to chance
		}
	}
	return log.finish(), nil
}

// unpack undoes zstd, or gzip, which heaptrack uses where zstd is not installed.
func unpack(in *bufio.Reader) (io.ReadCloser, error) {
	if start, _ := in.Peek(2); string(start) == "\x1f\x8b" {
		return gzip.NewReader(in)
	}
	decoder, err := zstd.NewReader(in)
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

func element[T any](table []T, index uint64) (value T) {
	if index < uint64(len(table)) {
		return table[index]
	}
	return value
}

func (l *heapLog) readLine(line string) {
	kind, rest, _ := strings.Cut(line, " ")
	if kind == "s" {
		_, text, _ := strings.Cut(rest, " ") // after its length
		l.texts = append(l.texts, text)
		return
	}
	numbers := make([]uint64, 0, 8)
	for field := range strings.FieldsSeq(rest) {
		number, _ := strconv.ParseUint(field, 16, 64)
		numbers = append(numbers, number)
	}
	first, second := element(numbers, 0), element(numbers, 1)
	switch kind {
	case "i":
		l.addAddress(element(l.texts, second), numbers[min(2, len(numbers)):])
	case "t":
		l.stacks = append(l.stacks, heapStack{first, second})
	case "a":
		l.blocks = append(l.blocks, heapBlock{size: int64(first), stack: second})
	case "+":
		l.change(first, 1)
	case "-":
		l.change(first, -1)
	}
}

// addAddress takes a function, a file and a line for each frame.
func (l *heapLog) addAddress(module string, positions []uint64) {
	var frames []int32
	for len(frames) == 0 || len(positions) > 0 {
		name := object.Demangle(element(l.texts, element(positions, 0)))
		frames = append(frames, l.intern(Frame{
			Name: pick(
				name == "",
				bracketed(path.Base(module)),
				withoutParameters(name),
			),
			Source:  path.Base(module),
			Kind:    fileKind(module),
			File:    element(l.texts, element(positions, 1)),
			Line:    int(element(positions, 2)),
			Inlined: len(positions) > 3,
		}))
		positions = positions[min(3, len(positions)):]
	}
	l.addresses = append(l.addresses, frames)
}

// withoutParameters spells a name that heaptrack demangled as object.Demangle would.
func withoutParameters(name string) string {
	name = strings.TrimSuffix(name, " const")
	depth := 0
	for i := len(name) - 1; i > 0 && strings.HasSuffix(name, ")"); i-- {
		depth += strings.Count(name[i:i+1], ")") - strings.Count(name[i:i+1], "(")
		if depth == 0 {
			return name[:i]
		}
	}
	return name
}

func (l *heapLog) change(index uint64, by int64) {
	if index >= uint64(len(l.blocks)) {
		return
	}
	block := &l.blocks[index]
	block.made += max(by, 0)
	block.live += by
	if !block.pending {
		block.pending = true
		l.pending = append(l.pending, index)
	}
	l.size += by * block.size
	if l.size <= l.peak {
		return
	}
	for _, changed := range l.pending {
		l.blocks[changed].atPeak, l.blocks[changed].pending = l.blocks[changed].live, false
	}
	l.peak, l.pending = l.size, l.pending[:0]
}

func (l *heapLog) frames(stack uint64) (frames []int32) {
	for stack != 0 && len(frames) < maxDepth {
		at := element(l.stacks, stack)
		frames = append(frames, element(l.addresses, at.address)...)
		stack = min(at.caller, stack-1) // a caller comes first
	}
	return frames
}
