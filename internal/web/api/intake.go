package api

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/sync/semaphore"
)

// MaxUploadBytes bounds an upload, both as it is sent and once it is unpacked.
const MaxUploadBytes = 64 << 20

const (
	// waitingBytes bounds the bodies that one project has in memory.
	waitingBytes = 2 * MaxUploadBytes
	// longestWait is how long an upload queues before it is told to come back.
	longestWait = time.Minute
)

// intake gives each project a lane of its own, so that none waits for another's uploads.
type intake struct{ lanes sync.Map }

// lane works on one upload at a time, which bounds memory however many arrive at once.
type lane struct{ room, turns *semaphore.Weighted }

func (i *intake) lane(project string) *lane {
	found, _ := i.lanes.LoadOrStore(project, &lane{semaphore.NewWeighted(waitingBytes), semaphore.NewWeighted(1)})
	return found.(*lane)
}

// take reads a request's body, waits for its turn, and hands it over unpacked.
func (l *lane) take(r *http.Request, use func(body []byte) error) error {
	size := r.ContentLength
	switch {
	case size > MaxUploadBytes:
		return errTooLarge()
	case size < 0:
		size = MaxUploadBytes
	}
	waiting, cancel := context.WithTimeout(r.Context(), longestWait)
	defer cancel()
	if l.room.Acquire(waiting, size) != nil {
		return errBusy()
	}
	defer l.room.Release(size)
	body, err := readLimited(r.Body)
	if err != nil {
		return err
	}
	waiting, cancel = context.WithTimeout(r.Context(), longestWait)
	defer cancel()
	if l.turns.Acquire(waiting, 1) != nil {
		return errBusy()
	}
	defer l.turns.Release(1)
	if body, err = unpack(body, r.Header.Get("Content-Encoding")); err != nil {
		return err
	}
	return use(body)
}

// unpack also opens a .gz file that was sent as it is, so that the limit holds for that too.
func unpack(body []byte, encoding string) ([]byte, error) {
	const gzipMagic = "\x1f\x8b"
	if encoding = strings.ToLower(encoding); encoding != "" && encoding != "identity" && encoding != "gzip" {
		return nil, huma.Error415UnsupportedMediaType("the only Content-Encoding is gzip")
	}
	if !bytes.HasPrefix(body, []byte(gzipMagic)) {
		return body, nil
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return nil, errUnreadable(err)
	}
	if body, err = readLimited(unpacker); bytes.HasPrefix(body, []byte(gzipMagic)) {
		return nil, huma.Error415UnsupportedMediaType("the body is compressed twice")
	}
	return body, err
}

func readLimited(from io.Reader) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(from, MaxUploadBytes+1))
	switch {
	case err != nil:
		return nil, errUnreadable(err)
	case len(body) > MaxUploadBytes:
		return nil, errTooLarge()
	}
	return body, nil
}

func errUnreadable(err error) error {
	return huma.Error400BadRequest("the body cannot be read: " + err.Error())
}

func errTooLarge() error {
	return huma.NewError(http.StatusRequestEntityTooLarge, fmt.Sprintf("an upload can have at most %d MiB", MaxUploadBytes>>20))
}

func errBusy() error {
	return huma.ErrorWithHeaders(huma.Error503ServiceUnavailable("too many uploads are waiting"), http.Header{"Retry-After": {"5"}})
}
