// Command manual writes the man pages and shell completions that a release holds.
//
//	go run ./tools/manual build
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra/doc"

	"stepwatch/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("name the folder to write to")
	}
	pages, completions := filepath.Join(os.Args[1], "man"), filepath.Join(os.Args[1], "completions")
	root := cli.Commands()
	root.DisableAutoGenTag = true
	err := errors.Join(
		os.MkdirAll(pages, 0o755),
		os.MkdirAll(completions, 0o755),
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "stepwatch", Manual: "stepwatch manual"}, pages),
		root.GenBashCompletionFileV2(filepath.Join(completions, "stepwatch.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_stepwatch")),
		root.GenFishCompletionFile(filepath.Join(completions, "stepwatch.fish"), true),
		root.GenPowerShellCompletionFileWithDesc(filepath.Join(completions, "stepwatch.ps1")),
	)
	if err != nil {
		log.Fatal(err)
	}
}
