package command

import (
	"errors"
	"testing"

	"stepwatch/internal/lab/bot/snippet"
)

// FuzzParse holds Parse to a command or an error, and to the same view as Addressed, on any comment.
func FuzzParse(f *testing.F) {
	f.Add("@stepwatch -amd -arm -profiler -commit abc1234,main --filter '*Sort*'\n```go\nfunc BenchmarkA(b *testing.B) {}\n```")
	f.Add("> @stepwatch quoted\n<!-- a -->\n@perf-lab[bot] -pr 12 -mono -events cycles\n<details>\n\n~~~cs\nclass A {}\n~~~")
	f.Add("@stepwatch accept it is worth it")
	f.Fuzz(func(t *testing.T, body string) {
		const login = "perf-lab[bot]"
		parsed, err := Parse(body, known, login)
		addressed := Addressed(body, login)
		if err == nil && !addressed || errors.Is(err, ErrNotAddressed) && addressed {
			t.Fatalf("Parse gives %v, and Addressed %v", err, addressed)
		}
		if err == nil && parsed.Snippet != "" {
			_, _ = snippet.Wrap(parsed.Language, parsed.Snippet, parsed.Args, nil)
		}
	})
}
