package main

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"stepwatch/bench/internal/synthetic"
	"stepwatch/bench/internal/timing"
	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/store"
	"stepwatch/internal/web/client"
)

func (l *lab) timeFirstPages(out *figures) error {
	for number := range l.configs {
		if err := l.get(onConfig("/", number), nil); err != nil {
			return err
		}
		if number == 0 {
			out.add("From start to the first overview", timing.Show(time.Since(l.started)))
		}
	}
	out.add("From start until every configuration is analysed",
		timing.Show(time.Since(l.started))+", "+timing.Show(l.cpuTime())+" of CPU")
	return nil
}

func onConfig(path string, number int) string {
	config := url.Values{"config": {string(configOf(number))}}.Encode()
	if strings.Contains(path, "?") {
		return path + "&" + config
	}
	return path + "?" + config
}

func (l *lab) timeRecording(out *figures) error {
	files := make([]bytes.Buffer, recordings)
	for try := range files {
		fmt.Fprintln(&files[try], "benchmark,value,unit")
		for _, s := range l.history.Series {
			fmt.Fprintf(&files[try], "%s,%.6g,ns\n", s.Benchmark, s.Values[l.runs+try])
		}
	}
	times, err := timing.Each(recordings, func(try int) error {
		commit := l.history.Runs[l.runs+try].Commit
		_, err := l.request(http.MethodPost, "/api/v1/runs?os=linux&arch=arm64&commit="+commit.Hash+"&parent="+commit.Parent, files[try].Bytes())
		return err
	})
	out.add("Recording a run with detection, median", timing.Show(times.Median()))
	out.add("Recording a run with detection, slowest", timing.Show(times.Slowest()))
	if err != nil {
		return err
	}
	recorded := time.Now()
	err = l.catchUp()
	out.add("From then until the pages show it", timing.Show(time.Since(recorded)))
	return err
}

// reads have slots that are filled anew for each request, so that no answer can be the last one again.
// Each request for a page also takes the next configuration.
var reads = []string{
	"/", "/alerts", "/alerts/{alert}", "/changes", "/commit?at={step}", "/benchmarks?page={n}", "/benchmarks?q=case{n}&sort=noise",
	"/benchmark?name={name}", "/benchmark?name={name}&runs=all", "/compare?base={commit}&head=main", "/jobs",
	"/api/v1/runs", "/api/v1/runs/{n}", "/api/v1/series?q=case{n}", "/api/v1/points?name={name}&limit=1000", "/api/v1/changes",
	"/api/v1/compare?base={commit}&head=main", "/api/v1/alerts", "/api/v1/alerts/{alert}",
}

func (l *lab) fill(read string, try int, stored alert.Alert) string {
	const stride = 7919 // a prime, to scatter the tries
	step := stored.Commit.Hash
	if !strings.HasPrefix(read, "/api/") {
		read = onConfig(read, try%l.configs)
		if try%l.configs > 0 {
			step = synthetic.Commit(try * stride % l.runs)
		}
	}
	return strings.NewReplacer("{n}", fmt.Sprint(1+try%l.runs), "{name}", l.history.Series[try*stride%l.series].Benchmark,
		"{commit}", synthetic.Commit(try*stride%l.runs), "{step}", step, "{alert}", fmt.Sprint(stored.Number)).Replace(read)
}

func (l *lab) largestAlert() (alert.Alert, error) {
	var alerts struct{ Items []alert.Alert }
	if err := l.get("/api/v1/alerts", &alerts); err != nil || len(alerts.Items) == 0 {
		return alert.Alert{}, fmt.Errorf("the planted slowdown raised no alert: %v", err)
	}
	return slices.MaxFunc(alerts.Items, func(a, b alert.Alert) int { return a.ChangeCount - b.ChangeCount }), nil
}

func (l *lab) timeReads(out *figures) error {
	stored, err := l.largestAlert()
	if err != nil {
		return err
	}
	for _, read := range reads {
		cpu := l.cpuTime()
		times, err := timing.Each(*requests, func(try int) error { return l.get(l.fill(read, try, stored), nil) })
		if err != nil {
			return err
		}
		out.add("`"+read+"`: p95, mean CPU",
			timing.Show(times.P95())+", "+timing.Show((l.cpuTime()-cpu)/time.Duration(*requests)))
	}
	return nil
}

// timeUploaders sends whole runs at once, reads a page meanwhile, and then checks every value.
func (l *lab) timeUploaders(out *figures) error {
	uploader, err := client.New(l.url, l.token)
	if err != nil {
		return err
	}
	first, start := l.runs+recordings, time.Now()
	group, done := errgroup.WithContext(context.Background())
	for at := first; at < first+*uploaders; at++ {
		group.Go(func() error {
			upload := &client.Upload{Run: bench.Run{RunInfo: l.history.Runs[at]}}
			for _, s := range l.history.Series {
				upload.Run.Results = append(upload.Run.Results, bench.Result{Measure: s.Measure, Value: s.Values[at]})
			}
			for { // the client gives up sooner than a large suite's queue ends
				_, err := uploader.Record(done, "", upload)
				if err == nil || !strings.Contains(err.Error(), "too many uploads") || time.Since(start) > patience {
					return err
				}
			}
		})
	}
	go func() { _ = group.Wait() }() // which ends done; the error is taken below
	var meanwhile timing.Times
	for busy := true; busy; busy = done.Err() == nil {
		times, err := timing.Each(1, func(int) error { return l.get("/benchmarks", nil) })
		if err != nil {
			return err
		}
		meanwhile = append(meanwhile, times...)
		time.Sleep(100 * time.Millisecond)
	}
	if err := group.Wait(); err != nil {
		return err
	}
	slices.Sort(meanwhile)
	out.add(fmt.Sprintf("%d uploaders at once, until the last is answered", *uploaders), timing.Show(time.Since(start)))
	out.add("`/benchmarks` meanwhile, p95", timing.Show(meanwhile.P95()))
	faults, err := l.countFaults(first)
	out.add("Results lost or altered, and runs doubled", fmt.Sprint(faults))
	if err != nil {
		return err
	}
	return l.catchUp()
}

func (l *lab) countFaults(first int) (faults int, _ error) {
	ctx := context.Background()
	db, err := store.Open(ctx, l.location, store.Read)
	if err != nil {
		return 0, err
	}
	defer db.Close()
	headers, err := db.Project("").Runs(ctx, store.RunFilter{})
	if err != nil {
		return 0, err
	}
	stored, err := db.Project("").History(ctx, synthetic.Config, "", store.Selection{Last: *uploaders})
	if err != nil {
		return 0, err
	}
	faults = max(0, len(headers)-len(l.history.Runs)) + l.series**uploaders
	for i, s := range stored.Series {
		for k, run := range s.At {
			if s.Values[k] == l.history.Series[i].Values[first+int(run)] {
				faults--
			}
		}
	}
	return faults, nil
}

func (l *lab) timePublishing(out *figures) error {
	usage, err := timing.Usage(context.Background(), l.command("publish", "site"))
	if err != nil {
		return err
	}
	var files, size, firstPage int64
	err = filepath.WalkDir(filepath.Join(l.dir, "site"), func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		files, size = files+1, size+info.Size()
		if slices.Contains([]string{"index.html", "style.css", "script.js", "icon.svg"}, entry.Name()) {
			firstPage += info.Size()
		}
		return nil
	})
	out.add("`publish`", usage)
	out.add("Its files; their size; the first page's", fmt.Sprintf("%d; %d MB; %d kB", files, size/1e6, firstPage/1e3))
	return err
}
