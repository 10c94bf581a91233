package view

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// promptPoints is the size up to which a reader waits for a fresh snapshot.
	// A larger one takes too long to build, so its readers get the last until then.
	promptPoints = 100_000
	// restFactor keeps the rebuilding of a large history to a fifth of the time.
	restFactor = 4
	// longestHold is how long a stream of uploads can put a rebuild off.
	longestHold = 2 * time.Minute
	// readerPatience is how long a reader waits for the machine to be free for a build.
	readerPatience = 2 * time.Second
)

// Room bounds the memory of all snapshots. Zero means the default.
type Room struct {
	// Points are the values that stay in memory, at about 12 bytes each.
	Points int
	// Series are those whose analysis stays in memory, at about 600 bytes each.
	Series int
}

var defaultRoom = Room{Points: 12_000_000, Series: 1_250_000}

// Cache keeps the snapshots that were used last, by a key of the caller's. Those used longer ago lose their values.
type Cache[K comparable] struct {
	room  Room
	build func(context.Context, K) (*Snapshot, error)
	// occupy waits until the machine is free for a build, or its context ends.
	occupy   func(context.Context) (done func())
	lifetime context.Context
	stop     context.CancelFunc
	builders sync.WaitGroup
	// turn lets one large history be built at a time, which bounds memory.
	turn  sync.Mutex
	holds atomic.Int32

	mutex   sync.Mutex
	entries map[K]*entry
}

type entry struct {
	snapshot *Snapshot
	version  string
	used     time.Time
	rested   time.Time
	// stale is when the snapshot was first seen to be behind.
	stale    time.Time
	building *attempt
}

type attempt struct {
	// hurry ends its wait for the machine.
	hurry    func()
	done     chan struct{}
	snapshot *Snapshot
	err      error
}

// NewCache makes an empty cache, which must be closed.
func NewCache[K comparable](
	room Room, build func(context.Context, K) (*Snapshot, error), occupy func(context.Context) (done func()),
) *Cache[K] {
	room = Room{Points: cmp.Or(room.Points, defaultRoom.Points), Series: cmp.Or(room.Series, defaultRoom.Series)}
	c := &Cache[K]{room: room, build: build, occupy: occupy, entries: map[K]*entry{}}
	c.lifetime, c.stop = context.WithCancel(context.Background())
	return c
}

// Close stops the building of snapshots and waits for it.
func (c *Cache[K]) Close() {
	c.mutex.Lock()
	c.stop()
	c.mutex.Unlock()
	c.builders.Wait()
}

// Hold puts off the rebuilding of large histories, which would be stale at once and take memory from the holder.
func (c *Cache[K]) Hold() (release func()) {
	c.holds.Add(1)
	return func() { c.holds.Add(-1) }
}

// Get returns the snapshot for a key. version is anything that differs once
// the history does; current is false while a large one is being brought up to it.
func (c *Cache[K]) Get(ctx context.Context, key K, version string) (snapshot *Snapshot, current bool, err error) {
	for {
		snapshot, current, pending, ours := c.look(key, version)
		if pending == nil {
			if snapshot == nil {
				return nil, false, c.lifetime.Err()
			}
			return snapshot, current, nil
		}
		time.AfterFunc(readerPatience, pending.hurry)
		if err := pending.await(ctx); err != nil {
			return nil, false, err
		}
		// A build that began before this call may have missed what the caller has seen.
		if ours {
			return pending.snapshot, true, nil
		}
	}
}

// Peek returns whatever snapshot there is for a key, or nil.
func (c *Cache[K]) Peek(key K) *Snapshot {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.entry(key).snapshot
}

// Warm builds a snapshot before anyone asks for it, if there is room and time. It reports whether that is settled.
func (c *Cache[K]) Warm(ctx context.Context, key K, version string) (settled bool, err error) {
	c.mutex.Lock()
	e := c.entry(key)
	// One that had to make room waits for a reader, or the snapshots would push each other out for ever.
	noRoom := e.snapshot == nil && (e.version != "" || c.size().Series > c.room.Series/10*9)
	settled = e.current(version) || noRoom
	if !settled && c.due(e) {
		c.begin(key, e, version)
	}
	pending := e.building
	c.mutex.Unlock()
	if settled || pending == nil {
		return settled, nil
	}
	return false, pending.await(ctx)
}

func (a *attempt) await(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-a.done:
		return a.err
	}
}

func (c *Cache[K]) entry(key K) *entry {
	if c.entries[key] == nil {
		c.entries[key] = &entry{}
	}
	return c.entries[key]
}

func (e *entry) current(version string) bool { return e.snapshot != nil && e.version == version }

func (e *entry) large() bool { return e.snapshot != nil && e.snapshot.allPoints > promptPoints }

// look returns either a snapshot to use or an attempt to wait for, and whether this call began that.
func (c *Cache[K]) look(key K, version string) (snapshot *Snapshot, current bool, pending *attempt, began bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	e := c.entry(key)
	e.used = time.Now()
	if e.current(version) || c.lifetime.Err() != nil {
		return e.snapshot, e.current(version), nil, false
	}
	if !e.large() || c.due(e) {
		began = c.begin(key, e, version)
	}
	if e.large() {
		return e.snapshot, false, nil, false
	}
	return nil, false, e.building, began
}

// due reports whether a snapshot that is behind, and that nobody waits for, should be rebuilt now.
func (c *Cache[K]) due(e *entry) bool {
	now := time.Now()
	e.stale = cmp.Or(e.stale, now)
	return !now.Before(e.rested) && (c.holds.Load() == 0 || now.Sub(e.stale) > longestHold)
}

func (c *Cache[K]) begin(key K, e *entry, version string) (began bool) {
	if e.building != nil || c.lifetime.Err() != nil {
		return false
	}
	waiting, hurry := context.WithCancel(c.lifetime)
	e.building = &attempt{hurry: hurry, done: make(chan struct{})}
	alone := e.large() || e.snapshot == nil
	c.builders.Go(func() {
		defer hurry()
		defer c.occupy(waiting)()
		if alone {
			c.turn.Lock()
			defer c.turn.Unlock()
		}
		c.rebuild(key, e, version)
	})
	return true
}

func (c *Cache[K]) rebuild(key K, e *entry, version string) {
	start := time.Now()
	snapshot, err := c.build(c.lifetime, key)

	c.mutex.Lock()
	defer c.mutex.Unlock()
	if err == nil {
		e.snapshot, e.version, e.stale = snapshot, version, time.Time{}
		c.makeRoom()
	}
	e.rested = time.Now().Add(restFactor * time.Since(start))
	e.building.snapshot, e.building.err = snapshot, err
	close(e.building.done)
	e.building = nil
}

func (c *Cache[K]) size() (size Room) {
	for _, e := range c.entries {
		if e.snapshot != nil {
			size.Points += e.snapshot.points
			size.Series += len(e.snapshot.Series)
		}
	}
	return size
}

// makeRoom takes the values, and if need be the whole, of the snapshots that have gone longest unused.
func (c *Cache[K]) makeRoom() {
	size := c.size()
	byUse := func(a, b *entry) int { return a.used.Compare(b.used) }
	for _, e := range slices.SortedFunc(maps.Values(c.entries), byUse) {
		if e.snapshot == nil {
			continue
		}
		points, series := e.snapshot.points, len(e.snapshot.Series)
		switch {
		case size.Series > c.room.Series && e.building == nil:
			e.snapshot = nil
			size = Room{Points: size.Points - points, Series: size.Series - series}
		case size.Points > c.room.Points && points > 0:
			e.snapshot = e.snapshot.light()
			size.Points -= points
		}
	}
}
