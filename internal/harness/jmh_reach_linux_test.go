package harness

import (
	"testing"

	"stepwatch/internal/bench"
)

const reachingMethods = `
package demo;

import org.openjdk.jmh.annotations.*;

public class Cases {
    static class Library {
        static int cost() { return @@; }
        static int other() { return 0; }
        static void added@@() {}
    }
    static class Node { int field@@; }

    @Benchmark public int calls() { return Library.cost(); }
    @Benchmark public int apart() { return Library.other(); }
    @Benchmark public Object makes() { return new Node(); }
}
`

func TestBytecodeTellsWhatAChangeReaches(t *testing.T) {
	needRegistry(t, "mvn")
	got := reachOf(t, "maven", bench.HarnessJMH, "src/main/java/demo/Cases.java", reachingMethods)
	if want := "unreached [apart sum], own []"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
