//go:build linux

package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"stepwatch/bench/internal/markdown"
	"stepwatch/internal/profile"
)

// language says how to build and run its program, whose stages each take a part of the time.
type language struct {
	name, source string
	build        []string
}

var (
	c      = language{"C", "stages.c", []string{"gcc", "-O3", "-g", "-o", "stages", "stages.c"}}
	cpp    = language{"C++", "stages.cpp", []string{"g++", "-O2", "-g", "-o", "stages", "stages.cpp"}}
	rust   = language{"Rust", "stages.rs", []string{"rustc", "--edition=2021", "-O", "-g", "stages.rs"}}
	golang = language{"Go", "stages.go.txt", []string{"go", "build", "-o", "stages", "stages.go"}}
	java   = language{"Java", "Stages.java", []string{"javac", "Stages.java"}}
)

// regressions are edits, as pairs of old and new text, and the function that each slows down.
var regressions = []struct {
	language     language
	kind, guilty string
	edit         []string
}{
	{c, "lost inlining", "decode", []string{"static inline unsigned decode", "STAGE unsigned decode"}},
	{c, "lost vectorisation", "scale", []string{"scaled[i] += (values[i] >> pass) + factor;", "if (values[i] == 12345) break; else scaled[i] += (values[i] >> pass) + factor;"}},
	{c, "a division", "bucket", []string{"& (buckets - 1)", "% buckets"}},
	{cpp, "a copy in a loop", "measure", []string{"const auto &word", "auto word"}},
	{cpp, "a worse container", "tally", []string{"std::unordered_map", "std::map"}},
	{rust, "a bounds check", "stages::gather", []string{"let table: &[u8; 256] = table[..256].try_into().unwrap();", ""}},
	{rust, "an added allocation", "stages::initials", []string{"word.as_bytes()[0].to_ascii_uppercase()", "word.to_uppercase().as_bytes()[0]"}},
	{golang, "lost inlining", "main.decode", []string{"func decode(", "//go:noinline\nfunc decode("}},
	{golang, "an added allocation", "main.track", []string{"newest point", "newest *point", "newest = point", "newest = &point"}},
	{golang, "a worse algorithm", "main.lookup", []string{"at, _ := slices.BinarySearch", "at := slices.Index"}},
	{java, "quadratic concatenation", "Stages::join", []string{"StringBuilder line = new StringBuilder()", `String line = ""`, "line.append(", "line += ("}},
}

// compile builds a language's program, edited, and returns the command that runs it.
func (r *rig) compile(l language, edit ...string) []string {
	dir, source := must(os.MkdirTemp(r.dir, "")), string(must(sources.ReadFile("testdata/"+l.source)))
	edited := strings.NewReplacer(edit...).Replace(source)
	if len(edit) > 0 && edited == source {
		log.Panicf("%s does not hold %q", l.source, edit[0])
	}
	check(os.WriteFile(filepath.Join(dir, strings.TrimSuffix(l.source, ".txt")), []byte(edited), 0o644))
	if run(dir, l.build...); l.name == java.name {
		return []string{"java", "-cp", dir, "Stages"}
	}
	return []string{filepath.Join(dir, "stages")}
}

func (r *rig) planted() {
	fmt.Println()
	markdown.Header("Language", "Planted", "Slowdown", "Guilty function's share", "Its rank", "Headline")
	bases, first := map[string][]string{}, 0
	for _, planted := range regressions {
		l := planted.language
		if bases[l.name] == nil {
			bases[l.name] = r.compile(l)
		}
		d := runJSON[struct{ Profiles []profile.Difference }](r.dir, r.stepwatch, "compare", "--profile", "--format=json", "--metric=time", "--budget="+r.budget.String(),
			"--base-cmd", strings.Join(bases[l.name], " "), "--head-cmd", strings.Join(r.compile(l, planted.edit...), " ")).Profiles[0]
		rank := slices.IndexFunc(d.Functions, func(f profile.FunctionChange) bool { return f.Name == planted.guilty })
		share := "none"
		if rank >= 0 {
			share = fmt.Sprintf("%.0f%%", 100*d.Functions[rank].Head/d.Head)
		}
		if rank == 0 {
			first++
		}
		markdown.Row(l.name, planted.kind, fmt.Sprintf("%+.0f%%", 100*(d.Head/d.Base-1)), share, fmt.Sprint(rank+1), d.Headline)
	}
	fmt.Printf("\nThe guilty function ranks first in %d of %d.\n", first, len(regressions))
}
