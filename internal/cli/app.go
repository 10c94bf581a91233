package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"stepwatch/internal/config"
	"stepwatch/internal/text"
)

// app is what all commands share: the three streams and the settings.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	configPath     string
	// showAsides has a text report show what other formats fold away.
	showAsides bool
}

// settings loads the file that --config names, or the nearest one.
func (a *app) settings() (*config.Config, error) {
	if a.configPath != "" {
		return config.Load(a.configPath)
	}
	return config.Find(".")
}

// note tells the user something on standard error, which keeps standard output for results.
func (a *app) note(format string, args ...any) {
	fmt.Fprintln(a.stderr, text.Block(fmt.Sprintf(format, args...)))
}

func (a *app) warn(format string, args ...any) { a.note("warning: "+format, args...) }

func (a *app) warnAll(warnings []string) {
	for _, warning := range warnings {
		a.warn("%s", warning)
	}
}

func (a *app) writeJSON(document any) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	return encoder.Encode(document)
}

// colour reports whether standard output may be coloured.
func (a *app) colour() bool {
	return isTerminal(a.stdout) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
