package cli

import (
	"cmp"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by the linker in a release.
var version string

// buildVersion is the release, or else what Go derived from the checkout.
func buildVersion() string {
	derived := ""
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		derived = info.Main.Version
	}
	return cmp.Or(version, derived, "development")
}

// Commands is the tree of commands, from which man pages and completions are made.
func Commands() *cobra.Command { return newRoot(&app{}) }
