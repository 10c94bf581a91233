package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Setting is one line of git's configuration.
type Setting struct{ Key, Value string }

// SettingsVariable gives git some settings, beside those that the environment has, and keeps them out of arguments.
func SettingsVariable(settings []Setting) string {
	const name = "GIT_CONFIG_PARAMETERS"
	words := []string{os.Getenv(name)}
	for _, setting := range settings {
		words = append(words, "'"+strings.ReplaceAll(setting.Key+"="+setting.Value, "'", `'\''`)+"'")
	}
	return name + "=" + strings.TrimSpace(strings.Join(words, " "))
}

// TakeCredentials removes the headers that a CI's checkout step left in the settings of
// the clone and its submodules, where any build could read them. Restore puts them back.
func (r *Repo) TakeCredentials(ctx context.Context) (taken []Setting, restore func() error, err error) {
	var undo [][]string
	restore = func() error {
		var failures []error
		for _, args := range undo {
			_, err := r.Run(context.WithoutCancel(ctx), args...)
			failures = append(failures, err)
		}
		return errors.Join(failures...)
	}
	gitDir, err := r.Run(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return nil, restore, err
	}
	for _, settings := range settingsFiles(gitDir) {
		// Git fails if there is none.
		listing, _ := r.Run(ctx, "config", "--file", settings, "--includes", "--show-origin", "-z",
			"--get-regexp", `^http\..*extraheader$`)
		for entry := range slices.Chunk(strings.Split(listing, "\x00"), 2) {
			if len(entry) < 2 {
				break
			}
			file := strings.TrimPrefix(entry[0], "file:")
			key, value, _ := strings.Cut(entry[1], "\n")
			if !strings.HasPrefix(strings.ToLower(value), "authorization:") {
				continue
			}
			if _, err := r.Run(ctx, "config", "--file", file, "--unset-all", key, "^[Aa][Uu][Tt][Hh]"); err != nil {
				continue // another job in this clone was quicker, or the file is not ours to change
			}
			undo = append(undo, []string{"config", "--file", file, "--add", key, value})
			if setting := (Setting{key, value}); !slices.Contains(taken, setting) {
				taken = append(taken, setting)
			}
		}
	}
	return taken, restore, nil
}

func settingsFiles(gitDir string) []string {
	files := []string{filepath.Join(gitDir, "config")}
	_ = filepath.WalkDir(filepath.Join(gitDir, "modules"), func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && entry.Name() == "objects":
			return filepath.SkipDir
		case !entry.IsDir() && entry.Name() == "config":
			files = append(files, name)
		}
		return nil
	})
	return files
}

// inCIWorkspace reports whether the repository is in the folder that a CI made for this job.
func (r *Repo) inCIWorkspace() bool {
	for _, name := range []string{"GITHUB_WORKSPACE", "CI_PROJECT_DIR"} {
		workspace := os.Getenv(name)
		if dir, err := filepath.Abs(r.Dir); workspace != "" && err == nil && isWithin(dir, workspace) {
			return true
		}
	}
	return false
}
