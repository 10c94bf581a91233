// Command server times a real server on loopback, on histories of several sizes: pages, the API,
// recording, many uploaders, the largest uploads, memory and the static site.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"stepwatch/bench/internal/markdown"
	"stepwatch/internal/testenv/database"
)

var (
	stepwatch = flag.String("stepwatch", "bin/stepwatch", "the `binary` to time")
	parts     = flag.String("parts", "pages,uploaders,limits,publish",
		"which of these to run; recording always is, and all but pages only with one configuration")
	sizes = flag.String("sizes", "5000x100x1,5000x1000x1,2000x200x1,20000x200x1,2000x200x50,20000x200x50",
		"the labs, each as BENCHMARKSxRUNSxCONFIGURATIONS")
	requests  = flag.Int("requests", 40, "requests for each page and query")
	uploaders = flag.Int("uploaders", 50, "uploads at once")
	postgres  = flag.Bool("postgres", false, "use a throwaway PostgreSQL server, whose own usage is not counted")
)

type size struct{ series, runs, configs int }

// figures are one lab's column of the table.
type figures struct {
	names  []string
	values map[string]string
}

func (f *figures) add(name, value string) {
	f.names, f.values[name] = append(f.names, name), value
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	titles := strings.Split(*sizes, ",")
	var columns []*figures
	var names []string
	for _, title := range titles {
		var s size
		if _, err := fmt.Sscanf(title, "%dx%dx%d", &s.series, &s.runs, &s.configs); err != nil {
			log.Fatalf("-sizes: %q: %v", title, err)
		}
		column := &figures{values: map[string]string{}}
		if err := measure(s, column); err != nil {
			log.Fatal(err)
		}
		columns = append(columns, column)
		listed := func(name string) bool { return slices.Contains(names, name) }
		names = append(names, slices.DeleteFunc(column.names, listed)...)
	}
	markdown.Header(append([]string{"Benchmarks × runs × configurations"}, titles...)...)
	for _, name := range names {
		row := []string{name}
		for _, column := range columns {
			row = append(row, column.values[name])
		}
		markdown.Row(row...)
	}
}

func measure(s size, out *figures) error {
	dir, err := os.MkdirTemp("", "stepwatch-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	location := filepath.Join(dir, "lab.db")
	if *postgres {
		server, err := database.Launch()
		if err != nil {
			return err
		}
		defer server.Close()
		location = server.URL("postgres")
	}
	l, err := newLab(context.Background(), dir, location, s)
	if err != nil {
		return err
	}
	wanted := func(part string) bool {
		return part == "" || strings.Contains(*parts, part) && (part == "pages" || s.configs == 1)
	}
	if wanted("publish") {
		if err := l.timePublishing(out); err != nil {
			return err
		}
	}
	return l.serve(func() error {
		for _, step := range []struct {
			part string
			run  func(*figures) error
		}{
			{"", l.timeFirstPages}, {"", l.timeRecording}, {"pages", l.timeReads}, {"uploaders", l.timeUploaders},
			{"", l.readMemory}, {"limits", l.timeLargestUploads},
		} {
			if wanted(step.part) {
				if err := step.run(out); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
