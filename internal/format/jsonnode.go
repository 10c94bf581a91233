package format

import (
	"iter"
	"math"
	"strings"

	"github.com/tidwall/gjson"

	"stepwatch/internal/format/quantity"
)

// node is a JSON value. Asking for what it lacks gives an empty node, text or
// list, or NaN, so a reader names only what it needs. Keys match in any letter case.
type node struct {
	gjson.Result
	line    int      // where its document begins
	members []member // of an object that will be asked for many keys
}

type member struct{ key, raw string }

func parseNode(d document) node { return node{Result: gjson.Parse(d.text), line: d.line}.indexed() }

func (n node) indexed() node {
	if n.IsObject() && n.members == nil {
		n.members = make([]member, 0, 8)
		n.ForEach(func(key, value gjson.Result) bool {
			n.members = append(n.members, member{key.Str, value.Raw})
			return true
		})
	}
	return n
}

// get follows a path of keys.
func (n node) get(path ...string) node {
	for _, key := range path {
		child := node{line: n.line}
		for _, m := range n.indexed().members {
			if len(m.key) == len(key) && strings.EqualFold(m.key, key) {
				child.Result = gjson.Parse(m.raw)
				break
			}
		}
		n = child
	}
	return n
}

// either is the first of the keys that has a value.
func (n node) either(keys ...string) node {
	for _, key := range keys {
		if child := n.get(key); child.Type != gjson.Null {
			return child
		}
	}
	return node{line: n.line}
}

func (n node) has(path ...string) bool { return n.get(path...).Exists() }

func (n node) text(path ...string) string { return n.get(path...).String() }

// number also reads a number that is written as a string.
func (n node) number(path ...string) float64 {
	switch n = n.get(path...); n.Type {
	case gjson.Number:
		return n.Num
	case gjson.String:
		if value, err := quantity.Parse(n.Str, quantity.Point); err == nil {
			return value
		}
	}
	return math.NaN()
}

// items yields the elements of an array.
func (n node) items() iter.Seq[node] {
	return func(yield func(node) bool) {
		if n.IsArray() {
			n.ForEach(func(_, value gjson.Result) bool { return yield(node{Result: value, line: n.line}.indexed()) })
		}
	}
}

// fields yields the members of an object, in the order written.
func (n node) fields() iter.Seq2[string, node] {
	return func(yield func(string, node) bool) {
		for _, m := range n.indexed().members {
			if !yield(m.key, node{Result: gjson.Parse(m.raw), line: n.line}.indexed()) {
				return
			}
		}
	}
}

// item is one element of an array.
func (n node) item(index int) node {
	for item := range n.items() {
		if index--; index < 0 {
			return item
		}
	}
	return node{line: n.line}
}

func (n node) numbers() []float64 {
	var values []float64
	for item := range n.items() {
		values = append(values, item.number())
	}
	return values
}
