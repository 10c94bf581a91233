// Command formats measures how fast results are read, and that the time grows in step with the input.
package main

import (
	"bufio"
	"encoding/csv"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/perf/benchfmt"

	"stepwatch/internal/format"
)

var (
	binary = flag.String("stepwatch", "bin/stepwatch", "the binary whose start-up is timed")
	rows   = flag.Int("rows", 5_000_000, "rows in the largest history CSV; the other inputs are in proportion")
	only   = flag.String("only", "", "measure only the inputs whose name has this text, or \"start-up\"")
)

func main() {
	flag.Parse()
	dir, err := os.MkdirTemp("", "stepwatch-formats-")
	if err != nil {
		log.Fatal(err)
	}
	err = run(filepath.Join(dir, "input"))
	os.RemoveAll(dir)
	if err != nil {
		log.Fatal(err)
	}
}

func run(path string) error {
	fmt.Println("| Input | Size | Time | MB/s | MB/s at a tenth of the size | Library that only parses | Its time over ours |")
	fmt.Println("|---|--:|--:|--:|--:|---|--:|")
	var memory uint64
	for i, in := range inputs {
		if !strings.Contains(in.name, *only) {
			continue
		}
		if err := measure(path, in); err != nil {
			return fmt.Errorf("%s: %w", in.name, err)
		}
		if i == 0 {
			var stats runtime.MemStats
			runtime.ReadMemStats(&stats)
			memory = stats.Sys
		}
	}
	if memory > 0 {
		fmt.Printf("\nMemory taken from the system for the first history, of %d rows: %d MB\n", *rows, memory/1e6)
	}
	if !strings.Contains("start-up", *only) {
		return nil
	}
	return startUp(path)
}

func measure(path string, in input) error {
	read := func() (err error) {
		if in.history {
			_, err = format.ReadHistory(path, format.Options{})
		} else {
			_, err = format.ReadPath(path, format.Options{})
		}
		return err
	}
	var speeds [2]float64
	var megabytes float64
	var took time.Duration
	for i, count := range []int{*rows / in.fewer / 10, *rows / in.fewer} {
		var err error
		if megabytes, err = write(path, in, count); err != nil {
			return err
		}
		if took, err = medianTime(3, read); err != nil {
			return err
		}
		speeds[i] = megabytes / took.Seconds()
	}
	ratio := ""
	if in.library != "" {
		theirs, err := medianTime(3, func() error { return parseWith(in.library, path) })
		if err != nil {
			return err
		}
		ratio = fmt.Sprintf("%.2f", theirs.Seconds()/took.Seconds())
	}
	fmt.Printf("| %s | %.0f MB | %v | %.0f | %.0f | %s | %s |\n", in.name, megabytes, took.Round(time.Millisecond), speeds[1], speeds[0], in.library, ratio)
	return nil
}

func write(path string, in input, count int) (megabytes float64, err error) {
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	w := bufio.NewWriter(file)
	in.write(w, max(count, benchmarks))
	if err := w.Flush(); err != nil {
		return 0, err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	return float64(size) / 1e6, err
}

// parseWith runs a library over a file and keeps nothing, which is less than reading does.
func parseWith(library, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	buffered := bufio.NewReaderSize(file, 1<<16)
	if library == "benchfmt" {
		reader := benchfmt.NewReader(buffered, path)
		for reader.Scan() {
		}
		return reader.Err()
	}
	reader := csv.NewReader(buffered)
	reader.ReuseRecord = true
	for {
		record, err := reader.Read()
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		_, _ = strconv.ParseFloat(record[2], 64) // the header's is no number
	}
}

func medianTime(repeats int, work func() error) (time.Duration, error) {
	times := make([]time.Duration, repeats)
	for i := range times {
		runtime.GC()
		start := time.Now()
		if err := work(); err != nil {
			return 0, err
		}
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return times[repeats/2], nil
}

func startUp(path string) error {
	if err := os.WriteFile(path, []byte("pkg: example.com/p\nBenchmarkA-8 1000 12.5 ns/op 0 B/op 0 allocs/op\n"), 0o644); err != nil {
		return err
	}
	took, err := medianTime(51, func() error { return exec.Command(*binary, "read", "--format", "json", path).Run() })
	if err != nil {
		return fmt.Errorf("%s: %w", *binary, err)
	}
	fmt.Printf("\n`stepwatch read` on a small file, median of 51 runs: %v\n", took.Round(100*time.Microsecond))
	return nil
}
