// Package jfr reads the execution and allocation samples of a Java Flight Recorder file.
//
// A JVM adds to its tables of stacks and methods every second. The ready-made
// reader (grafana/jfr-parser) keeps only one such part of each chunk, and so
// loses most samples of a longer recording; this one keeps them all.
package jfr

import (
	"encoding/binary"
	"errors"
	"strings"
)

// Magic starts each chunk of a recording.
const Magic = "FLR\x00"

const (
	headerSize      = 68
	checkpointEvent = 1
)

var errDamaged = errors.New("the JFR file is damaged or cut short")

// Frame is one method on a stack. Type is "Interpreted", "JIT compiled", "Inlined", "Native" and so on.
type Frame struct {
	Method, Type string
	Line         int
}

// The events that can be read.
const (
	Execution  = "jdk.ExecutionSample"
	Allocation = "jdk.ObjectAllocationSample"
)

// Sum is what one stack's samples add up to. An allocation sample weighs the bytes that it stands for, and any other 1.
type Sum struct {
	Samples int64
	Weight  float64
}

// Read calls visit with each distinct stack of an event, leaf first.
func Read(file []byte, event string, visit func(stack []Frame, sum Sum)) error {
	for len(file) > 0 {
		if len(file) < headerSize || string(file[:len(Magic)]) != Magic {
			return errDamaged
		}
		size, metadata := binary.BigEndian.Uint64(file[8:]), binary.BigEndian.Uint64(file[24:])
		if size > uint64(len(file)) || metadata < headerSize || metadata >= size {
			return errDamaged
		}
		c := &chunk{data: file[:size], classes: map[uint64]*class{}, constants: map[constantKey]int{}}
		c.readMetadata(int(metadata))
		order, counts := c.readEvents(event)
		for _, trace := range order {
			if stack := c.stack(trace); len(stack) > 0 {
				visit(stack, counts[trace])
			}
		}
		if c.damaged {
			return errDamaged
		}
		file = file[size:]
	}
	return nil
}

// readEvents notes where the constants are, and counts the samples of each stack trace.
func (c *chunk) readEvents(name string) (order []object, counts map[object]Sum) {
	var samples []object
	for at := headerSize; at < len(c.data) && !c.damaged; {
		in := &cursor{c, at}
		at += in.count()
		id := in.integer()
		if event := c.classes[id]; id == checkpointEvent {
			in.readConstants()
		} else if event != nil && event.name == name {
			samples = append(samples, object{event, in.at})
		}
		c.damaged = c.damaged || in.at > at
	}
	counts = map[object]Sum{}
	for _, sample := range samples {
		// async-profiler's wall-clock mode also samples threads that sleep.
		if trace := c.member(sample, "stackTrace"); c.text(c.member(c.member(sample, "state"), "name")) != "STATE_SLEEPING" {
			sum := counts[trace]
			if sum.Samples == 0 {
				order = append(order, trace)
			}
			counts[trace] = Sum{sum.Samples + 1, sum.Weight + float64(max(c.number(c.member(sample, "weight")), 1))}
		}
	}
	return order, counts
}

func (in *cursor) readConstants() {
	for range 3 { // start, duration and the link to the previous checkpoint
		in.integer()
	}
	in.take(1)
	for range in.count() {
		kind := in.classes[in.integer()]
		for range in.count() {
			key := constantKey{kind, in.integer()}
			in.constants[key] = in.at
			in.skip(kind, 0)
		}
	}
}

func (c *chunk) stack(trace object) (stack []Frame) {
	frames := c.member(trace, "frames")
	if frames.class == nil {
		return nil
	}
	in := &cursor{c, frames.at}
	for range in.count() {
		frame := object{frames.class, in.at}
		in.skip(frames.class, 0)
		method := c.member(frame, "method")
		name := c.symbol(method)
		if owner := c.symbol(c.member(method, "type")); owner != "" {
			name = strings.ReplaceAll(owner, "/", ".") + "::" + name
		}
		line := max(int32(c.number(c.member(frame, "lineNumber"))), 0) // -1 if unknown
		stack = append(stack, Frame{name, c.text(c.member(c.member(frame, "type"), "description")), int(line)})
	}
	return stack
}

// symbol is the name of a class or a method.
func (c *chunk) symbol(named object) string {
	return c.text(c.member(c.member(named, "name"), "string"))
}
