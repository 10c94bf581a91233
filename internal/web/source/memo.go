package source

import "sync"

// memo remembers answers under keys that hold all that they depend on. When it is full it starts afresh.
type memo[V any] struct {
	room    int
	mutex   sync.Mutex
	answers map[string]V
}

func (m *memo[V]) get(key string, work func() (V, error)) (V, error) {
	m.mutex.Lock()
	answer, known := m.answers[key]
	m.mutex.Unlock()
	if known {
		return answer, nil
	}
	answer, err := work()
	if err != nil {
		return answer, err
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.answers == nil || len(m.answers) >= m.room {
		m.answers = map[string]V{}
	}
	m.answers[key] = answer
	return answer, nil
}
