package config

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"stepwatch/internal/text"
)

// maxMistakes is how many are reported at once.
const maxMistakes = 10

// checker holds each line of a file against the types of Config, so that
// every section gets the same messages with no code of its own.
type checker struct {
	*source
	mistakes []error
	// seen holds the path of each setting so far, in the letter case of Config's tags.
	seen map[string]bool
	// entries counts the tables of each array, which tells their paths apart.
	entries map[string]int
}

// place is a position in Config. It has no type below a mistake.
type place struct {
	kind reflect.Type
	// name is as the user would write it, and path is unique.
	name, path string
}

// check reports unknown keys and values of the wrong kind. It leaves mistakes of syntax to the decoder.
func (s *source) check() error {
	c := &checker{source: s, seen: map[string]bool{}, entries: map[string]int{}}
	top := place{kind: reflect.TypeFor[Config]()}
	table := top
	var parser unstable.Parser
	parser.Reset(s.data)
	for parser.NextExpression() && len(c.mistakes) < maxMistakes {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			c.setting(table, node)
		} else {
			table = c.header(top, node)
		}
	}
	return errors.Join(c.mistakes...)
}

func (c *checker) complain(at *unstable.Node, format string, args ...any) place {
	if len(c.mistakes) < maxMistakes {
		line := 1 + bytes.Count(c.data[:at.Raw.Offset], []byte("\n"))
		c.mistakes = append(c.mistakes, c.mistake(line, fmt.Sprintf(format, args...)))
	}
	return place{}
}

func (c *checker) header(top place, node *unstable.Node) place {
	table, key := c.follow(top, node)
	switch {
	case table.kind == nil:
	case isTableArray(table.kind) && node.Kind == unstable.ArrayTable:
		c.entries[table.path]++
		return c.entry(table)
	case isTableArray(table.kind):
		return c.complain(key, "write [[%s]], since there can be several", table.name)
	case !isTable(table.kind):
		return c.complain(key, "%s is a key, not a section", table.name)
	case node.Kind == unstable.ArrayTable:
		return c.complain(key, "write [%s], with single brackets", sectionName(table))
	}
	return table
}

func (c *checker) entry(array place) place {
	return place{indirect(array.kind.Elem()), array.name, fmt.Sprintf("%s[%d]", array.path, c.entries[array.path])}
}

// follow walks a dotted key, and returns where it leads and its last part.
func (c *checker) follow(at place, node *unstable.Node) (_ place, last *unstable.Node) {
	for parts := node.Key(); at.kind != nil && parts.Next(); {
		last = parts.Node()
		at = c.step(at, last)
	}
	return at, last
}

func (c *checker) step(at place, part *unstable.Node) place {
	if isTableArray(at.kind) {
		at = c.entry(at)
	}
	key := string(part.Data)
	var kind reflect.Type
	switch {
	case !isTable(at.kind):
		return c.complain(part, "%s must be %s", at.name, describe(at.kind))
	case at.kind.Kind() == reflect.Map:
		kind = at.kind.Elem()
	default:
		kind = keysOf(at.kind)[strings.ToLower(key)]
		if kind == nil {
			return c.complain(part, "%s", unknownKey(at, key))
		}
		key = strings.ToLower(key)
	}
	return place{indirect(kind), strings.TrimPrefix(at.name+"."+key, "."), at.path + "\x00" + key}
}

func (c *checker) setting(table place, node *unstable.Node) {
	at, key := c.follow(table, node)
	switch {
	case at.kind == nil:
	case c.seen[at.path]:
		c.complain(key, "%s is set twice", at.name)
	case table.kind.Kind() == reflect.Map && isTable(at.kind) && node.Value().Kind != unstable.InlineTable:
		c.complain(key, "this section needs a name, as in [%s]", sectionName(table))
	default:
		c.seen[at.path] = true
		c.value(at, key, node.Value())
	}
}

func (c *checker) value(at place, key, value *unstable.Node) {
	reader, isText := reflect.New(at.kind).Interface().(encoding.TextUnmarshaler)
	switch {
	case isText && value.Kind != unstable.Array && value.Kind != unstable.InlineTable:
		if err := reader.UnmarshalText(value.Data); err != nil {
			c.complain(key, "%s: %v", at.name, err)
		}
	case !slices.Contains(accepted(at.kind), value.Kind):
		c.complain(key, "%s must be %s", at.name, describe(at.kind))
	case value.Kind == unstable.Array:
		for items := value.Children(); items.Next(); {
			c.entries[at.path]++
			c.value(c.entry(at), key, items.Node())
		}
	case value.Kind == unstable.InlineTable:
		for settings := value.Children(); settings.Next(); {
			c.setting(at, settings.Node())
		}
	}
}

func unknownKey(at place, key string) string {
	keys := slices.Sorted(maps.Keys(keysOf(at.kind)))
	message := fmt.Sprintf("unknown key %q", key)
	if at.name != "" {
		message += " in [" + at.name + "]"
	}
	if len(keys) > 0 {
		message += fmt.Sprintf("; the nearest valid key is %q", text.Nearest(key, keys))
	}
	if homes := sectionsWith(strings.ToLower(key), place{kind: reflect.TypeFor[Config]()}); len(homes) > 0 {
		message += fmt.Sprintf(", and %q belongs in %s", key, strings.Join(homes, " or "))
	}
	return message
}

// sectionsWith finds the sections that have a key, for one that stands under the wrong heading.
func sectionsWith(key string, at place) (sections []string) {
	switch {
	case isTableArray(at.kind), isTable(at.kind) && at.kind.Kind() == reflect.Map:
		return sectionsWith(key, place{kind: indirect(at.kind.Elem()), name: sectionName(at)})
	case !isTable(at.kind):
		return nil
	}
	keys := keysOf(at.kind)
	if keys[key] != nil && at.name != "" {
		sections = append(sections, "["+at.name+"]")
	}
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		inner := place{kind: indirect(keys[name]), name: strings.TrimPrefix(at.name+"."+name, ".")}
		sections = append(sections, sectionsWith(key, inner)...)
	}
	return sections
}

func sectionName(at place) string {
	if at.kind.Kind() == reflect.Map && isTable(indirect(at.kind.Elem())) {
		return at.name + ".NAME"
	}
	return at.name
}

func keysOf(section reflect.Type) map[string]reflect.Type {
	keys := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(section) {
		if name, _, _ := strings.Cut(field.Tag.Get("toml"), ","); name != "" && name != "-" {
			keys[name] = field.Type
		}
	}
	return keys
}

func indirect(kind reflect.Type) reflect.Type {
	if kind.Kind() == reflect.Pointer {
		return kind.Elem()
	}
	return kind
}

func readsText(kind reflect.Type) bool {
	return reflect.PointerTo(kind).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func isTable(kind reflect.Type) bool {
	return (kind.Kind() == reflect.Struct || kind.Kind() == reflect.Map) && !readsText(kind)
}

func isTableArray(kind reflect.Type) bool {
	return kind.Kind() == reflect.Slice && isTable(indirect(kind.Elem()))
}

func accepted(kind reflect.Type) []unstable.Kind {
	switch zero := reflect.Zero(kind); {
	case isTable(kind):
		return []unstable.Kind{unstable.InlineTable}
	case kind.Kind() == reflect.Slice:
		return []unstable.Kind{unstable.Array}
	case kind.Kind() == reflect.Bool:
		return []unstable.Kind{unstable.Bool}
	case zero.CanInt(), zero.CanUint():
		return []unstable.Kind{unstable.Integer}
	case zero.CanFloat():
		return []unstable.Kind{unstable.Float, unstable.Integer}
	}
	return []unstable.Kind{unstable.String}
}

func describe(kind reflect.Type) string {
	return map[unstable.Kind]string{
		unstable.InlineTable: "a section, or a table in braces",
		unstable.Array:       `a list in square brackets, such as ["a", "b"]`,
		unstable.Bool:        "true or false, without quotes",
		unstable.Integer:     "a whole number, without quotes",
		unstable.Float:       "a number, without quotes",
		unstable.String:      "text in quotes",
	}[accepted(kind)[0]]
}
