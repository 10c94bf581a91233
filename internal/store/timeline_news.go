package store

// Backfilled reports whether a step at a commit shows only through imported runs:
// its own, or those of the commit before, if they came later.
func (t *Timeline) Backfilled(index int) bool {
	return t.Imported[index] || index > 0 && t.Imported[index-1] && t.runs[index-1][0] > t.runs[index][0]
}

// settlesFork is how many commits make a line the history beyond doubt, however many it displaced.
const settlesFork = 4

// contested reports whether the line has displaced measured commits, and has not yet outgrown them.
func (t *Timeline) contested(runs []RunHeader) bool {
	lines := map[string][]string{}
	for _, run := range runs {
		if t.Index(run.Commit.Hash) < 0 {
			lines[run.Commit.Hash] = ancestry(run.RunInfo)
		}
	}
	forks := map[string]int{}
	var forkOf func(hash string) int
	forkOf = func(hash string) int {
		if fork, known := forks[hash]; known {
			return fork
		}
		forks[hash] = t.Index(hash)
		for _, ancestor := range lines[hash] {
			if forks[hash] < 0 {
				forks[hash] = forkOf(ancestor)
			}
		}
		return forks[hash]
	}
	displaced := map[int]int{}
	for hash := range lines {
		displaced[forkOf(hash)]++
	}
	for fork, count := range displaced {
		since := len(t.Commits) - 1 - fork
		if fork >= 0 && since <= count && since < settlesFork {
			return true
		}
	}
	return false
}
