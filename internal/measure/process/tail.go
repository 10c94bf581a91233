package process

import (
	"strings"
	"sync"
)

const tailBytes = 8 << 10

// Tail keeps the end of a command's output, for an error message. The zero Tail is ready for use.
type Tail struct {
	mutex sync.Mutex
	kept  []byte
}

func (t *Tail) Write(data []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.kept = append(t.kept, data[max(0, len(data)-tailBytes):]...)
	if len(t.kept) > 2*tailBytes {
		t.kept = t.kept[:copy(t.kept, t.kept[len(t.kept)-tailBytes:])]
	}
	return len(data), nil
}

func (t *Tail) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(string(t.kept[max(0, len(t.kept)-tailBytes):]), ""))
}
