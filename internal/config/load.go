package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"stepwatch/internal/text"
)

// maxFileSize is far above any real settings file.
const maxFileSize = 1 << 20

// Find loads the settings file in dir or above it, or returns the defaults if there is none.
func Find(dir string) (*Config, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	for {
		// Windows and macOS ignore a name's letter case, so a file saved there may have a capital.
		for _, name := range []string{FileName, "Stepwatch.toml"} {
			if config, err := Load(filepath.Join(dir, name)); !errors.Is(err, fs.ErrNotExist) {
				return config, err
			}
		}
		if filepath.Dir(dir) == dir {
			return &Config{}, nil
		}
		dir = filepath.Dir(dir)
	}
}

// Load reads one settings file.
func Load(path string) (*Config, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	config, err := read(path, file)
	if err != nil {
		return nil, err
	}
	config.Dir, err = filepath.Abs(filepath.Dir(path))
	return config, err
}

// Parse reads settings from the bytes of a file; name is for messages.
func Parse(name string, data []byte) (*Config, error) {
	return read(name, bytes.NewReader(data))
}

func read(name string, r io.Reader) (*Config, error) {
	data, err := io.ReadAll(io.LimitReader(text.Decode(r), maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s is larger than 1 MiB, the limit for a settings file", name)
	}
	// A carriage return kept in a command of several lines would reach the shell.
	file := &source{name: name, data: bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))}
	if err := file.check(); err != nil {
		return nil, err
	}
	var config Config
	var mistake *toml.DecodeError
	if err := toml.Unmarshal(file.data, &config); errors.As(err, &mistake) {
		line, _ := mistake.Position()
		return nil, file.mistake(line, strings.TrimPrefix(mistake.Error(), "toml: ")+syntaxHint(file.line(line)))
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if err := config.Detect.check(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &config, nil
}

// source is a settings file being read.
type source struct {
	name string
	data []byte
}

func (s *source) line(number int) string {
	lines := strings.SplitN(string(s.data), "\n", number+1)
	return lines[min(number, len(lines))-1]
}

func (s *source) mistake(line int, message string) error {
	return fmt.Errorf("%s:%d: %s\n    %.120s", s.name, line, message, strings.TrimSpace(s.line(line)))
}

// syntaxHint names the usual causes of a line that is not TOML.
func syntaxHint(line string) string {
	key, value, assigns := strings.Cut(line, "=")
	value = strings.TrimSpace(value)
	switch {
	case strings.ContainsAny(line, "“”‘’"):
		return `; use straight quotes, " or '`
	case strings.ContainsRune(line, '\u00a0'):
		return "; the line has a no-break space"
	case strings.Contains(line, "\r"):
		return "; save the file with LF or CRLF line ends"
	case strings.HasPrefix(line, "```"):
		return "; remove the Markdown fence around the settings"
	case !assigns && strings.Contains(key, ":"):
		return "; write key = value"
	case strings.HasPrefix(value, `"`) && strings.Contains(value, `\`):
		return `; put text with backslashes in single quotes, as in 'bin\bench.exe'`
	case value != "" && !strings.ContainsAny(value[:1], `"'[{`):
		return "; text needs quotes, and true and false are in lower case"
	}
	return ""
}
