// Command bench builds stepwatch and reruns every comparison in docs/performance.md:
//
//	go run ./bench            # all of them, on a machine that is doing nothing else
//	go run ./bench detect     # some of them
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

func main() {
	topics := os.Args[1:]
	if len(topics) == 0 {
		topics = []string{"detect", "formats", "store", "server", "profile", "paired"}
	}
	binary, err := filepath.Abs(filepath.Join("bin", "stepwatch"))
	if err != nil {
		log.Fatal(err)
	}
	if err := run("build", "-o", binary, "./cmd/stepwatch"); err != nil {
		log.Fatal("run this from the project's top folder: ", err)
	}
	fmt.Printf("%s/%s, %d cores, %s\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	var failed []string
	for _, topic := range topics {
		fmt.Printf("\n## %s\n\n", topic)
		if err := run("run", "./bench/"+topic, "-stepwatch", binary); err != nil {
			failed = append(failed, topic)
		}
	}
	if len(failed) > 0 {
		log.Fatal("these did not finish: ", failed)
	}
}

func run(args ...string) error {
	command := exec.Command("go", args...)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	return command.Run()
}
