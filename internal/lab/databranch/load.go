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

	"stepwatch/internal/alert"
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
	c.blamed = map[string]bool{}
	folders := map[string][]file{}
	for path := range objects {
		if f, ours := parsePath(path); ours {
			folders[f.folder] = append(folders[f.folder], f)
		}
	}
	for folder, files := range folders {
		slices.SortFunc(files, func(a, b file) int { return cmp.Compare(a.number, b.number) })
		c.ledger.last[folder] = files[len(files)-1]
	}
	format, isData := c.ledger.last[formatFolder]
	if !isData && len(objects) > 0 {
		return errors.New("it holds something other than stepwatch's data; name another as data_branch in [alerts]")
	}
	if !isData {
		c.chosen = c.choose()
		return nil
	}
	state := append([]file{format}, folders[indexFolder]...)
	for _, folder := range slices.Sorted(maps.Keys(folders)) { // alerts before their filings
		if folder != formatFolder && folder != indexFolder && folder != runsFolder {
			state = append(state, c.ledger.last[folder])
		}
	}
	if err := c.read(ctx, objects, state, func(f file) error { return c.restore(ctx, f) }); err != nil {
		return err
	}
	if err := c.loadRuns(ctx, objects, folders[runsFolder]); err != nil {
		return err
	}
	return c.restoreMarks(ctx)
}

// loadRuns reads the chosen files, and all that the index lacks.
func (c *Copy) loadRuns(ctx context.Context, objects map[string]string, files []file) error {
	numbers := make(map[int]int64, len(c.index))
	for _, entry := range c.index {
		numbers[entry.File] = entry.Run
	}
	c.chosen = c.choose()
	files = slices.DeleteFunc(files, func(f file) bool { return numbers[f.number] != 0 && !c.chosen[f.number] })
	return c.read(ctx, objects, files, func(f file) error {
		return decoded(f, func(run runFile) error { return c.restoreRun(ctx, f, run, numbers[f.number]) })
	})
}

// restoreMarks passes over those that concern only runs outside the scope.
func (c *Copy) restoreMarks(ctx context.Context) error {
	var failures []error
	note := func(err error) {
		if c.branch.Scope == nil || !errors.Is(err, store.ErrNotFound) {
			failures = append(failures, err)
		}
	}
	for _, number := range c.marks.Hidden {
		note(c.Project.SetHidden(ctx, true, number))
	}
	for _, rename := range c.marks.Renames {
		note(c.Project.Rename(ctx, rename))
	}
	return errors.Join(failures...)
}

// download gets the content of files, which a fetch for a scope left out.
func (c *Copy) download(ctx context.Context, request string) error {
	if c.branch.Scope == nil || request == "" {
		return nil
	}
	_, err := c.network(ctx, request, "fetch", "--quiet", "--no-tags", withoutFiles, "--stdin", remoteName)
	return err
}

// read visits the files in order, with their content, holding one at a time.
func (c *Copy) read(ctx context.Context, objects map[string]string, files []file, visit func(file) error) error {
	var request strings.Builder
	for _, f := range files {
		request.WriteString(objects[f.path()] + "\n")
	}
	if err := c.download(ctx, request.String()); err != nil {
		return err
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
		if c.ledger.last[f.folder].number == f.number {
			c.ledger.last[f.folder] = f
		}
		if err := visit(f); err != nil {
			return fmt.Errorf("%s: %w", f.path(), err)
		}
	}
	return nil
}

// restore takes in a file that is not a run.
func (c *Copy) restore(ctx context.Context, f file) error {
	switch {
	case f.folder == formatFolder:
		return decoded(f, func(format formatFile) error {
			if format.Version > formatVersion {
				return errors.New("a newer stepwatch wrote this branch; upgrade to use it")
			}
			return nil
		})
	case f.folder == indexFolder:
		return decoded(f, func(entries []indexEntry) error {
			c.index = append(c.index, entries...)
			return nil
		})
	case f.folder == marksFolder:
		return json.Unmarshal(f.content, &c.marks)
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

// restoreRun takes the run's number from the index, or 0 for a run that is not in it.
func (c *Copy) restoreRun(ctx context.Context, f file, run runFile, indexed int64) error {
	number := cmp.Or(indexed, c.ledger.runs+1)
	entry := entryOf(f.number, number, &run)
	if run.Config == "" {
		c.ledger.unlabelled[number], run.Config = true, c.marks.Labelled[number]
	}
	added, err := c.Project.Add(ctx, &run.Run, store.AddOptions{
		MainBranch: cmp.Or(run.MainBranch, c.branch.MainBranch), Imported: run.Imported, LeastNumber: number,
	})
	if err != nil {
		return err
	}
	c.ledger.runs = max(c.ledger.runs, added.Number)
	if indexed == 0 {
		entry.Run, entry.Repeat = added.Number, added.Duplicate
		c.ledger.unindexed = append(c.ledger.unindexed, entry)
	}
	return nil
}

func (c *Copy) restoreAlert(ctx context.Context, saved alertFile) error {
	if saved.Alert == nil {
		return errors.New("there is no alert in it")
	}
	if saved.Alert.State == alert.Open { // a commit that is missing from a history counts as gone
		for _, change := range saved.Alert.Changes {
			for _, span := range []alert.Span{change.Span, change.Estimate().Span} {
				c.blamed[span.Good], c.blamed[span.Commit.Hash], c.blamed[span.Bad] = true, true, true
			}
		}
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
