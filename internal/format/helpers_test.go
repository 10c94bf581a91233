package format

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"stepwatch/internal/bench"
)

// listing shows results one to a line, with whatever is not the default.
func listing(results []bench.Result) string {
	var shown strings.Builder
	for _, r := range results {
		fmt.Fprintf(&shown, "%s | %s %.7g %s", r.Benchmark, r.Metric, r.Value, r.Unit)
		if r.Better == bench.Higher {
			shown.WriteString(" higher")
		}
		if r.Samples != nil {
			fmt.Fprintf(&shown, " %.7g", r.Samples)
		}
		if r.ProcessSizes != nil {
			fmt.Fprintf(&shown, " by %v", r.ProcessSizes)
		}
		shown.WriteString("\n")
	}
	return shown.String()
}

func mustRead(t *testing.T, content string) *File {
	t.Helper()
	file, err := Read("input", strings.NewReader(content), Options{})
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// example is an input with its listing, or with the words of its error. Any warning must be expected.
type example struct{ name, input, want, warning, refusal string }

func checkExamples(t *testing.T, examples []example) {
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			file, err := Read("input", strings.NewReader(e.input), Options{})
			if e.refusal != "" || err != nil {
				if err == nil || e.refusal == "" || !strings.Contains(err.Error(), e.refusal) {
					t.Fatalf("error %v, want %q", err, e.refusal)
				}
				return
			}
			if got := strings.TrimSpace(listing(file.Results)); got != e.want {
				t.Errorf("got\n%.2000s\nwant\n%s", got, e.want)
			}
			if warnings := strings.Join(file.Warnings, "\n"); !strings.Contains(warnings, e.warning) || e.warning == "" && warnings != "" {
				t.Errorf("warnings %q, want %q", warnings, e.warning)
			}
		})
	}
}

// harnessOutputs loads the real output in testdata, by file name.
func harnessOutputs(t testing.TB) map[string]string {
	paths, err := filepath.Glob("testdata/*.*")
	if err != nil || len(paths) == 0 {
		t.Fatal("no test data", err)
	}
	outputs := map[string]string{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		outputs[filepath.Base(path)] = string(content)
	}
	return outputs
}

func writeFiles(t *testing.T, files map[string]string) string {
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}
