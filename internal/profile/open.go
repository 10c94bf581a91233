package profile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"stepwatch/internal/profile/jfr"
	"stepwatch/internal/profile/object"
	"stepwatch/internal/profile/perfdata"
	"stepwatch/internal/text"
)

// maxFileSize bounds the formats that are read whole; perf.data and folded stacks are streamed.
const maxFileSize = 1 << 30

// Open reads a perf.data, pprof, JFR or folded-stacks file, or a profile that stepwatch saved as JSON.
func Open(path string, options Options) (*Profile, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	p, err := read(file, filepath.Base(path), options)
	if err == nil && p.Total == 0 {
		err = errors.New("it has no samples")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

func read(file *os.File, title string, options Options) (*Profile, error) {
	start := make([]byte, 512)
	n, err := file.ReadAt(start, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	start = start[:n]
	if bytes.HasPrefix(start, []byte(perfdata.Magic)) {
		return readPerf(file, title, options)
	}
	if options.Warmup > 0 {
		return nil, errors.New("a warm-up can be left out of a perf recording only")
	}
	decoded, _ := io.ReadAll(text.Decode(bytes.NewReader(start)))
	switch {
	case bytes.HasPrefix(start, []byte(jfr.Magic)):
		return readJFR(file, title, options)
	case bytes.ContainsFunc(decoded, isBinary):
		return readPprof(file, title, options)
	case bytes.HasPrefix(bytes.TrimSpace(decoded), []byte("{")):
		return readSaved(text.Decode(file), options)
	}
	return readFolded(text.Decode(file), title, options)
}

func isBinary(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' }

func readAll(in io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(in, maxFileSize+1))
	if len(content) > maxFileSize {
		return nil, fmt.Errorf("it holds more than %d MiB", maxFileSize>>20)
	}
	return content, err
}

func readPerf(file *os.File, title string, options Options) (*Profile, error) {
	if options.Event != "" {
		return nil, errors.New("a perf recording is shown by its first event; leave out --event")
	}
	samples := newPerfSamples(title, options)
	defer samples.close()
	if err := samples.read(file); err != nil {
		return nil, err
	}
	return samples.finish(runtimeFiles{}), nil
}

func readSaved(in io.Reader, options Options) (*Profile, error) {
	content, err := readAll(in)
	if err != nil {
		return nil, err
	}
	p := &Profile{}
	if err := json.Unmarshal(content, p); err != nil {
		return nil, fmt.Errorf("it is not a profile that stepwatch saved: %w", err)
	}
	switch {
	case p.Version == 0:
		return nil, errors.New("it is JSON, but not a profile that stepwatch saved")
	case p.Version > formatVersion:
		return nil, errors.New("a newer stepwatch saved it")
	}
	p.applyThreshold(options)
	return p, p.Stacks.check()
}

// IsFile reports whether a name is that of a file to open, as opposed to a program to run or a benchmark.
func IsFile(name string) bool {
	file := openRegular("", name)
	if file == nil {
		return slices.Contains(
			[]string{".data", ".pprof", ".prof", ".gz", ".jfr", ".folded", ".collapsed"},
			filepath.Ext(name),
		)
	}
	defer func() { _ = file.Close() }()
	start := make([]byte, 2)
	_, _ = file.ReadAt(start, 0)
	_, notProgram := object.Read(file, name)
	return notProgram != nil && string(start) != "#!"
}
