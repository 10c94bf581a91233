package patch

import "testing"

func TestOnlyADefinitionOpensAFunction(t *testing.T) {
	for _, c := range []struct {
		header, name string
		want         bool
	}{
		{"if (n <= 59) {", "if", false},
		{"} else if (valid(n)) {", "valid", false},
		{"while more(n):", "more", false},
		{"def load(cl: type[T]) -> list[T]:", "type", false},
		{"def load(cl: type[T]) -> list[T]:", "list", false},
		{"def load(cl: type[T]) -> list[T]:", "load", true},
		{"format(value) {", "format", true},
		{"match(value) {", "match", true},
		{"load: function (value) {", "load", true},
	} {
		extent := Source{c.header, "    work()"}.Function(c.name, 2)
		if opens := extent.First == 1; opens != c.want {
			t.Errorf("%q opens %s: %v", c.header, c.name, opens)
		}
	}
}
