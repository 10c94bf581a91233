package profile

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/grafana/jfr-parser/parser"
	"github.com/grafana/jfr-parser/parser/types"

	"stepwatch/internal/bench"
)

const jfrMagic = "FLR\x00"

// readJFR reads the execution samples of a Java Flight Recorder file.
func readJFR(in io.Reader, title string, options Options) (p *Profile, err error) {
	content, err := readAll(in)
	if err != nil {
		return nil, err
	}
	defer func() { // the parser trusts the sizes in the file
		if recover() != nil {
			p, err = nil, errors.New("the JFR file is damaged")
		}
	}()
	c := newCollector(title, options)
	c.profile.Event, c.profile.Unit = "execution samples", bench.Count
	recording := parser.NewParser(content, parser.Options{})
	var frames []int32
	for {
		kind, err := recording.ParseEvent()
		if errors.Is(err, io.EOF) {
			c.profile.note("JFR records Java methods only, and no machine code. For assembly, let stepwatch start the JVM.")
			return c.finish(), nil
		} else if err != nil {
			return nil, fmt.Errorf("the JFR file is damaged: %w", err)
		}
		if kind != recording.TypeMap.T_EXECUTION_SAMPLE {
			continue
		}
		// async-profiler's wall-clock mode also samples threads that sleep.
		if state := recording.GetThreadState(recording.ExecutionSample.State); state != nil && state.Name == "STATE_SLEEPING" {
			continue
		}
		if trace := recording.GetStacktrace(recording.ExecutionSample.StackTrace); trace != nil && len(trace.Frames) > 0 {
			frames = frames[:0]
			for _, frame := range trace.Frames {
				frames = append(frames, c.intern(Frame{Name: jfrMethod(recording, frame.Method), Source: "Java", Kind: JIT}))
			}
			c.add(frames, 1)
			c.profile.Samples++
		}
	}
}

func jfrMethod(recording *parser.Parser, reference types.MethodRef) string {
	method := recording.GetMethod(reference)
	if method == nil {
		return unknownName
	}
	name := recording.GetSymbolString(method.Name)
	if class := recording.GetClass(method.Type); class != nil && recording.GetSymbolString(class.Name) != "" {
		return strings.ReplaceAll(recording.GetSymbolString(class.Name), "/", ".") + "::" + name
	}
	return name
}
