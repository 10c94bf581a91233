package profile

import "slices"

const (
	// unattributedName stands for the allocations that were measured and are not in a profile.
	unattributedName = "[not attributed]"
	// leastUnattributed is the share of them below which they are rounding.
	leastUnattributed = 0.005
	// tinyBlock is the size of the blocks into which Go packs smaller objects. Its profile has the first of each.
	tinyBlock = 16

	unattributedNote = "The profile has fewer allocations than were measured; the rest is not attributed. " +
		"Go's profile counts objects below 16 bytes only once for each 16 bytes that they fill."
)

// withUnattributed fills a profile of allocations up to the measured count, with a stack of no function.
// Its shares would otherwise be scaled up, and every function be given a part of what one had hidden.
func (d *Difference) withUnattributed(p *Profile, measured float64) *Profile {
	whole := measured * float64(p.Operations)
	missing := whole - p.Total
	if p.Event != EventAllocations || d.Per != "operation" || missing <= leastUnattributed*whole {
		return p
	}
	if !slices.Contains(d.Notes, unattributedNote) {
		d.Notes = append(d.Notes, unattributedNote)
	}
	filled, stacks := *p, &p.Stacks
	filled.Total = whole
	filled.Stacks = Stacks{
		Frames: append(slices.Clone(stacks.Frames), Frame{Name: unattributedName, Source: unknownName, Kind: Unknown}),
		Parent: append(slices.Clone(stacks.Parent), -1),
		Frame:  append(slices.Clone(stacks.Frame), int32(len(stacks.Frames))),
		Self:   append(slices.Clone(stacks.Self), missing),
	}
	return &filled
}
