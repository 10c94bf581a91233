// Package jfr reads the execution samples of a Java Flight Recorder file.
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
type Frame struct{ Method, Type string }

// Read calls visit with each distinct stack, leaf first, and its number of samples.
func Read(file []byte, visit func(stack []Frame, samples int)) error {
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
		order, counts := c.readEvents()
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
func (c *chunk) readEvents() (order []object, counts map[object]int) {
	var samples []object
	for at := headerSize; at < len(c.data) && !c.damaged; {
		in := &cursor{c, at}
		at += in.count()
		id := in.integer()
		if event := c.classes[id]; id == checkpointEvent {
			in.readConstants()
		} else if event != nil && event.name == "jdk.ExecutionSample" {
			samples = append(samples, object{event, in.at})
		}
		c.damaged = c.damaged || in.at > at
	}
	counts = map[object]int{}
	for _, sample := range samples {
		// async-profiler's wall-clock mode also samples threads that sleep.
		if trace := c.member(sample, "stackTrace"); c.text(c.member(c.member(sample, "state"), "name")) != "STATE_SLEEPING" {
			if counts[trace]++; counts[trace] == 1 {
				order = append(order, trace)
			}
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
		stack = append(stack, Frame{name, c.text(c.member(c.member(frame, "type"), "description"))})
	}
	return stack
}

// symbol is the name of a class or a method.
func (c *chunk) symbol(named object) string {
	return c.text(c.member(c.member(named, "name"), "string"))
}
