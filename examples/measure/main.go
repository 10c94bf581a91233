// Command measure makes examples/history.csv. It commits versions of a small
// Go project, two of which change its speed, and runs its benchmarks at each:
//
//	go run ./examples/measure > examples/history.csv
package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"strconv"

	"stepwatch/internal/bench"
	"stepwatch/internal/demo/sample"
	"stepwatch/internal/format"
)

const commits = 40

var changes = map[int]sample.Edit{13: sample.Speedup, 27: sample.Slowdown}

func main() {
	if err := measureAll(); err != nil {
		log.Fatal(err)
	}
}

func measureAll() error {
	dir, err := os.MkdirTemp("", "stepwatch-example-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	project, err := sample.Create(dir, nil)
	if err != nil {
		return err
	}
	versions := make([]version, commits)
	for n := range versions {
		edit, changing := changes[n]
		if !changing {
			edit = sample.Harmless(n)
		}
		versions[n].subject = edit.Subject
		if versions[n].hash, err = project.Apply(edit); err != nil {
			return err
		}
	}
	// In random order, so that the machine's own drift does not line up with the commits.
	for _, n := range rand.Perm(commits) {
		if _, err := project.Git("checkout", "--quiet", versions[n].hash); err != nil {
			return err
		}
		if versions[n].date, err = project.Git("log", "-1", "--format=%cI"); err != nil {
			return err
		}
		if versions[n].results, err = measure(dir); err != nil {
			return err
		}
	}
	return write(versions)
}

type version struct {
	hash, subject, date string
	results             []bench.Result
}

func write(versions []version) error {
	rows := [][]string{{"benchmark", "class", "harness", "commit", "subject", "time", "value", "unit", "os", "arch"}}
	for _, v := range versions {
		for _, result := range v.results {
			rows = append(rows, []string{result.Benchmark, result.Class, result.Harness, v.hash, v.subject, v.date,
				strconv.FormatFloat(result.Value, 'g', 6, 64), string(result.Unit), runtime.GOOS, runtime.GOARCH})
		}
	}
	return csv.NewWriter(os.Stdout).WriteAll(rows)
}

func measure(dir string) ([]bench.Result, error) {
	command := exec.Command("go", "test", "-bench=.", "-benchtime=100ms")
	command.Dir = dir
	output, err := command.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, output)
	}
	file, err := format.Read("go test", bytes.NewReader(output), format.Options{})
	if err != nil {
		return nil, err
	}
	return file.Results, nil
}
