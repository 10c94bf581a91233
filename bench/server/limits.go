package main

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"time"

	"stepwatch/bench/internal/timing"
	"stepwatch/internal/store"
)

// timeLargestUploads sends runs of new names, at the limit and far past it, while another project records.
func (l *lab) timeLargestUploads(out *figures) error {
	for _, names := range []int{1_900_000, store.MaxResults} {
		file := bytes.NewBufferString("benchmark,value,unit\n")
		for i := range names {
			fmt.Fprintf(file, "Suite.Case%d,%d,ns\n", i, 100+i%900)
		}
		answered := make(chan error)
		start, cpu := time.Now(), l.cpuTime()
		go func() {
			_, err := l.request(http.MethodPost, "/api/v1/runs?project=large&commit=a", file.Bytes())
			answered <- err
		}()
		slowest, answer, err := l.recordUntil(answered)
		if err != nil {
			return err
		}
		outcome := "stored"
		if answer != nil {
			if !strings.Contains(answer.Error(), "422") {
				return answer
			}
			outcome = "refused"
		}
		out.add(fmt.Sprintf("An upload of %d new names", names), fmt.Sprintf("%s in %s, %s of CPU; peak so far %s",
			outcome, timing.Show(time.Since(start)), timing.Show(l.cpuTime()-cpu), l.peakMemory()))
		out.add(fmt.Sprintf("Another project's slowest upload beside those %d", names), timing.Show(slowest))
	}
	return nil
}

func (l *lab) recordUntil(answered <-chan error) (slowest time.Duration, answer, err error) {
	for {
		start := time.Now()
		path := fmt.Sprint("/api/v1/runs?project=small&commit=", start.UnixNano())
		if _, err := l.request(http.MethodPost, path, []byte("BenchmarkSum 1 100 ns/op\n")); err != nil {
			return 0, nil, err
		}
		slowest = max(slowest, time.Since(start))
		select {
		case answer := <-answered:
			return slowest, answer, nil
		case <-time.After(200 * time.Millisecond):
		}
	}
}
