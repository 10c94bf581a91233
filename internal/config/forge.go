package config

// Forge describes where issues and comments are posted. The repository is the
// one at the project's URL. Secrets have no place here: they come from the environment.
type Forge struct {
	// Kind is github, gitlab, gitea or forgejo. Well-known hosts need none.
	Kind string `toml:"kind"`
	// Server is the forge's own address, for one that is served under a path.
	Server string `toml:"server"`
	// API is the address of GitHub's REST interface, where that is not the usual one.
	API string `toml:"api"`
	// AppID makes stepwatch act as that GitHub App, in place of a token's owner.
	AppID int64 `toml:"app_id"`
	// Dir is the folder of stepwatch.toml in the repository, where that is not the top.
	Dir string `toml:"dir"`
	// Poll is how often a server looks for comments that no webhook brought.
	Poll Duration `toml:"poll"`
}
