package config

// Project says what is being measured.
type Project struct {
	// Name tells projects apart in a database that holds several.
	Name string `toml:"name"`
	// URL is the repository's web address, from which commit and diff links follow.
	URL string `toml:"url"`
	// Branch is the main branch, whose history is watched.
	Branch string `toml:"branch"`
}

// Links are templates for the links in reports.
type Links struct {
	// Commit may hold {commit}.
	Commit string `toml:"commit"`
	// Diff may hold {base} and {head}.
	Diff string `toml:"diff"`
	// History and Source may hold {benchmark}, {class}, {name}, {metric}, {config} and {commit}.
	History string `toml:"history"`
	Source  string `toml:"source"`
	// Docs maps the titles of the project's own guides to their addresses.
	Docs map[string]string `toml:"docs"`
}

// Repro is what a report's steps to reproduce say beyond the suite's commands.
type Repro struct {
	Prerequisites []string `toml:"prerequisites"`
}
