package profile

import (
	"cmp"
	"io"

	"stepwatch/internal/bench"
	"stepwatch/internal/profile/jfr"
	"stepwatch/internal/profile/jit"
)

// readJFR reads the execution samples, or for EventBytes the allocation samples, of a Java Flight Recorder file.
func readJFR(in io.Reader, title string, options Options) (*Profile, error) {
	content, err := readAll(in)
	if err != nil {
		return nil, err
	}
	c := newCollector(title, options)
	c.profile.Event, c.profile.Unit = "execution samples", bench.Count
	event := jfr.Execution
	if resourceOf(options.Event) == Memory {
		event = jfr.Allocation
		c.profile.Resource, c.profile.Event, c.profile.Unit = Memory, EventBytes, bench.Bytes
	}
	var frames []int32
	err = jfr.Read(content, event, func(stack []jfr.Frame, sum jfr.Sum) {
		frames = frames[:0]
		for _, frame := range stack {
			frames = append(frames, c.intern(javaFrame(frame)))
		}
		c.add(frames, sum.Weight)
		c.profile.Samples += sum.Samples
	})
	if err != nil {
		return nil, err
	}
	if event == jfr.Execution {
		c.profile.note("JFR records no machine code. For assembly, let stepwatch start the JVM.")
	}
	c.keepMeasuredStacks()
	return c.finish(), nil
}

func javaFrame(recorded jfr.Frame) Frame {
	frame := Frame{
		Name:    cmp.Or(recorded.Method, unknownName),
		Source:  "JIT code",
		Kind:    JIT,
		Inlined: recorded.Type == "Inlined",
	}
	frame.File, frame.Line = jit.JavaFile(frame.Name), recorded.Line
	switch recorded.Type {
	case "Interpreted":
		frame.Source, frame.Kind = "interpreter", Interpreter
	case "Native", "C++":
		frame.Source, frame.Kind = "native code", Library
	case "Kernel":
		frame.Source, frame.Kind = kernelName, Kernel
	}
	return frame
}
