package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"stepwatch/internal/text"
)

// Find loads the settings file in dir or above it, or returns the defaults if there is none.
func Find(dir string) (*Config, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	for {
		config, err := Load(filepath.Join(dir, FileName))
		if !errors.Is(err, fs.ErrNotExist) {
			return config, err
		}
		if filepath.Dir(dir) == dir {
			return &Config{}, nil
		}
		dir = filepath.Dir(dir)
	}
}

// Load reads one settings file.
func Load(path string) (*Config, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	config, err := Parse(path, data)
	if err != nil {
		return nil, err
	}
	config.Dir, err = filepath.Abs(filepath.Dir(path))
	return config, err
}

// Parse reads settings from the bytes of a file; name is for messages.
func Parse(name string, data []byte) (*Config, error) {
	var config Config
	if err := toml.NewDecoder(text.Decode(bytes.NewReader(data))).DisallowUnknownFields().Decode(&config); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &config, nil
}
