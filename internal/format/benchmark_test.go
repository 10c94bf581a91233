package format

import (
	"bytes"
	"fmt"
	"testing"
)

func BenchmarkReadGoText(b *testing.B) {
	input := []byte("goos: linux\npkg: example.com/app\n")
	for line := range 1000 {
		input = fmt.Appendf(input, "BenchmarkCase%d-8 \t 100000 \t %d.5 ns/op \t 64 B/op \t 2 allocs/op\n", line/10, 1000+line)
	}
	for b.Loop() {
		if _, err := Read("input", bytes.NewReader(input), Options{}); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkReadHistoryCSV(b *testing.B) {
	input := []byte("benchmark,commit,value,unit\n")
	for row := range 10_000 {
		input = fmt.Appendf(input, "app.Case%d,%040x,%d.25,ns\n", row%100, row/100+1, 1000+row)
	}
	for b.Loop() {
		if _, err := ReadHistoryFrom("input", bytes.NewReader(input), Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
