package profile

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"stepwatch/internal/profile/patch"
)

// Commits is what joins two profiles to the change between their sources.
type Commits struct {
	// BaseRoot and HeadRoot are the checkouts that were profiled.
	BaseRoot, HeadRoot string
	// Files are the repository's paths on either side.
	Files []string
	Diff  []*patch.File
}

// repository answers questions about the files of two commits.
type repository struct {
	*Commits
	byBaseName     map[string][]string
	byBase, byHead map[string]*patch.File
	text           *sourceText
	extents        map[Position]patch.Extent
	words          map[*patch.File]map[string]bool
}

func newRepository(commits *Commits) *repository {
	r := &repository{
		Commits: commits, text: newSourceText([]string{commits.HeadRoot}), extents: map[Position]patch.Extent{},
		words:      map[*patch.File]map[string]bool{},
		byBaseName: map[string][]string{}, byBase: map[string]*patch.File{}, byHead: map[string]*patch.File{},
	}
	for _, file := range commits.Files {
		r.byBaseName[path.Base(file)] = append(r.byBaseName[path.Base(file)], file)
	}
	for _, file := range commits.Diff {
		r.byBase[file.BasePath], r.byHead[file.HeadPath] = file, file
	}
	return r
}

// pathOf gives a frame's file within the repository, or "" if it is someone else's.
func (r *repository) pathOf(frame Frame, root string) string {
	file := path.Clean(filepath.ToSlash(frame.File))
	if _, installed, found := strings.Cut(file, "/site-packages/"); found {
		file = installed // the project may be installed like any other package
	} else if inside, found := strings.CutPrefix(file, filepath.ToSlash(root)+"/"); found {
		return pick(foreignSource().MatchString("/"+inside), "", inside)
	} else if !frame.Own() {
		return ""
	}
	// The JVM knows a file by its package only, and a compiler may have been told to trim paths.
	best, longest := "", 0
	for _, tracked := range r.byBaseName[path.Base(file)] {
		matches := strings.HasSuffix("/"+tracked, "/"+file) || strings.HasSuffix(file, "/"+tracked)
		if length := min(len(tracked), len(file)); matches && length > longest {
			best, longest = tracked, length
		}
	}
	return best
}

// locate gives a side's frames their places in the head, and leaves as its own only the repository's code.
func (r *repository) locate(s *side, isBase bool) {
	paths := make([]string, len(s.stacks.Frames))
	for id, frame := range s.stacks.Frames {
		if frame.File != "" {
			paths[id] = r.pathOf(frame, pick(isBase, r.BaseRoot, r.HeadRoot))
		} else if s.own[id] && frame.Kind == Program {
			s.places[id] = r.placeByName(frame.Name)
		}
	}
	if cmp.Or(paths...) == "" {
		return
	}
	for id, frame := range s.stacks.Frames {
		if frame.File == "" {
			continue
		}
		at := place{file: paths[id], line: frame.Line}
		switch {
		case at.file == "" || at.line == 0:
		case isBase && r.byBase[at.file] != nil:
			changed := r.byBase[at.file]
			at.file = cmp.Or(changed.HeadPath, changed.BasePath)
			at.line, at.hunk = changed.FromBase(frame.Line)
		case !isBase && r.byHead[at.file] != nil:
			at.hunk = r.byHead[at.file].Adding(frame.Line)
		}
		// GCC gives the call that it leaves of a partly inlined function the line of the caller.
		if at.file != "" && at.hunk == nil && frame.Inlined && frame.Kind == Program && r.isStray(frame.Name, at) {
			if byName := r.placeByName(frame.Name); byName.file != "" {
				at, s.stacks.Frames[id].Line = byName, 0
			}
		}
		s.own[id], s.places[id] = at.file != "", at
	}
}

// isStray reports whether no function of that name surrounds a place.
func (r *repository) isStray(function string, at place) bool {
	extent := r.extent(function, at)
	return extent.First == extent.Last
}

// placeByName serves a program without debug information: it finds a hunk in a function of that name, if there is one.
func (r *repository) placeByName(function string) place {
	name, parts := bareName(function), patch.Identifiers(withoutTypeArguments(function))
	for _, file := range r.Diff {
		if !sameLanguage(file.HeadPath, ".c") && !sameLanguage(file.HeadPath, ".rs") {
			continue
		}
		source := r.source(file.HeadPath)
		if r.words[file] == nil {
			r.words[file] = map[string]bool{}
			for _, word := range patch.Identifiers(file.HeadPath, strings.Join(source, "\n")) {
				r.words[file][word] = true
			}
		}
		// Many types have a method of one name, so the file has to mention the type or module too.
		if !r.words[file][name] || len(parts) > 1 && !r.words[file][parts[len(parts)-2]] {
			continue
		}
		for _, hunk := range file.Hunks {
			extent := source.Function(name, hunk.HeadStart)
			if extent.First < extent.Last && source.Touches(hunk, extent) {
				return place{file: file.HeadPath, line: hunk.HeadStart}
			}
		}
	}
	return place{}
}

// followRenames gives the base's functions the names that the same lines have in the head.
// Closures are often renamed by no more than an edit above them, since they go by number.
func followRenames(before, after *side) {
	baseNames, headNames := before.names(), after.names()
	added := map[place]string{}
	for id, frame := range after.stacks.Frames {
		if at := after.places[id]; after.own[id] && at.hunk == nil && frame.Line > 0 && !baseNames[frame.Name] {
			added[at] = frame.Name
		}
	}
	renamed := map[string]string{}
	for id, frame := range before.stacks.Frames {
		if name := added[before.places[id]]; name != "" && !headNames[frame.Name] {
			renamed[frame.Name] = name
		}
	}
	before.rename(renamed)
}

func (r *repository) source(file string) patch.Source { return r.text.lines(file) }

func (r *repository) extent(function string, at place) patch.Extent {
	key := Position{Function: function, File: at.file, Line: at.line}
	extent, known := r.extents[key]
	if !known {
		extent = r.source(at.file).Function(bareName(function), at.line)
		r.extents[key] = extent
	}
	return extent
}

// hunksIn lists the hunks that change the function around a place.
func (r *repository) hunksIn(function string, at place) (hunks []*patch.Hunk) {
	changed := r.byHead[at.file]
	if at.hunk != nil {
		changed = at.hunk.File // which may be gone from the head
	}
	if changed == nil || at.file == "" {
		return nil
	}
	extent, source := r.extent(function, at), r.source(at.file)
	if at.hunk != nil && !source.Harmless(at.hunk, extent) {
		hunks = append(hunks, at.hunk)
	}
	for _, hunk := range changed.Hunks {
		near := hunk.HeadStart <= extent.Last+1 && hunk.HeadStart+len(hunk.Added) >= extent.First
		if near && hunk != at.hunk && source.Touches(hunk, extent) {
			hunks = append(hunks, hunk)
		}
	}
	return hunks
}

// bareName is a function's name as its declaration spells it. A closure has that of the function around it.
func bareName(function string) string {
	function, _, _ = strings.Cut(function, " (") // a script's function is named with its file
	if _, lambda, found := strings.Cut(function, "::lambda$"); found {
		function, _, _ = strings.Cut(lambda, "$")
	}
	var outside strings.Builder
	depth := 0
	for _, letter := range strings.Replace(function, "::<init>", "", 1) {
		switch {
		case strings.ContainsRune("<[{(", letter):
			depth++
		case strings.ContainsRune(">]})", letter):
			depth = max(depth-1, 0)
		case depth == 0:
			outside.WriteRune(letter)
		}
	}
	for _, word := range slices.Backward(patch.Identifiers(outside.String())) {
		unnumbered := strings.TrimRight(word, "0123456789")
		if unnumbered == word || !slices.Contains([]string{"func", "range", "gowrap", "deferwrap"}, unnumbered) {
			return word
		}
	}
	return function
}
