package store

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/testenv/database"
)

var everything = Scope{Secrets: true}

// fillLab puts one of everything into a database.
func fillLab(t *testing.T, s *Store) {
	t.Helper()
	p, ctx := s.Project("shop"), t.Context()
	repeated, pull := runOf("b<a", "new <\"name\">\n", 2), runOf("p<b<a", "other", 9)
	repeated.Results[0].Samples, repeated.Results[0].ProcessSizes = []float64{0.1, 1e-300, 5.9}, []int{2, 1}
	repeated.Context, pull.PullRequest = bench.Context{"cpu": "Épyc"}, 3
	addAll(t, p, runOf("a", "old", 1, "other", -4), repeated, pull, runOf("c<b", "other", 0))
	addAll(t, s.Project("second"), runOf("z", "x", 1))
	noError(t, p.SetHidden(ctx, true, 4))
	noError(t, p.Rename(ctx, Rename{"old", repeated.Results[0].Benchmark}))
	noError(t, p.UpdateAlerts(ctx, func(alerts *AlertTx) error {
		change := alert.Change{Measure: timeOf("other"), Change: bench.Change{Ratio: bench.None()}, RevealedBy: "b"}
		return alerts.Save(ctx, &alert.Alert{State: alert.Open, Changes: []alert.Change{change}}, &alert.Event{Kind: alert.EventOpened})
	}))
	noError(t, p.StepAlert(ctx, 1, alert.Judgement{State: alert.Accepted, Actor: "maintainer", Note: "worth it"}))
	must(s.Exec(ctx, `INSERT INTO filings (project, alert, version, issue, settled, dossier) VALUES ('shop', 1, 2, 77, '', '{}')`))(t)
	for _, project := range []string{"shop", "second"} {
		must(s.Exec(ctx, "INSERT INTO jobs (project, target, spec, created) VALUES (?, 'arm64', ?, 1)", project, []byte{0, 255}))(t)
	}
	must(s.Exec(ctx, "INSERT INTO job_artifacts (job_id, name, data) VALUES (1, 'empty', ?), (2, 'log', ?)", []byte{}, []byte("text")))(t)
}

func exported(t *testing.T, s *Store, scope Scope) string {
	t.Helper()
	var out bytes.Buffer
	noError(t, s.Export(t.Context(), &out, scope))
	return out.String()
}

func restore(t *testing.T, s *Store, export string, scope Scope) (*Restored, error) {
	return s.Restore(t.Context(), "lab.jsonl", strings.NewReader(export), scope, nil)
}

func TestExportMovesALabWholeBetweenDatabases(t *testing.T) {
	first := openAt(t, database.SQLite(t))
	fillLab(t, first)
	original, from := exported(t, first, everything), first
	for _, location := range []string{database.Postgres(t), database.SQLite(t)} {
		to := openAt(t, location)
		must(restore(t, to, exported(t, from, everything), everything))(t)
		again := must(restore(t, to, original, everything))(t)
		same(t, []any{again.Imported, len(again.Rows), len(again.LeftOut)}, []any{Imported{Known: 5}, 0, 0})
		same(t, exported(t, to, everything), original)
		same(t, shown(t, to.Project("shop"), "", Selection{}), shown(t, first.Project("shop"), "", Selection{}))
		same(t, must(to.Project("shop").Alert(t.Context(), 1))(t).State, alert.Accepted)
		same(t, fmt.Sprint(must(to.Project("shop").Filing(t.Context(), 1))(t).Issue), "77")
		same(t, must(to.Project("second").Add(t.Context(), runOf("z", "x", 1), AddOptions{}))(t).Duplicate, true)
		must(to.Exec(t.Context(), "INSERT INTO jobs (project, target, spec, created) VALUES ('later', '', ?, 2)", []byte{1}))(t)
		same(t, must(to.Exec(t.Context(), "DELETE FROM jobs WHERE project = 'later' AND id = 3"))(t), int64(1))
		from = to
	}
}

func TestSecretsTravelOnlyWhenBothEndsAsk(t *testing.T) {
	ctx, source := t.Context(), openAt(t, database.SQLite(t))
	fillLab(t, source)
	noError(t, source.AddToken(ctx, &Token{Scope: ScopeAdmin}, "hash of the author's token"))
	spec := []byte(`{"kind":"run","suite":{"env":{"LICENCE":"private"}},"files":{"a.go":"private"}}`)
	must(source.Exec(ctx, "UPDATE jobs SET spec = ?", spec))(t)
	must(source.Exec(ctx, "UPDATE jobs SET state = 'done' WHERE id = 1"))(t)
	must(source.Exec(ctx, "INSERT INTO job_sources VALUES (1, ?), (2, ?)", spec, spec))(t)
	plain, whole := exported(t, source, Scope{}), exported(t, source, everything)
	for _, secret := range []string{"author's token", "job_sources", "job_artifacts", base64.StdEncoding.EncodeToString(spec)} {
		same(t, []bool{strings.Contains(plain, secret), strings.Contains(whole, secret)}, []bool{false, true})
	}

	onBoth(t, func(t *testing.T, p *Project) {
		target := p.Store()
		restored := must(restore(t, target, whole, Scope{}))(t)
		same(t, restored.Withheld, map[string]int{"tokens": 1, "jobs": 1, "job_sources": 1, "job_artifacts": 1})
		same(t, exported(t, target, everything), plain)
		jobs := must(target.Jobs().List(ctx, JobFilter{}))(t)
		same(t, []any{len(jobs), jobs[0].State, string(jobs[0].Spec)}, []any{1, JobDone, `{"kind":"run"}`})
	})
}

func TestExportOfOneProjectHasNothingOfAnother(t *testing.T) {
	onBoth(t, func(t *testing.T, p *Project) {
		fillLab(t, p.Store())
		part, target := exported(t, p.Store(), Scope{Project: "second", Secrets: true}), openAt(t, database.SQLite(t))
		same(t, []bool{strings.Contains(part, "shop"), strings.Contains(part, `"empty"`), strings.Contains(part, `"log"`)}, []bool{false, false, true})
		must(restore(t, target, exported(t, p.Store(), everything), Scope{Project: "second", Secrets: true}))(t)
		same(t, exported(t, target, everything), part)
	})
}

func TestRestoreIntoAnExistingProjectKeepsItsAlerts(t *testing.T) {
	source, target := openAt(t, database.SQLite(t)), openAt(t, database.SQLite(t))
	fillLab(t, source)
	addAll(t, target.Project("shop"), runOf("a", "other", -4, "old", 1))
	restored := must(restore(t, target, exported(t, source, everything), Scope{Project: "shop"}))(t)
	same(t, []int{restored.Runs, restored.Known, restored.LeftOut["alerts"], len(restored.Rows)}, []int{3, 1, 1, 0})
	same(t, must(target.Project("shop").Timeline(t.Context(), linux, ""))(t).Imported, []bool{false, true})
}

func TestDamagedExportRestoresNothing(t *testing.T) {
	source := openAt(t, database.SQLite(t))
	fillLab(t, source)
	whole := exported(t, source, everything)
	lines := strings.SplitAfter(whole, "\n")
	firstRun := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, `{"run"`) })
	onBoth(t, func(t *testing.T, p *Project) {
		for want, export := range map[string]string{
			"cut off or damaged":    whole[:len(whole)-10],
			"last line is missing":  strings.Join(lines[:len(lines)-2], ""),
			"should have 5 runs":    strings.Replace(whole, lines[firstRun], "", 1),
			"lab.jsonl:1: a newer":  strings.Replace(whole, `_export":1`, `_export":2`, 1),
			"starts with one line":  whole + whole,
			"has measure 7":         strings.Replace(whole, `"measures":[0,`, `"measures":[7,`, 1),
			"differ in length":      strings.Replace(whole, `"values":[1,`, `"values":[`, 1),
			`table "runs" is unkno`: strings.Replace(whole, `"table":"alerts"`, `"table":"runs"`, 1),
			"columns of alerts":     strings.Replace(whole, `"state":`, `"state) --":`, 1),
		} {
			if _, err := restore(t, p.Store(), export, everything); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
		same(t, must(p.Store().Projects(t.Context()))(t), []string{})
		// As PowerShell's > saves it.
		saved := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(whole, "\n", "\r\n")))(t)
		same(t, IsExport([]byte(saved[:101])), true)
		must(restore(t, p.Store(), saved, everything))(t)
		same(t, exported(t, p.Store(), everything), whole)
	})
}

func TestBackupIsAWorkingDatabase(t *testing.T) {
	onBoth(t, func(t *testing.T, p *Project) {
		fillLab(t, p.Store())
		path := filepath.Join(t.TempDir(), "it's a backup?.db")
		noError(t, p.Store().Backup(t.Context(), path))
		same(t, len(must(os.ReadDir(filepath.Dir(path)))(t)), 1)
		backup := openAt(t, path)
		same(t, exported(t, backup, everything), exported(t, p.Store(), everything))
		if err := backup.ExportFile(t.Context(), path, everything); err == nil || !strings.Contains(err.Error(), "the database itself") {
			t.Errorf("got %v", err)
		}
	})
}

func TestImportAddsOnlyWhatIsNew(t *testing.T) {
	history := func(commits int, names ...string) []*bench.History {
		h := &bench.History{Config: linux}
		for _, name := range names {
			h.Series = append(h.Series, bench.Series{Measure: timeOf(name)})
		}
		for at := range commits {
			h.Runs = append(h.Runs, bench.RunInfo{Commit: bench.Commit{Hash: string(rune('A' + at))}, Config: linux})
			for i := range h.Series {
				s := &h.Series[i]
				s.At, s.Values, s.Errors = append(s.At, int32(at)), append(s.Values, float64(at+i)), append(s.Errors, 0.5)
			}
		}
		return []*bench.History{h}
	}
	onBoth(t, func(t *testing.T, p *Project) {
		add := func(histories []*bench.History) Imported { return must(p.Import(t.Context(), histories, "", nil))(t) }
		same(t, add(append(history(20, "x"), history(20, "x")...)), Imported{Runs: 20, Results: 20, Known: 20})
		same(t, add(history(21, "x", "y")), Imported{Runs: 21, Results: 22})
		same(t, add(history(21, "x", "y")), Imported{Known: 21})
		broken := history(40, "x", "y")
		broken[0].Runs[39].Commit.Hash = ""
		_, err := p.Import(t.Context(), broken, "", nil)
		same(t, errors.Is(err, ErrInvalid), true)
		same(t, must(p.History(t.Context(), linux, "", Selection{}))(t).Series, history(21, "x", "y")[0].Series)
	})
}

func TestTheManualsExportIsExact(t *testing.T) {
	_, rest, _ := strings.Cut(string(must(os.ReadFile("../../docs/storage.md"))(t)), "```json")
	example, _, _ := strings.Cut(strings.ReplaceAll(rest, "\r", ""), "```")
	s := openAt(t, database.SQLite(t))
	must(restore(t, s, example, everything))(t)
	same(t, shown(t, s.Project("shop"), "", Selection{}), "Parse: 3f9a1c2=101; SortStable: 3f9a1c2=5200")
	same(t, "\n"+exported(t, s, everything), example)
}
