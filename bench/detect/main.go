// Command detect times the whole detect process: against the peers' libraries on a real history, and at three large sizes.
//
//	pip install apache-otava ruptures asv
//	go run ./bench/detect -stepwatch bin/stepwatch
package main

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	_ "embed"
	"encoding/csv"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"stepwatch/bench/internal/markdown"
	"stepwatch/bench/internal/synthetic"
	"stepwatch/internal/detect"
	"stepwatch/internal/measure/process"
	"stepwatch/internal/policy"
)

var (
	binary = flag.String("stepwatch", "bin/stepwatch", "the binary to time")
	python = flag.String("python", "python3", "a Python that has the peers")
	table  = flag.String("history", "../shared/scoreboard/histories/numpy.csv.gz", "a table with a column for each benchmark")
	parts  = flag.String("parts", "peers,sizes,record", "what to measure")
	shrink = flag.Int("shrink", 1, "divide the numbers of benchmarks by this")
)

//go:embed peers.py
var peersScript string

func main() {
	flag.Parse()
	dir, err := os.MkdirTemp("", "stepwatch-detect-")
	if err != nil {
		log.Fatal(err)
	}
	for _, part := range strings.Split(*parts, ",") {
		measure := map[string]func(string) error{"peers": peers, "sizes": sizes, "record": recent}[part]
		if measure == nil {
			err = fmt.Errorf("there is no part %q", part)
		} else {
			err = measure(filepath.Join(dir, "history.csv"))
		}
		if err != nil {
			break
		}
		fmt.Println()
	}
	os.RemoveAll(dir)
	if err != nil {
		log.Fatal(err)
	}
}

func peers(path string) error {
	points, err := writeReal(path)
	if err != nil {
		return err
	}
	ours, err := timeDetect(path, 11)
	if err != nil {
		return err
	}
	cmd := exec.Command(*python, "-c", peersScript, path)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("%s: %w", *python, err)
	}
	var seconds map[string]float64
	if err := json.Unmarshal(output, &seconds); err != nil {
		return err
	}
	markdown.Header(fmt.Sprintf("%s, %d points", filepath.Base(*table), points), "Time", "µs a point", "Times stepwatch's")
	row := func(name string, took float64) {
		markdown.Row(name, fmt.Sprintf("%.0f ms", 1e3*took), fmt.Sprintf("%.2f", 1e6*took/float64(points)), fmt.Sprintf("%.1f", took/ours.Wall.Seconds()))
	}
	row("stepwatch, whole process", ours.Wall.Seconds())
	row("the same, CPU time on all cores", ours.CPU.Seconds())
	for _, name := range slices.Sorted(maps.Keys(seconds)) {
		row(name+", inside its library", seconds[name])
	}
	return nil
}

func sizes(path string) error {
	markdown.Header("Benchmarks × runs", "Time", "µs a point", "Peak memory")
	for _, size := range [][2]int{{500, 1000}, {5000, 1000}, {500, 10000}} {
		series, runs := size[0] / *shrink, size[1]
		history := synthetic.History(series, runs)
		err := writeCSV(path, func(w io.Writer) {
			for run := range runs {
				for _, s := range history.Series {
					fmt.Fprintf(w, "%s,c%d,%.6g,ns\n", s.Benchmark, run, s.Values[run])
				}
			}
		})
		if err != nil {
			return err
		}
		usage, err := timeDetect(path, 3)
		if err != nil {
			return err
		}
		markdown.Row(fmt.Sprintf("%d × %d", series, runs), usage.Wall.Round(time.Millisecond).String(),
			fmt.Sprintf("%.2f", 1e6*usage.Wall.Seconds()/float64(series*runs)), fmt.Sprintf("%d MB", usage.MaxRSS/1e6))
	}
	return nil
}

// recent times the detector alone on as many runs as record looks at.
func recent(string) error {
	markdown.Header("Benchmarks × newest runs", "Detection alone")
	for _, runs := range []int{100, 200} {
		history := synthetic.History(5000 / *shrink, runs)
		start := time.Now()
		detect.Detect(history, policy.Policy{})
		markdown.Row(fmt.Sprintf("%d × %d", len(history.Series), runs), time.Since(start).Round(time.Millisecond).String())
	}
	return nil
}

// timeDetect returns the run of median wall time.
func timeDetect(path string, repeats int) (process.Usage, error) {
	usages := make([]process.Usage, repeats)
	for i := range usages {
		cmd := exec.Command(*binary, "detect", "--format", "json", path)
		cmd.Stderr = os.Stderr
		var err error
		if usages[i], err = process.Run(context.Background(), cmd, process.Options{ExactRSS: true}); err != nil {
			return process.Usage{}, fmt.Errorf("%s: %w", *binary, err)
		}
	}
	slices.SortFunc(usages, func(a, b process.Usage) int { return cmp.Compare(a.Wall, b.Wall) })
	return usages[repeats/2], nil
}

// writeReal turns the table into a history CSV.
func writeReal(path string) (points int, err error) {
	file, err := os.Open(*table)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return 0, err
	}
	rows, err := csv.NewReader(unpacked).ReadAll()
	if err != nil {
		return 0, err
	}
	err = writeCSV(path, func(w io.Writer) {
		for run, row := range rows[1:] {
			for i, value := range row {
				if value != "" {
					fmt.Fprintf(w, "\"%s\",c%d,%s,ns\n", strings.ReplaceAll(rows[0][i], `"`, `""`), run, value)
					points++
				}
			}
		}
	})
	return points, err
}

func writeCSV(path string, writeRows func(io.Writer)) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	w := bufio.NewWriter(file)
	fmt.Fprintln(w, "benchmark,commit,value,unit")
	writeRows(w)
	return w.Flush()
}
