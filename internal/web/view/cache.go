package view

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// promptPoints is the size up to which a reader waits for a fresh snapshot.
	// A larger one takes too long to build, so its readers get the last until then.
	promptPoints = 100_000
	// keptPoints bounds the memory of all snapshots, at about 16 bytes a point.
	keptPoints = 12_000_000
	// restFactor keeps the rebuilding of a large history to a fifth of the time.
	restFactor = 4
	// longestHold is how long a stream of uploads can put a rebuild off.
	longestHold = 2 * time.Minute
)

// Cache keeps the snapshots that were used last, by a key of the caller's.
type Cache[K comparable] struct {
	build    func(context.Context, K) (*Snapshot, error)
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
	done     chan struct{}
	snapshot *Snapshot
	err      error
}

// NewCache makes an empty cache, which must be closed.
func NewCache[K comparable](build func(context.Context, K) (*Snapshot, error)) *Cache[K] {
	c := &Cache[K]{build: build, entries: map[K]*entry{}}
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
		select {
		case <-ctx.Done():
			return nil, false, ctx.Err()
		case <-pending.done:
		}
		if pending.err != nil {
			return nil, false, pending.err
		}
		// A build that began before this call may have missed what the caller has seen.
		if ours {
			return pending.snapshot, true, nil
		}
	}
}

// look returns either a snapshot to use or an attempt to wait for, and whether this call began that.
func (c *Cache[K]) look(key K, version string) (snapshot *Snapshot, current bool, pending *attempt, began bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	e := c.entries[key]
	if e == nil {
		e = &entry{}
		c.entries[key] = e
	}
	e.used = time.Now()
	if current = e.snapshot != nil && e.version == version; current || c.lifetime.Err() != nil {
		return e.snapshot, current, nil, false
	}
	e.stale = cmp.Or(e.stale, e.used)
	large := e.snapshot != nil && e.snapshot.points > promptPoints
	due := e.used.After(e.rested) && (c.holds.Load() == 0 || e.used.Sub(e.stale) > longestHold)
	if began = e.building == nil && (!large || due); began {
		e.building = &attempt{done: make(chan struct{})}
		alone := large || e.snapshot == nil
		c.builders.Go(func() { c.rebuild(key, e, version, alone) })
	}
	if large {
		return e.snapshot, false, nil, false
	}
	return nil, false, e.building, began
}

func (c *Cache[K]) rebuild(key K, e *entry, version string, alone bool) {
	if alone {
		c.turn.Lock()
		defer c.turn.Unlock()
	}
	start := time.Now()
	snapshot, err := c.build(c.lifetime, key)

	c.mutex.Lock()
	defer c.mutex.Unlock()
	if err == nil {
		e.snapshot, e.version, e.stale = snapshot, version, time.Time{}
		c.evict()
	}
	e.rested = time.Now().Add(restFactor * time.Since(start))
	e.building.snapshot, e.building.err = snapshot, err
	close(e.building.done)
	e.building = nil
}

// evict drops idle snapshots, the longest unused first, until the rest fit.
func (c *Cache[K]) evict() {
	for {
		var oldest *entry
		points := 0
		for _, e := range c.entries {
			if e.snapshot == nil {
				continue
			}
			if points += e.snapshot.points; e.building == nil && (oldest == nil || e.used.Before(oldest.used)) {
				oldest = e
			}
		}
		if points <= keptPoints || oldest == nil {
			return
		}
		oldest.snapshot = nil
	}
}
