package profile

import (
	"cmp"
	"io"

	"stepwatch/internal/bench"
	"stepwatch/internal/profile/jfr"
)

// readJFR reads the execution samples of a Java Flight Recorder file.
func readJFR(in io.Reader, title string, options Options) (*Profile, error) {
	content, err := readAll(in)
	if err != nil {
		return nil, err
	}
	c := newCollector(title, options)
	c.profile.Event, c.profile.Unit = "execution samples", bench.Count
	var frames []int32
	err = jfr.Read(content, func(stack []jfr.Frame, samples int) {
		frames = frames[:0]
		for _, frame := range stack {
			frames = append(frames, c.intern(javaFrame(frame)))
		}
		c.add(frames, float64(samples))
		c.profile.Samples += int64(samples)
	})
	if err != nil {
		return nil, err
	}
	c.profile.note("JFR records no machine code. For assembly, let stepwatch start the JVM.")
	return c.finish(), nil
}

func javaFrame(recorded jfr.Frame) Frame {
	frame := Frame{Name: cmp.Or(recorded.Method, unknownName), Source: "JIT code", Kind: JIT, Inlined: recorded.Type == "Inlined"}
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
