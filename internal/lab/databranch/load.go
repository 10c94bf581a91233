package databranch

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"stepwatch/internal/store"
)

// list maps the path of each file at the tip to its object.
func (c *Copy) list(ctx context.Context) (map[string]string, error) {
	objects := map[string]string{}
	if c.tip == "" {
		return objects, nil
	}
	listing, err := c.repo.Run(ctx, "ls-tree", "-r", "-z", c.tip)
	for entry := range strings.SplitSeq(listing, "\x00") {
		if description, path, found := strings.Cut(entry, "\t"); found {
			objects[path] = description[strings.LastIndexByte(description, ' ')+1:]
		}
	}
	return objects, err
}

// load fills the empty database from the tip.
func (c *Copy) load(ctx context.Context) error {
	objects, err := c.list(ctx)
	if err != nil {
		return err
	}
	c.ledger = ledger{last: map[string]file{}, unlabelled: map[int64]bool{}}
	var runs []file
	for path := range objects {
		f, ours := parsePath(path)
		if ours && f.folder == runsFolder {
			runs = append(runs, f)
		}
		if ours && f.number > c.ledger.last[f.folder].number {
			c.ledger.last[f.folder] = f
		}
	}
	format, isData := c.ledger.last[formatFolder]
	if !isData {
		if len(objects) > 0 {
			return errors.New("it holds something other than stepwatch's data; name another as data_branch in [alerts]")
		}
		return nil
	}
	slices.SortFunc(runs, func(a, b file) int { return cmp.Compare(a.number, b.number) })
	wanted := []file{format}
	for _, folder := range slices.Sorted(maps.Keys(c.ledger.last)) { // alerts before their filings, and marks before runs
		if folder == runsFolder {
			wanted = append(wanted, runs...)
		} else if folder != formatFolder {
			wanted = append(wanted, c.ledger.last[folder])
		}
	}
	var marks marksFile
	err = c.read(ctx, objects, wanted, func(f file) error {
		if c.ledger.last[f.folder].number == f.number {
			c.ledger.last[f.folder] = f
		}
		if err := c.restore(ctx, f, &marks); err != nil {
			return fmt.Errorf("%s: %w", f.path(), err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	failures := []error{c.Project.SetHidden(ctx, true, marks.Hidden...)}
	for _, rename := range marks.Renames {
		failures = append(failures, c.Project.Rename(ctx, rename))
	}
	return errors.Join(failures...)
}

// read visits the files in order, with their content, holding one at a time.
func (c *Copy) read(ctx context.Context, objects map[string]string, files []file, visit func(file) error) error {
	var request strings.Builder
	for _, f := range files {
		request.WriteString(objects[f.path()] + "\n")
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	command := c.repo.Command(ctx, "cat-file", "--batch=%(objectsize)")
	command.Stdin = strings.NewReader(request.String())
	pipe, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	defer func() { stop(); _ = command.Wait() }() // a failure of git shows as a short read
	output := bufio.NewReader(pipe)
	for _, f := range files {
		var size int
		if _, err := fmt.Fscanln(output, &size); err != nil {
			return fmt.Errorf("%s: %w", f.path(), err)
		}
		content := make([]byte, size+1) // git ends each with a line feed
		if _, err := io.ReadFull(output, content); err != nil {
			return fmt.Errorf("%s: %w", f.path(), err)
		}
		f.content = content[:size]
		if err := visit(f); err != nil {
			return err
		}
	}
	return nil
}

// restore puts one file into the database, or into marks.
func (c *Copy) restore(ctx context.Context, f file, marks *marksFile) error {
	switch {
	case f.folder == formatFolder:
		return decoded(f, func(format formatFile) error {
			if format.Version > formatVersion {
				return errors.New("a newer stepwatch wrote this branch; upgrade to use it")
			}
			return nil
		})
	case f.folder == runsFolder:
		return decoded(f, func(run runFile) error { return c.restoreRun(ctx, run, marks) })
	case f.folder == marksFolder:
		return json.Unmarshal(f.content, marks)
	case strings.HasPrefix(f.folder, alertsFolder):
		return decoded(f, func(saved alertFile) error { return c.restoreAlert(ctx, saved) })
	case strings.HasPrefix(f.folder, filingsFolder):
		return decoded(f, func(filing store.Filing) error { return c.Project.SaveFiling(ctx, &filing) })
	}
	return nil
}

func decoded[T any](f file, use func(T) error) error {
	var value T
	if err := json.Unmarshal(f.content, &value); err != nil {
		return err
	}
	return use(value)
}

func (c *Copy) restoreRun(ctx context.Context, run runFile, marks *marksFile) error {
	if number := c.ledger.runs + 1; run.Config == "" {
		c.ledger.unlabelled[number], run.Config = true, marks.Labelled[number]
	}
	added, err := c.Project.Add(ctx, &run.Run, store.AddOptions{MainBranch: cmp.Or(run.MainBranch, c.branch.MainBranch), Imported: run.Imported})
	if err == nil {
		c.ledger.runs = max(c.ledger.runs, added.Number)
	}
	return err
}

func (c *Copy) restoreAlert(ctx context.Context, saved alertFile) error {
	if saved.Alert == nil {
		return errors.New("there is no alert in it")
	}
	return c.Project.UpdateAlerts(ctx, func(alerts *store.AlertTx) error {
		for _, event := range saved.Events {
			before := *saved.Alert
			before.Revision, before.Changes = event.Revision-1, nil
			if err := alerts.Save(ctx, &before, &event); err != nil {
				return err
			}
		}
		return alerts.Save(ctx, saved.Alert, nil)
	})
}
