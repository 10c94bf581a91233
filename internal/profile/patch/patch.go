// Package patch reads the difference between two commits, and says which functions its hunks lie in.
package patch

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// File is one changed file. A path is empty on the side that lacks the file.
type File struct {
	BasePath, HeadPath string
	Hunks              []*Hunk
}

// Hunk is a run of changed lines, without context. Lines count from 1,
// and a side that has no lines in the hunk starts at the line that follows.
type Hunk struct {
	File                 *File
	BaseStart, HeadStart int
	Removed, Added       []string
}

var hunkHeader = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^@@ -(\d+)(,0)?\S* \+(\d+)(,0)?\S* @@`)
})

// Parse reads what "git diff --unified=0 --no-prefix" prints.
func Parse(diff string) []*File {
	var files []*File
	var hunk *Hunk
	file := &File{}
	for line := range strings.Lines(diff) {
		line = strings.TrimRight(line, "\r\n")
		switch {
		case strings.HasPrefix(line, "diff "):
			file, hunk = &File{}, nil
			files = append(files, file)
		case strings.HasPrefix(line, "@@") && hunkHeader().MatchString(line):
			match := hunkHeader().FindStringSubmatch(line)
			hunk = &Hunk{File: file, BaseStart: start(match[1], match[2]), HeadStart: start(match[3], match[4])}
			file.Hunks = append(file.Hunks, hunk)
		case hunk != nil && strings.HasPrefix(line, "-"):
			hunk.Removed = append(hunk.Removed, line[1:])
		case hunk != nil && strings.HasPrefix(line, "+"):
			hunk.Added = append(hunk.Added, line[1:])
		case strings.HasPrefix(line, "--- "):
			file.BasePath = pathIn(line)
		case strings.HasPrefix(line, "+++ "):
			file.HeadPath = pathIn(line)
		}
	}
	return slices.DeleteFunc(files, func(f *File) bool { return len(f.Hunks) == 0 })
}

// start undoes git's way of numbering an empty range by the line before it.
func start(digits, empty string) int {
	line, _ := strconv.Atoi(digits)
	if empty != "" {
		return line + 1
	}
	return line
}

func pathIn(header string) string {
	name := strings.TrimSuffix(header[len("+++ "):], "\t")
	if unquoted, err := strconv.Unquote(name); err == nil {
		return unquoted
	}
	if name == "/dev/null" {
		return ""
	}
	return name
}

// FromBase follows a line of the base to its number in the head, or to the hunk that removed it.
func (f *File) FromBase(line int) (int, *Hunk) {
	shift := 0
	for _, hunk := range f.Hunks {
		if line < hunk.BaseStart {
			break
		}
		if line < hunk.BaseStart+len(hunk.Removed) {
			return hunk.HeadStart, hunk
		}
		shift += len(hunk.Added) - len(hunk.Removed)
	}
	return line + shift, nil
}

// Adding returns the hunk that added a line of the head, or nil.
func (f *File) Adding(line int) *Hunk {
	for _, hunk := range f.Hunks {
		if hunk.HeadStart <= line && line < hunk.HeadStart+len(hunk.Added) {
			return hunk
		}
	}
	return nil
}
