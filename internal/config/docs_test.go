package config

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"testing"

	"stepwatch/internal/testenv"
)

func TestTheManualHasEveryKey(t *testing.T) {
	var manual []byte
	for _, page := range []string{"configuration.md", "forges.md", "bot.md", "service.md"} {
		content, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", page))
		if err != nil {
			t.Fatal(err)
		}
		manual = append(manual, content...)
	}
	var check func(kind reflect.Type)
	check = func(kind reflect.Type) {
		switch kind = indirect(kind); {
		case kind.Kind() == reflect.Map || kind.Kind() == reflect.Slice:
			check(kind.Elem())
		case isTable(kind):
			for key, inner := range keysOf(kind) {
				if !regexp.MustCompile("[`\\[.]" + key + "[`\\].]").Match(manual) {
					t.Errorf("the key %q of %s is not in the manual", key, kind)
				}
				check(inner)
			}
		}
	}
	check(reflect.TypeFor[Config]())
}
