package config

// Bot describes the pull-request bot.
type Bot struct {
	// Targets are the kinds of machine that a comment may name. The first is the default, unless DefaultTarget is set.
	Targets       []string `toml:"targets"`
	DefaultTarget string   `toml:"default_target"`
	// Suite is the one to run when a comment has no snippet.
	Suite string `toml:"suite"`

	// Allow and AllowIDs name people who may use the bot without write access.
	Allow    []string `toml:"allow"`
	AllowIDs []int64  `toml:"allow_ids"`
	// DailyQuota is how many jobs one person may start in 24 hours.
	DailyQuota *int `toml:"daily_quota"`
	// TrackingIssue takes the results, in place of the thread that asked for them.
	TrackingIssue int `toml:"tracking_issue"`

	// Budget bounds the measuring in a job, and Timeout the whole of it.
	Budget  Duration `toml:"budget"`
	Timeout Duration `toml:"timeout"`

	// Templates wrap snippets, by the language that follows the opening fence.
	Templates map[string]Template `toml:"template"`
}

// Template turns a snippet into a suite. Under a built-in template's name, it replaces only what it sets.
type Template struct {
	// File is where the snippet is written, and Source the text around it, which holds {snippet}.
	File   string `toml:"file"`
	Source string `toml:"source"`
	// Files are written beside it, by name.
	Files map[string]string `toml:"files"`

	// The rest is as in a Suite.
	Harness string            `toml:"harness"`
	Fetch   string            `toml:"fetch"`
	Build   string            `toml:"build"`
	Run     string            `toml:"run"`
	Args    []string          `toml:"args"`
	Output  string            `toml:"output"`
	Env     map[string]string `toml:"env"`
}
