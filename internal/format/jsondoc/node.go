// Package jsondoc reads JSON as harnesses and people write it.
package jsondoc

import (
	"iter"
	"math"
	"strings"

	"github.com/tidwall/gjson"

	"stepwatch/internal/format/quantity"
)

// Node is a JSON value. Asking for what it lacks gives an empty node, text or
// list, or NaN, so a reader names only what it needs. Keys match in any letter case.
type Node struct {
	gjson.Result
	Line    int      // where its document begins
	Members []member // of an object that will be asked for many keys
}

type member struct{ key, raw string }

// Parse reads a document that Scan gave.
func Parse(d Document) Node { return Node{Result: gjson.Parse(d.Text), Line: d.Line}.Indexed() }

// Indexed prepares an object that will be asked for many keys.
func (n Node) Indexed() Node {
	if n.IsObject() && n.Members == nil {
		n.Members = make([]member, 0, 8)
		n.ForEach(func(key, value gjson.Result) bool {
			n.Members = append(n.Members, member{key.Str, value.Raw})
			return true
		})
	}
	return n
}

// Get follows a path of keys.
func (n Node) Get(path ...string) Node {
	for _, key := range path {
		child := Node{Line: n.Line}
		for _, m := range n.Indexed().Members {
			if len(m.key) == len(key) && strings.EqualFold(m.key, key) {
				child.Result = gjson.Parse(m.raw)
				break
			}
		}
		n = child
	}
	return n
}

// Either is the first of the keys that has a value.
func (n Node) Either(keys ...string) Node {
	for _, key := range keys {
		child := n.Get(key)
		if child.Type != gjson.Null {
			return child
		}
	}
	return Node{Line: n.Line}
}

// Has reports whether there is a value at a path of keys.
func (n Node) Has(path ...string) bool { return n.Get(path...).Exists() }

// Text is the value at a path of keys, as text.
func (n Node) Text(path ...string) string { return n.Get(path...).String() }

// Number also reads a number that is written as a string.
func (n Node) Number(path ...string) float64 {
	n = n.Get(path...)
	switch n.Type {
	case gjson.Number:
		return n.Num
	case gjson.String:
		return quantity.Grouped(n.Str)
	}
	return math.NaN()
}

// Items yields the elements of an array.
func (n Node) Items() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		if n.IsArray() {
			n.ForEach(func(_, value gjson.Result) bool { return yield(Node{Result: value, Line: n.Line}.Indexed()) })
		}
	}
}

// Fields yields the members of an object, in the order written.
func (n Node) Fields() iter.Seq2[string, Node] {
	return func(yield func(string, Node) bool) {
		for _, m := range n.Indexed().Members {
			if !yield(m.key, Node{Result: gjson.Parse(m.raw), Line: n.Line}.Indexed()) {
				return
			}
		}
	}
}

// Item is one element of an array.
func (n Node) Item(index int) Node {
	for item := range n.Items() {
		index--
		if index < 0 {
			return item
		}
	}
	return Node{Line: n.Line}
}

// Numbers lists the elements of an array.
func (n Node) Numbers() []float64 {
	var values []float64
	for item := range n.Items() {
		values = append(values, item.Number())
	}
	return values
}
