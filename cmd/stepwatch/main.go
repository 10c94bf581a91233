// Command stepwatch is a continuous performance lab.
package main

import (
	"os"

	"stepwatch/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
