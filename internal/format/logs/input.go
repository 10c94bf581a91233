package logs

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"stepwatch/internal/text"
)

// Limits on input, each far above real files.
const (
	MaxFileBytes = 512 << 20
	MaxLineBytes = 1 << 20
)

// Decode yields the text of a stream, which may be gzipped as pyperf's files are.
// With a limit above 0, reading fails beyond that many bytes.
func Decode(r io.Reader, limit int64) (io.Reader, error) {
	buffered := bufio.NewReaderSize(r, 64<<10)
	r = buffered
	magic, _ := buffered.Peek(2)
	if string(magic) == "\x1f\x8b" {
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, err
		}
		r = unzipped
	}
	// Text that starts in ASCII has no byte-order mark, and decoding would only copy it.
	if r != buffered || len(magic) == 0 || magic[0] >= utf8.RuneSelf {
		r = text.Decode(r)
	}
	if limit > 0 {
		return &limitedReader{r, limit, limit}, nil
	}
	return r, nil
}

// limitedReader fails beyond its limit, where io.LimitReader would pass for the end of the file.
type limitedReader struct {
	io.Reader
	limit, left int64
}

func (r *limitedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.left -= int64(n)
	if r.left < 0 {
		return 0, fmt.Errorf("larger than the limit of %d bytes", r.limit)
	}
	return n, err
}

// ReadAll reads a stream of about that size, or of unknown size for 0.
func ReadAll(r io.Reader, size int64) (string, error) {
	var content strings.Builder
	if size <= MaxFileBytes {
		content.Grow(int(size))
		if _, err := io.Copy(&content, io.LimitReader(r, MaxFileBytes+1)); err != nil {
			return "", err
		}
	}
	if size > MaxFileBytes || content.Len() > MaxFileBytes {
		return "", fmt.Errorf("larger than the limit of %d MiB", MaxFileBytes>>20)
	}
	return content.String(), nil
}
