package reader

import (
	"path"
	"strings"

	"stepwatch/internal/format/sheet"
)

func groupedCase(group, name string) sheet.Case {
	return sheet.Case{Class: group, Name: sheet.JoinNames(" > ", group, name)}
}

// fileCase names a case of vitest 5 or Deno. The JSON has a file's absolute path and
// the console its relative one, so the folders only tell namesakes apart.
func fileCase(file, test, task string) sheet.Case {
	folder, base := path.Split(strings.ReplaceAll(file, `\`, "/"))
	id := groupedCase(sheet.JoinNames(" > ", base, test), task)
	id.Job = sheet.JobOf(strings.Split(folder, "/")...)
	return id
}
