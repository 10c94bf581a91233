package profile

import (
	"errors"
	"path"
	"slices"
)

// Stacks is the call tree, a column for each property of its nodes. A node comes after its parent.
type Stacks struct {
	Frames []Frame `json:"frames"`
	// Parent is -1 for a root, and Frame indexes Frames.
	Parent []int32 `json:"parent"`
	Frame  []int32 `json:"frame"`
	// Self is the weight of the stacks that end at the node.
	Self []float64 `json:"self"`
}

// Frame is a function as it appears in stacks, at one of its lines where that is known.
type Frame struct {
	Name   string `json:"name"`
	Source string `json:"source"`
	Kind   Kind   `json:"kind"`
	// Inlined says that the code is part of the caller's.
	Inlined bool   `json:"inlined,omitempty"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
}

func (f Frame) base() string { return path.Base(f.File) }

// ByFunction joins the nodes that differ only in their lines.
func (s *Stacks) ByFunction() *Stacks {
	joined := newTree()
	nodes := joined.graft(s, func(frame Frame) Frame {
		frame.File, frame.Line = "", 0
		return frame
	})
	for node, target := range nodes {
		joined.Self[target] += s.Self[node]
	}
	return &joined.Stacks
}

// Totals adds to each node's own weight, given as a column, that of its descendants.
func (s *Stacks) Totals(self []float64) []float64 {
	totals := slices.Clone(self)
	for node, parent := range slices.Backward(s.Parent) {
		if parent >= 0 {
			totals[parent] += totals[node]
		}
	}
	return totals
}

func (s *Stacks) frameOf(node int32) *Frame { return &s.Frames[s.Frame[node]] }

// compiled climbs from an inlined frame to the function that holds its code.
func (s *Stacks) compiled(node int32) int32 {
	for s.frameOf(node).Inlined && s.Parent[node] >= 0 {
		node = s.Parent[node]
	}
	return node
}

// each visits the stacks that have weight, leaf first. The slice is reused.
func (s *Stacks) each(visit func(frames []int32, weight float64)) {
	var frames []int32
	for leaf, weight := range s.Self {
		if weight == 0 {
			continue
		}
		frames = frames[:0]
		for node := int32(leaf); node >= 0; node = s.Parent[node] {
			frames = append(frames, s.Frame[node])
		}
		visit(frames, weight)
	}
}

func (s *Stacks) check() error {
	damaged := len(s.Frame) != len(s.Parent) || len(s.Self) != len(s.Parent)
	for node := 0; node < len(s.Parent) && !damaged; node++ {
		damaged = s.Parent[node] < -1 || int(s.Parent[node]) >= node || s.Frame[node] < 0 ||
			int(s.Frame[node]) >= len(s.Frames) ||
			s.Self[node] < 0
	}
	if damaged {
		return errors.New("its stacks are damaged")
	}
	return nil
}

const (
	// maxNodes bounds memory when nearly every stack is new, as in deep recursion.
	maxNodes = 600_000
	maxDepth = 1024
)

var overflowFrame = Frame{Name: "[other stacks]", Source: unknownName, Kind: Unknown}

// tree builds Stacks.
type tree struct {
	Stacks
	frameIDs map[Frame]int32
	children map[uint64]int32
	// path is the previous stack's nodes from the root; the next one mostly starts alike.
	path       []int32
	overflowed bool
	// inlined has, for a placeholder, the frames that were inlined there, outermost first.
	inlined map[int32][]Frame
}

func newTree() *tree {
	return &tree{frameIDs: map[Frame]int32{}, children: map[uint64]int32{}, inlined: map[int32][]Frame{}}
}

func (t *tree) intern(frame Frame) int32 {
	id, known := t.frameIDs[frame]
	if !known {
		id = t.placeholder()
		t.Frames[id], t.frameIDs[frame] = frame, id
	}
	return id
}

// placeholder stands for a frame that is named later.
func (t *tree) placeholder() int32 {
	t.Frames = append(t.Frames, Frame{})
	return int32(len(t.Frames) - 1)
}

// resolve names a placeholder: a compiled function, and its positions from the innermost inlined one outwards.
func (t *tree) resolve(placeholder int32, compiled Frame, positions []Position) {
	t.Frames[placeholder] = compiled
	for i, position := range slices.Backward(positions) {
		frame := compiled
		frame.File, frame.Line = position.File, position.Line
		if i == len(positions)-1 {
			t.Frames[placeholder] = frame
			continue
		}
		frame.Name, frame.Inlined = position.Function, true
		t.inlined[placeholder] = append(t.inlined[placeholder], frame)
	}
}

// add counts a stack, given leaf first, and returns its node.
func (t *tree) add(frames []int32, weight float64) int32 {
	frames = frames[:min(len(frames), maxDepth)]
	node, depth, before := int32(-1), 0, len(t.Parent)
	for _, frame := range slices.Backward(frames) {
		if depth < len(t.path) && t.Frame[t.path[depth]] == frame {
			node = t.path[depth]
		} else if _, known := t.children[childKey(node, frame)]; known || before < maxNodes {
			node = t.child(node, frame)
			t.path = append(t.path[:depth], node)
		} else {
			node, t.overflowed = t.overflow(frames), true
			break
		}
		depth++
	}
	t.Self[node] += weight
	return node
}

// overflow keeps a stack's leaf, so that the methods' own shares stay exact.
func (t *tree) overflow(frames []int32) int32 {
	leaf := 0
	for leaf+1 < len(frames) && t.Frames[frames[leaf]].Inlined {
		leaf++
	}
	return t.child(t.child(-1, t.intern(overflowFrame)), frames[leaf])
}

func childKey(parent, frame int32) uint64 { return uint64(uint32(parent))<<32 | uint64(frame) }

func (t *tree) child(parent, frame int32) int32 {
	node, known := t.children[childKey(parent, frame)]
	if !known {
		node = int32(len(t.Parent))
		t.children[childKey(parent, frame)] = node
		t.Parent, t.Frame, t.Self = append(t.Parent, parent), append(t.Frame, frame), append(t.Self, 0)
	}
	return node
}

// graft adds the nodes of other stacks, without their weight, and returns where each went.
func (t *tree) graft(other *Stacks, rename func(Frame) Frame) []int32 {
	frames := make([]int32, len(other.Frames))
	for i, frame := range other.Frames {
		frames[i] = t.intern(rename(frame))
	}
	nodes := make([]int32, len(other.Parent))
	for node, parent := range other.Parent {
		if parent >= 0 {
			parent = nodes[parent]
		}
		nodes[node] = t.child(parent, frames[other.Frame[node]])
	}
	return nodes
}

// merged joins the nodes whose placeholders turned out to be one line, and adds what was inlined there.
func (t *tree) merged() Stacks {
	if len(t.frameIDs) == len(t.Frames) {
		return t.Stacks
	}
	t.children = nil
	joined := newTree()
	frames := make([][]int32, len(t.Frames))
	for id, frame := range t.Frames {
		frames[id] = []int32{joined.intern(frame)}
		for _, inner := range t.inlined[int32(id)] {
			frames[id] = append(frames[id], joined.intern(inner))
		}
	}
	nodes := make([]int32, len(t.Parent))
	for node, target := range t.Parent {
		if target >= 0 {
			target = nodes[target]
		}
		for _, frame := range frames[t.Frame[node]] {
			target = joined.child(target, frame)
		}
		nodes[node] = target
		joined.Self[target] += t.Self[node]
	}
	return joined.Stacks
}
