// Package proctree measures running processes together with all that they started.
package proctree

// Usage is what some processes use now. It is zero if they are gone, or if the system does not tell.
type Usage struct {
	// Resident is the sum of their resident sets in bytes, and Anonymous the part that is neither
	// a file's nor shared.
	Resident, Anonymous int64
	Threads             int
}

// UsageOf adds up the given processes and their descendants.
func UsageOf(roots ...int) Usage {
	var total Usage
	if len(roots) == 0 {
		return total
	}
	children, usage := inspect()
	seen := map[int]bool{}
	for pending := append([]int(nil), roots...); len(pending) > 0; pending = pending[1:] {
		pid := pending[0]
		if seen[pid] {
			continue
		}
		seen[pid] = true
		own := usage(pid)
		total.Resident += own.Resident
		total.Anonymous += own.Anonymous
		total.Threads += own.Threads
		pending = append(pending, children(pid)...)
	}
	return total
}

// Children lists the processes whose parent is pid.
func Children(pid int) []int {
	children, _ := inspect()
	return children(pid)
}
