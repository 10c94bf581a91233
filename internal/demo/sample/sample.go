// Package sample makes a small Go project whose commits include a real
// slowdown. The demo, the example history and the tests of the whole loop measure it.
package sample

import (
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

//go:embed files
var files embed.FS

// Project is the sample in a git repository of its own, on the branch main.
type Project struct{ Dir string }

// Create writes the project into a new folder and makes its first commit.
// Extra files, such as a stepwatch.toml, go into that commit too.
func Create(dir string, extra map[string]string) (*Project, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	contents := map[string]string{}
	for _, name := range []string{"go.mod", "logscan.go", "logscan_test.go"} {
		content, err := files.ReadFile("files/" + name + ".txt")
		if err != nil {
			return nil, err
		}
		contents[name] = string(content)
	}
	for _, set := range []map[string]string{contents, extra} {
		for name, content := range set {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
				return nil, err
			}
		}
	}
	project := &Project{Dir: dir}
	if _, err := project.Git("init", "--quiet", "--initial-branch=main"); err != nil {
		return nil, err
	}
	_, err := project.commit("Parse log lines")
	return project, err
}

// Apply commits an edit and returns the hash.
func (p *Project) Apply(edit Edit) (string, error) {
	if err := p.write(edit); err != nil {
		return "", err
	}
	return p.commit(edit.Subject)
}

func (p *Project) write(edit Edit) error {
	path := filepath.Join(p.Dir, "logscan.go")
	source, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	before, after, found := strings.Cut(string(source), edit.old)
	if !found {
		return fmt.Errorf("the edit %q does not fit the sample as it is now", edit.Subject)
	}
	return os.WriteFile(path, []byte(before+edit.new+after), 0o644)
}

func (p *Project) commit(subject string) (string, error) {
	if _, err := p.Git("add", "--all"); err != nil {
		return "", err
	}
	if _, err := p.Git("commit", "--quiet", "--no-verify", "--message", subject); err != nil {
		return "", err
	}
	return p.Git("rev-parse", "HEAD")
}

// Git runs git in the project, under a name of its own and whatever the user's settings for commits are.
func (p *Project) Git(args ...string) (string, error) {
	settings := []string{"-C", p.Dir, "-c", "user.name=stepwatch sample", "-c", "user.email=sample@example.invalid",
		"-c", "commit.gpgsign=false", "-c", "core.autocrlf=false"}
	output, err := exec.Command("git", append(settings, args...)...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, output)
	}
	return strings.TrimSpace(string(output)), nil
}
