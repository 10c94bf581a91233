// Package workflow writes the file that runs stepwatch in a project's CI.
package workflow

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"stepwatch/internal/git"
	"stepwatch/internal/harness"
	"stepwatch/internal/measure"
)

// The forges. GitHub's own service takes newer actions than its Enterprise Server does.
const (
	GitHub       = "github"
	GitHubServer = "github-server"
	GitLab       = "gitlab"
	Gitea        = "gitea"
	Forgejo      = "forgejo"
)

// Forges lists them.
var Forges = []string{GitHub, GitHubServer, GitLab, Gitea, Forgejo}

// Placeholder stands for the repository that has stepwatch, which has no published address.
const Placeholder = "YOUR-COPY/stepwatch@main"

// Project is what a workflow depends on.
type Project struct {
	// Root is the repository's top, and Dir the folder of the settings within it.
	Root, Dir     string
	Forge, Branch string
	// Action is stepwatch's own repository, as OWNER/NAME@REF.
	Action string
	// Suites names them, with commas between, if there are several.
	Suites string
	// Kinds are those of harness.Kinds that it has.
	Kinds           []string
	LFS, Submodules bool
}

// Examine describes the project in a folder. With no forge given, it goes by the remote and the files.
func Examine(ctx context.Context, dir, forge string) (*Project, error) {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	p := &Project{Root: repo.Dir, Branch: cmp.Or(repo.MainBranch(ctx), repo.Branch(ctx), "main")}
	if p.Dir, err = measure.DirWithin(ctx, repo, dir); err != nil {
		return nil, err
	}
	if p.Forge = cmp.Or(forge, p.guessForge(repo.Origin(ctx))); p.Forge == "" {
		return nil, errors.New("neither the remote nor the files tell the forge: name it with --forge")
	}
	for _, kind := range harness.Kinds() {
		if found, _ := harness.Find(os.DirFS(dir), kind); len(found) > 0 {
			p.Kinds = append(p.Kinds, kind)
		}
	}
	large, _ := repo.Run(ctx, "ls-files", "--", ":(attr:filter=lfs)")
	p.LFS, p.Submodules = large != "", p.has(".gitmodules")
	return p, nil
}

func (p *Project) has(name string) bool {
	_, err := os.Stat(filepath.Join(p.Root, filepath.FromSlash(name)))
	return err == nil
}

func (p *Project) guessForge(origin string) string {
	host := ""
	if address, err := url.Parse(origin); err == nil {
		host = strings.ToLower(address.Hostname())
	}
	switch {
	case host == "github.com", strings.HasSuffix(host, ".ghe.com"):
		return GitHub
	case strings.Contains(host, "gitlab"), p.has(".gitlab-ci.yml"):
		return GitLab
	case host == "codeberg.org", strings.Contains(host, "forgejo"), p.has(".forgejo"):
		return Forgejo
	case strings.Contains(host, "gitea"), p.has(".gitea"):
		return Gitea
	case strings.Contains(host, "github"):
		return GitHubServer
	case host == "" && p.has(".github"):
		return GitHub
	}
	return ""
}

// Path is where the workflow goes, with slashes. On GitLab a project's own file must then include it.
func (p *Project) Path() string {
	switch {
	case p.Forge == GitLab && p.has(".gitlab-ci.yml"):
		return ".gitlab/performance.yml"
	case p.Forge == GitLab:
		return ".gitlab-ci.yml"
	case p.Forge == Gitea && (p.has(".gitea/workflows") || !p.has(".github/workflows")):
		return ".gitea/workflows/performance.yml"
	case p.Forge == Forgejo && (p.has(".forgejo/workflows") || !p.has(".github/workflows")):
		return ".forgejo/workflows/performance.yml"
	}
	// Gitea and Forgejo read this folder only while they have none of their own.
	return ".github/workflows/performance.yml"
}

// toolchain is how a job gets the tools for one kind of project: by a step of Actions, or by an image on GitLab.
type toolchain struct{ Step, Image string }

func (p *Project) toolchains() []toolchain {
	setUp := func(action, with string) string {
		return "uses: actions/" + action + "\n        with: { " + with + " }"
	}
	python := toolchain{setUp("setup-python@v5", `python-version: "3.x"`), "python"}
	known := map[string]toolchain{
		"go":     {setUp("setup-go@v5", "go-version-file: "+strconv.Quote(path.Join(p.Dir, "go.mod"))), "golang"},
		"cargo":  {"", "rust"}, // hosted runners have it
		"maven":  {setUp("setup-java@v4", `distribution: temurin, java-version: "21"`), "maven"},
		"dotnet": {setUp("setup-dotnet@v4", `dotnet-version: "10.x"`), "mcr.microsoft.com/dotnet/sdk"},
		"cmake":  {"run: sudo apt-get update && sudo apt-get install -y cmake libbenchmark-dev", "gcc"},
		"npm":    {setUp("setup-node@v4", "node-version: lts/*"), "node"},
		"pytest": python,
		"asv":    python,
	}
	var needed []toolchain
	for _, kind := range p.Kinds {
		if !slices.Contains(needed, known[kind]) {
			needed = append(needed, known[kind])
		}
	}
	return needed
}

//go:embed *.tmpl
var templates embed.FS

// Text is the workflow.
func (p *Project) Text() (string, error) {
	if !regexp.MustCompile(`^\w[\w./:-]*@[\w./-]+$`).MatchString(p.Action) {
		return "", fmt.Errorf("%q is not a repository and a version, such as %s", p.Action, Placeholder)
	}
	project, ref, _ := strings.Cut(p.Action, "@")
	name := "actions.yml.tmpl"
	if p.Forge == GitLab {
		name = "gitlab.yml.tmpl"
	}
	parsed, err := template.New(name).Delims("<<", ">>").
		Funcs(template.FuncMap{"quote": strconv.Quote, "checkoutOptions": p.checkoutOptions}).ParseFS(templates, name)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = parsed.Execute(&text, map[string]any{
		"Branch": p.Branch, "Dir": p.Dir, "Suites": p.Suites,
		"Action": p.Action, "Project": project, "Ref": ref, "Submodules": p.Submodules,
		"Hosted": p.Forge == GitHub, "GitHub": p.Forge == GitHub || p.Forge == GitHubServer,
		"Toolchains": p.toolchains(), "Image": append(p.toolchains(), toolchain{Image: "golang"})[0].Image,
	})
	return text.String(), err
}

func (p *Project) checkoutOptions() string {
	options := ""
	if p.LFS {
		options += ", lfs: true"
	}
	if p.Submodules {
		options += ", submodules: recursive"
	}
	return options
}

// NextSteps says what is left for a person to do.
func (p *Project) NextSteps() []string {
	var steps []string
	if p.Action == Placeholder {
		steps = append(steps, "Replace YOUR-COPY with the owner of your copy of stepwatch, or give --action.")
	}
	switch p.Forge {
	case GitLab:
		if p.Path() != ".gitlab-ci.yml" {
			steps = append(steps, "Add 'local: "+p.Path()+"' under 'include' in .gitlab-ci.yml.")
		}
		steps = append(steps, "Add a project access token as the variable GITLAB_TOKEN: masked, not protected, "+
			"and scoped to the environment 'stepwatch'.", "For a site with the history, set STEPWATCH_PAGES to true.")
	case GitHub:
		steps = append(steps, "To block merges, require the status 'stepwatch'.",
			"For a site with the history, have Pages deploy from Actions, and set STEPWATCH_PAGES to true.")
	default:
		steps = append(steps, "To block merges, require the status 'stepwatch'.")
	}
	return steps
}
