package profile

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/text"
)

const maxFoldedLine = 4 << 20

// foldedKinds are the marks that FlameGraph's scripts and async-profiler put after a name.
var foldedKinds = map[string]Frame{
	"_[k]": {Source: kernelName, Kind: Kernel},
	"_[j]": {Source: "JIT code", Kind: JIT},
	"_[1]": {Source: "c1", Kind: JIT},
	"_[0]": {Source: "interpreter", Kind: Interpreter},
	"_[i]": {Source: "JIT code", Kind: JIT, Inlined: true},
}

// readFolded reads lines of "root;caller;leaf COUNT".
func readFolded(in io.Reader, title string, options Options) (*Profile, error) {
	c := newCollector(title, options)
	if err := c.addFolded(in, foldedFrame, func(Frame) bool { return true }); err != nil {
		return nil, err
	}
	return c.finish(), nil
}

// addFolded leaves out the frames that frameOf refuses, and the stacks whose leaves are not wanted.
func (c *collector) addFolded(
	in io.Reader,
	frameOf func(label string) (Frame, bool),
	wanted func(leaf Frame) bool,
) error {
	c.profile.Event, c.profile.Unit = "samples", bench.Count
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxFoldedLine)
	lines.Split(anyLineEnd)
	ids := map[string]int32{}
	var frames []int32
	for number := 1; lines.Scan(); number++ {
		// The start is kept, since py-spy writes a thread that has no frames as a space and a count.
		line := strings.TrimRight(lines.Text(), " \t")
		if line == "" || strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		cut := strings.LastIndexAny(line, " \t")
		weight, err := strconv.ParseFloat(line[cut+1:], 64)
		if cut < 0 || err != nil || !(weight >= 0 && weight < math.MaxInt64) {
			return fmt.Errorf("line %d is not a stack and a count, such as \"main;parse 12\"; stepwatch opens perf.data, "+
				"pprof, JFR and folded stacks", number)
		}
		frames = frames[:0]
		for name := range strings.SplitSeq(line[:cut], ";") {
			id, known := ids[name]
			if !known {
				name = strings.Clone(name)
				id = -1
				if frame, isFrame := frameOf(strings.TrimSpace(name)); isFrame {
					id = c.intern(frame)
				}
				ids[name] = id
			}
			if id >= 0 {
				frames = append(frames, id)
			}
		}
		slices.Reverse(frames)
		if len(frames) > 0 && wanted(c.Frames[frames[0]]) {
			c.add(frames, weight)
			c.profile.Samples += int64(math.Ceil(weight))
		}
	}
	return lines.Err()
}

// anyLineEnd also ends a line at a lone carriage return, which would otherwise join all stacks into one.
func anyLineEnd(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if end := bytes.IndexAny(data, "\r\n"); end >= 0 && end+1 < len(data) && data[end] == '\r' && data[end+1] != '\n' {
		return end + 1, data[:end], nil
	}
	return bufio.ScanLines(data, atEOF)
}

func foldedFrame(name string) (Frame, bool) {
	if frame, isPython := pythonFrame(name); isPython {
		return frame, true
	}
	const markSize = 4
	if frame, marked := foldedKinds[name[max(len(name)-markSize, 0):]]; marked {
		frame.Name = name[:len(name)-markSize]
		return frame, true
	}
	return Frame{Name: cmp.Or(name, unknownName), Source: string(Program), Kind: Program}, true
}

// WriteFolded writes a line for each stack, as flamegraph.pl and speedscope read them. Counts are samples.
func (p *Profile) WriteFolded(w io.Writer) error {
	names := make([]string, len(p.Stacks.Frames))
	for id, frame := range p.Stacks.Frames {
		names[id] = strings.ReplaceAll(text.Line(frame.Name), ";", ":")
	}
	stacks := map[string]float64{}
	var path []string
	p.Stacks.each(func(frames []int32, weight float64) {
		path = path[:0]
		for _, frame := range slices.Backward(frames) {
			path = append(path, names[frame])
		}
		stacks[strings.Join(path, ";")] += weight
	})
	out := bufio.NewWriter(w)
	for _, stack := range slices.Sorted(maps.Keys(stacks)) {
		_, _ = fmt.Fprintf(out, "%s %d\n", stack, p.samplesOf(stacks[stack])) // Flush reports the error
	}
	return out.Flush()
}

// samplesOf turns a weight into the number of average samples that it is worth.
func (p *Profile) samplesOf(weight float64) int64 {
	return max(int64(math.Round(weight/p.Total*float64(p.Samples))), 1)
}
