package cijob

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"
)

// These are far above the checks of a large matrix of suites of thousands.
const (
	largestChecks = 256 << 20
	mostChecks    = 1000
)

// Save writes checks for another job to post: into a file whose name ends
// in .json, or else into a folder, under a name that no other job's have.
func Save(path string, checks []*Check) error {
	if filepath.Ext(path) != ".json" {
		first := checks[0]
		name := digest(first.Dir, first.Suite, first.Config, first.Shard, first.Job, first.Place)
		path = filepath.Join(path, "check-"+name+".json")
	}
	data, err := json.Marshal(checks)
	if err != nil {
		return err
	}
	return cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644))
}

// Load reads the checks in a file or below a folder, which is missing if no job saved any.
func Load(path string) ([]*Check, error) {
	var checks []*Check
	room := &io.LimitedReader{N: largestChecks}
	err := filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || name != path && filepath.Ext(name) != ".json" {
			return err
		}
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		var saved []Check
		room.R = file
		if err := json.NewDecoder(room).Decode(&saved); err != nil {
			return fmt.Errorf("%s is not from 'stepwatch ci --save', or the checks take over 256 MiB: %w", name, err)
		}
		for i := range saved {
			checks = append(checks, &saved[i])
		}
		if len(checks) > mostChecks {
			return fmt.Errorf("%s holds more than %d checks", path, mostChecks)
		}
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) && filepath.Ext(path) != ".json" {
		return nil, nil
	}
	return checks, err
}

// Vouch returns the request that saved checks are about. That is the job's own, if it has one. Else it must
// have as its head the commit that the forge says the job before this one ran on.
func (j *Job) Vouch(ctx context.Context, request *Request, checks []*Check) (*Request, error) {
	if request == nil && len(checks) == 0 {
		return nil, nil
	}
	if request == nil {
		request = &Request{Number: checks[0].PullRequest, Head: j.Event.FollowsCommit}
		if request.Head == "" || request.Number <= 0 {
			return nil, errors.New("the checks are not posted: this job neither has nor follows a pull request")
		}
		if err := j.refresh(ctx, request); err != nil {
			return nil, err
		}
		if request.outdated {
			return nil, fmt.Errorf("the checks are not posted: the job before this one "+
				"did not run on the head of pull request %d", request.Number)
		}
	}
	for _, check := range checks {
		if check.Head != request.Head {
			return nil, fmt.Errorf("the checks are not posted: one is not about %s", request.Head)
		}
	}
	return request, nil
}

// fileName keeps a name's letters and digits.
func fileName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '-'
	}, name)
}
