package process

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// Direct prepares a line to run in dir without a shell, whose start would be
// timed too. It returns nil for a line that only a shell can run.
func Direct(line, dir string) *exec.Cmd {
	words, plain := split(line)
	if !plain || len(words) == 0 || strings.Contains(words[0], "=") {
		return nil
	}
	program := words[0]
	if filepath.Base(program) != program && !filepath.IsAbs(program) {
		program = filepath.Join(dir, program)
	}
	path, err := exec.LookPath(program)
	if err != nil { // one of the shell's own, or a mistake that the shell will name
		return nil
	}
	return &exec.Cmd{Path: path, Args: words, Dir: dir}
}

// split cuts a line at blanks outside quotes, and reports whether a shell would do nothing more to it.
func split(line string) (words []string, plain bool) {
	expands := "$`\\"
	if runtime.GOOS == "windows" {
		expands = "$`"
	}
	var word []byte
	var quote byte
	inWord := false
	for _, c := range []byte(line) {
		switch {
		case quote != 0 && c == quote:
			quote = 0
		case quote != '\'' && strings.IndexByte(expands, c) >= 0:
			return nil, false
		case quote != 0:
			word = append(word, c)
		case c == '\'' || c == '"':
			quote, inWord = c, true
		case strings.IndexByte("|&;<>()*?[]{}#~!\n", c) >= 0:
			return nil, false
		case c != ' ' && c != '\t':
			word, inWord = append(word, c), true
		case inWord:
			words, word, inWord = append(words, string(word)), nil, false
		}
	}
	if inWord {
		words = append(words, string(word))
	}
	return words, quote == 0
}

// Join makes a line of words, each quoted for Shell.
func Join(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}
