package databranch

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/store"
)

// The folders of the branch. Each file in "runs" is a run, and each in "index" describes
// some of those. In the others, the last file is the present state.
const (
	formatFolder  = "format"
	runsFolder    = "runs"
	indexFolder   = "index"
	marksFolder   = "marks"
	alertsFolder  = "alerts/"
	filingsFolder = "filings/"
)

// formatVersion is raised whenever an older stepwatch would misread the branch.
const formatVersion = 2

type formatFile struct {
	Version int `json:"stepwatch_data"`
}

type runFile struct {
	bench.Run
	Imported bool `json:"imported,omitempty"`
	// MainBranch was the project's at the time, so that the history follows a later change of its name.
	MainBranch string `json:"main_branch,omitempty"`
}

// marksFile is what people have changed about recorded runs.
type marksFile struct {
	Hidden  []int64        `json:"hidden,omitempty"`
	Renames []store.Rename `json:"renames,omitempty"`
	// Labelled has the configurations that a second import gave to runs without one, by the runs' numbers.
	Labelled map[int64]bench.Config `json:"labelled,omitempty"`
}

type alertFile struct {
	Alert  *alert.Alert  `json:"alert"`
	Events []alert.Event `json:"events"`
}

// file is one of the numbered files of a folder.
type file struct {
	folder  string
	number  int
	content []byte
	// entries are the runs that a new file is, or describes.
	entries []indexEntry
}

// path cuts the number in two, which keeps git's trees small.
func (f file) path() string {
	return fmt.Sprintf("%s/%04d/%03d.json", f.folder, f.number/1000, f.number%1000)
}

func parsePath(path string) (file, bool) {
	parts := strings.Split(path, "/")
	if len(parts) < 3 {
		return file{}, false
	}
	var thousands, rest int
	_, err := fmt.Sscanf(strings.Join(parts[len(parts)-2:], " "), "%d %d.json", &thousands, &rest)
	parsed := file{folder: strings.Join(parts[:len(parts)-2], "/"), number: 1000*thousands + rest}
	return parsed, err == nil && parsed.path() == path
}

// ledger is what the branch is known to hold.
type ledger struct {
	// last is the last file of each folder.
	last map[string]file
	// runs is the database's number of the last run that has a file.
	runs int64
	// unlabelled are the runs whose files have no configuration.
	unlabelled map[int64]bool
	// unindexed are the runs that no file of the index describes yet.
	unindexed []indexEntry
}

func (l *ledger) enter(files []file) {
	for _, f := range files {
		l.last[f.folder] = f
		switch f.folder {
		case runsFolder:
			l.runs++
			l.unindexed = append(l.unindexed, f.entries...)
		case indexFolder:
			l.unindexed = l.unindexed[len(f.entries):]
		}
	}
}

// news lists the files that would bring the branch up to date with the database.
// Only a database with the whole history can tell the marks.
func (l *ledger) news(ctx context.Context, project *store.Project, whole bool) ([]file, error) {
	var files []file
	added := map[string]int{}
	add := func(folder string, value any, entries ...indexEntry) {
		content, _ := json.Marshal(value) // stored values are finite
		if content = append(content, '\n'); folder == runsFolder || !bytes.Equal(content, l.last[folder].content) {
			added[folder]++
			files = append(files, file{folder, l.last[folder].number + added[folder], content, entries})
		}
	}
	unindexed := slices.Clone(l.unindexed)
	marks := marksFile{Labelled: map[int64]bench.Config{}}
	main, err := project.MainBranch(ctx)
	if err != nil {
		return nil, err
	}
	headers, err := project.Runs(ctx, store.RunFilter{})
	if err != nil {
		return nil, err
	}
	for _, header := range slices.Backward(headers) {
		if header.Hidden {
			marks.Hidden = append(marks.Hidden, header.Number)
		}
		if l.unlabelled[header.Number] && header.Config != "" {
			marks.Labelled[header.Number] = header.Config
		}
		if header.Number > l.runs {
			_, results, err := project.Run(ctx, header.Number)
			if err != nil {
				return nil, err
			}
			run := runFile{bench.Run{RunInfo: header.RunInfo, Results: results}, header.Imported, main}
			entry := entryOf(l.last[runsFolder].number+added[runsFolder]+1, header.Number, &run)
			unindexed = append(unindexed, entry)
			add(runsFolder, run, entry)
		}
	}
	if marks.Renames, err = project.Renames(ctx); err != nil || len(headers) == 0 {
		return nil, err
	}
	marked := len(marks.Hidden)+len(marks.Renames)+len(marks.Labelled) > 0
	if whole && (marked || l.last[marksFolder].number > 0) {
		add(marksFolder, marks)
	}
	err = eachAlert(ctx, project, func(stored alertFile, filing store.Filing) {
		add(fmt.Sprint(alertsFolder, stored.Alert.Number), stored)
		if filing.Version != 0 {
			filing.Version = 0 // on the branch, the file's number does its job
			add(fmt.Sprint(filingsFolder, filing.Alert), filing)
		}
	})
	if err != nil || len(files) == 0 { // who only reads may be unable to push, so the rest waits for other news
		return nil, err
	}
	add(formatFolder, formatFile{formatVersion})
	for entries := range slices.Chunk(unindexed, runsPerIndex) {
		if len(entries) == runsPerIndex {
			add(indexFolder, entries, entries...)
		}
	}
	return files, nil
}

func eachAlert(ctx context.Context, project *store.Project, visit func(alertFile, store.Filing)) error {
	alerts, err := project.Alerts(ctx, store.AlertFilter{})
	if err != nil {
		return err
	}
	for _, listed := range alerts {
		var whole alertFile
		if whole.Alert, err = project.Alert(ctx, listed.Number); err != nil {
			return err
		}
		if whole.Events, err = project.AlertEvents(ctx, listed.Number); err != nil {
			return err
		}
		filing, err := project.Filing(ctx, listed.Number)
		if err != nil {
			return err
		}
		visit(whole, filing)
	}
	return nil
}
