// Package markdown prints the tables of the programs in bench.
package markdown

import (
	"fmt"
	"strings"
)

// Header starts a table.
func Header(cells ...string) {
	Row(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}

// Row adds to it.
func Row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }
