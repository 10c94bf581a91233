// Command tutorial makes the repository that docs/tutorial.md works in:
//
//	go run ./examples/tutorial ../logscan
package main

import (
	"fmt"
	"log"
	"os"

	"stepwatch/internal/demo/sample"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: go run ./examples/tutorial NEW_FOLDER")
	}
	dir := os.Args[1]
	if err := os.Mkdir(dir, 0o755); err != nil { // the sample must not be written over anybody's files
		log.Fatal(err)
	}
	if err := sample.CreateTutorial(dir); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("Created %s, on the branch %s.\n", dir, sample.TutorialBranch)
}
