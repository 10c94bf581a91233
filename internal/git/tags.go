package git

import (
	"context"
	"strconv"
	"strings"
	"time"
)

// Tag is a name for a commit, such as a release's.
type Tag struct {
	Name   string `json:"name"`
	Commit string `json:"commit"`
	// Time is the commit's, not the tag's.
	Time time.Time `json:"time,omitzero"`
}

// AllTags is the count that sets no limit.
const AllTags = 0

// Tags lists the newest tags, at most count, on a commit and its ancestors.
func (r *Repo) Tags(ctx context.Context, commit string, count int) ([]Tag, error) {
	// The starred fields are those of an annotated tag's commit.
	const format = "%(refname:lstrip=2) %(if)%(*objectname)%(then)%(*objectname) %(*committerdate:unix)%(else)%(objectname) %(committerdate:unix)%(end)"
	listing, err := r.Run(ctx, "for-each-ref", "--merged="+commit, "--sort=-creatordate", "--count="+strconv.Itoa(count), "--format="+format, "refs/tags")
	var tags []Tag
	for line := range strings.Lines(listing) {
		if fields := strings.Fields(line); len(fields) == 3 {
			seconds, _ := strconv.ParseInt(fields[2], 10, 64) // git wrote it
			tags = append(tags, Tag{fields[0], fields[1], time.Unix(seconds, 0).UTC()})
		}
	}
	return tags, err
}
