package store

import (
	"crypto/sha256"
	"fmt"
	"hash/fnv"
	"math"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/text"
)

// maxName bounds what is indexed, well within what PostgreSQL can index together.
const maxName = 800

func checkName(what, name string) error {
	switch {
	case len(name) > maxName:
		return fmt.Errorf("%w: %s is longer than %d bytes", ErrInvalid, what, maxName)
	case name != Text(text.Line(name)):
		return fmt.Errorf("%w: %s has control characters: %q", ErrInvalid, what, name)
	}
	return nil
}

func checkInfo(info bench.RunInfo) error {
	switch {
	case info.Commit.Hash == "":
		return fmt.Errorf("%w: a run has no commit", ErrInvalid)
	case info.PullRequest < 0:
		return fmt.Errorf("%w: pull request %d does not exist", ErrInvalid, info.PullRequest)
	case max(info.Time.UTC().Year(), info.Commit.Time.UTC().Year()) > 9999 || min(info.Time.UTC().Year(), info.Commit.Time.UTC().Year()) < 0:
		return fmt.Errorf("%w: a time of commit %s is outside the years 0 to 9999", ErrInvalid, info.Commit.Hash)
	}
	for _, hash := range append(ancestry(info), info.Commit.Hash) {
		if err := checkName("a commit", hash); err != nil {
			return err
		}
	}
	if err := checkName("a branch's name", info.Branch); err != nil {
		return err
	}
	return checkName("the list of labels", string(info.Config))
}

// checkPoints sorts a run's points by measure, and refuses those that break the promises of bench.Run.
func (w *writer) checkPoints(points []point) error {
	if len(points) == 0 {
		return fmt.Errorf("%w: a run has no results", ErrInvalid)
	}
	slices.SortFunc(points, func(a, b point) int { return a.measure - b.measure })
	for i := range points {
		p, problem, grouped := &points[i], "", 0
		for _, size := range p.processes {
			if grouped += size; size < 0 || size > len(p.samples) {
				grouped = math.MinInt / 2
			}
		}
		switch {
		case i > 0 && points[i-1].measure == p.measure:
			problem = "appears twice in one run"
		case !finite(p.value) || !finite(float64(p.err)) || slices.ContainsFunc(p.samples, func(v float64) bool { return !finite(v) }):
			problem = "is not a finite number"
		case len(p.processes) > 0 && grouped != len(p.samples):
			problem = "has process sizes that do not add up to its samples"
		default:
			continue
		}
		measure := w.known.recorded[p.measure]
		return fmt.Errorf("%w: %s (%s) %s", ErrInvalid, measure.Benchmark, measure.Metric, problem)
	}
	return nil
}

// digest identifies a run's results among the runs of its commit. It leaves
// out time and context, which differ when one file is recorded twice.
func (w *writer) digest(points []point) []byte {
	var sum uint64 // a sum, since the order of measures differs between databases
	for i := range points {
		sum += w.hashPoint(&points[i])
	}
	digest := sha256.Sum256(fmt.Append(nil, sum, len(points)))
	return digest[:8]
}

func (w *writer) hashPoint(p *point) uint64 {
	if w.keyHashes[p.measure] == 0 {
		w.keyHashes[p.measure] = hashKey(w.known.recorded[p.measure].Key)
	}
	hash := mix(w.keyHashes[p.measure] ^ mix(math.Float64bits(p.value)))
	for _, sample := range p.samples {
		hash = mix(hash + 1 + mix(math.Float64bits(sample)))
	}
	return hash
}

func hashKey(key bench.Key) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(strings.Join([]string{key.Benchmark, key.Metric, string(key.Unit)}, "\x00")))
	return hash.Sum64()
}

// mix is the finaliser of SplitMix64.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
