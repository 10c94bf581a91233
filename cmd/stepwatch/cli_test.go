package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"stepwatch/internal/cli"
	"stepwatch/internal/testenv"
)

// allCommands lists a command and those below it, without cobra's own.
func allCommands(cmd *cobra.Command) []*cobra.Command {
	if cmd.Name() == "help" || cmd.Name() == "completion" {
		return nil
	}
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		all = append(all, allCommands(sub)...)
	}
	return all
}

func TestCommandsAgreeOnTheirFlags(t *testing.T) {
	for _, cmd := range allCommands(cli.Commands()) {
		if flag := cmd.Flags().Lookup("format"); flag != nil && !strings.Contains(flag.Usage, "text, markdown, html, json") {
			t.Errorf("%s --format offers other words: %s", cmd.CommandPath(), flag.Usage)
		}
		if flag := cmd.Flags().Lookup("threshold"); flag != nil && flag.Value.Type() != "percent" {
			t.Errorf("%s --threshold is no percentage", cmd.CommandPath())
		}
	}
}

func TestReportsLinkToTheOriginOfTheirOwnCommits(t *testing.T) {
	t.Parallel()
	repo, other := testenv.NewRepo(t), testenv.NewRepo(t)
	repo.Git("remote", "add", "origin", "https://someone:secret@example.org/team/app.git")
	other.Git("remote", "add", "origin", "https://example.org/team/other.git")
	other.Commit("Start elsewhere")
	csv, hashes := "benchmark,commit,value,unit\n", []string{}
	for i := range 8 {
		hashes = append(hashes, repo.Commit(fmt.Sprint("Commit ", i)))
		csv += fmt.Sprintf("Size,%s,%d,bytes\n", hashes[i], 1000+500*(i/5))
	}
	repo.Write("history.csv", csv)
	other.Write("history.csv", csv)
	expect(t, 0, repo.Dir, "import", "history.csv")
	for _, command := range []string{"detect", "detect history.csv", "runs"} {
		got := expect(t, 0, repo.Dir, append(strings.Fields(command), "--format", "markdown")...).stdout
		if mentions(t, got, "(https://example.org/team/app/commit/"+hashes[5]+")"); strings.Contains(got, "someone") || strings.Contains(got, "secret") {
			t.Errorf("%s shows the remote's credentials:\n%s", command, got)
		}
	}
	if got := expect(t, 0, other.Dir, "detect", "history.csv", "--format", "markdown").stdout; strings.Contains(got, "example.org") {
		t.Errorf("another project's history links to this origin:\n%s", got)
	}
	repo.Write("stepwatch.toml", "[project]\nurl = 'https://example.org/upstream/app'\n")
	mentions(t, expect(t, 0, repo.Dir, "detect", "--format", "markdown").stdout, "upstream/app/compare/"+hashes[4])
}

func TestAHistoryIsNotRecordedAsOneRun(t *testing.T) {
	t.Parallel()
	repo := testenv.NewRepo(t)
	repo.Write("history.csv", "benchmark,commit,value,unit\nParse,a,10,ns\nParse,b,12,ns\n")
	repo.Commit("Keep a history")
	mentions(t, expect(t, 2, repo.Dir, "record", "history.csv").stderr, "2 commits", "stepwatch import")
	mentions(t, expect(t, 0, repo.Dir, "read", "history.csv").stderr, "newest run")
}
