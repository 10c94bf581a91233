package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"stepwatch/bench/internal/markdown"
	"stepwatch/bench/internal/synthetic"
	"stepwatch/bench/internal/timing"
	"stepwatch/internal/bench"
)

const recordings = 7

// timeRecording drives the binary, so its figures include start-up, reading the file and detection.
func timeRecording(dir string, servers []namedDatabase) error {
	fmt.Printf("Commands on %d series\n\n", *series)
	markdown.Header("Database", "Runs", "import", "import again", "record, median", "record, slowest", "export", "backup")
	for _, size := range []int{*runs / 10, *runs / 4, *runs} {
		if err := timeCommands(dir, "SQLite", filepath.Join(dir, fmt.Sprint(size, ".db")), size); err != nil {
			return err
		}
	}
	for _, server := range servers {
		if err := timeCommands(dir, server.name, server.location, *runs); err != nil {
			return err
		}
	}
	fmt.Println()
	return nil
}

func timeCommands(dir, name, location string, size int) error {
	h := synthetic.History(*series, size+recordings)
	err := writeCSV(filepath.Join(dir, "history.csv"), h, 0, size)
	for try := 0; try < recordings && err == nil; try++ {
		err = writeCSV(filepath.Join(dir, fmt.Sprint(try, ".csv")), h, size+try, size+try+1)
	}
	cells := []string{name, fmt.Sprint(size)}
	measure := func(tries int, args func(try int) []string) (slowest time.Duration) {
		times, failure := timing.Each(tries, func(try int) error {
			command := exec.Command(*stepwatch, append(args(try), "--db", location)...)
			command.Dir = dir
			if output, err := command.CombinedOutput(); err != nil {
				return fmt.Errorf("%v: %w\n%s", command.Args, err, output)
			}
			return nil
		})
		cells, err = append(cells, timing.Show(times.Median())), errors.Join(err, failure)
		return times.Slowest()
	}
	once := func(args ...string) { measure(1, func(int) []string { return args }) }
	once("import", "history.csv", "--label=os=linux", "--label=arch=arm64")
	once("import", "history.csv", "--label=os=linux", "--label=arch=arm64")
	slowest := measure(recordings, func(try int) []string {
		return []string{"record", fmt.Sprint(try, ".csv"), "--commit", synthetic.Commit(size + try), "--label=os=linux", "--label=arch=arm64"}
	})
	cells = append(cells, timing.Show(slowest))
	once("export", "lab.jsonl", "--force")
	once("backup", "backup.db", "--force")
	if err == nil {
		markdown.Row(cells...)
	}
	return err
}

func writeCSV(path string, h *bench.History, from, to int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, "benchmark,commit,value,unit")
	for run := from; run < to; run++ {
		for i := range h.Series {
			fmt.Fprintf(out, "%s,%s,%.6g,ns\n", h.Series[i].Benchmark, h.Runs[run].Commit.Hash, h.Series[i].Values[run])
		}
	}
	return errors.Join(out.Flush(), file.Close())
}
