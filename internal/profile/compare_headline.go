package profile

import (
	"fmt"
	"path"
	"strings"

	"stepwatch/internal/bench"
)

// noun is what the change is called.
func (d *Difference) noun() string {
	more := d.Head > d.Base
	switch {
	case d.Resource == Memory && d.Unit == bench.Bytes:
		return pick(more, "added bytes", "saved bytes")
	case d.Resource == Memory:
		return pick(more, "added allocations", "saved allocations")
	case d.Resource == Waiting:
		return pick(more, "added waiting", "saved waiting")
	case d.Unit != bench.Nanoseconds:
		return pick(more, "increase", "decrease")
	}
	return pick(more, "slowdown", "speed-up")
}

// partOf words the first function's part: "57% of the slowdown".
func (d *Difference) partOf(all string) string {
	part := d.Functions[0].Part
	last := d.Functions[len(d.Functions)-1]
	if last.Name == unattributedName && last.Part > 0 && part < 0.995 {
		return fmt.Sprintf("%s %.0f%% of the %s", pick(all == "All", "At least", "at least"), 100*part, d.noun())
	}
	return pick(part >= 0.995, all, fmt.Sprintf("%.0f%%", 100*part)) + " of the " + d.noun()
}

// subject does not repeat the file with which a script's function is named.
func (c *Cause) subject() string {
	name := strings.TrimSuffix(c.Function, " ("+path.Base(c.File)+")")
	return fmt.Sprintf("`%s` (%s, changed here)", name, c.Place())
}

// nameCause starts from the changed line.
func (d *Difference) nameCause() {
	cause, reason := d.Cause, d.Functions[0].Reason
	d.Culprit = cause.Function
	if cause.Declares != "" {
		d.Headline = fmt.Sprintf("`%s` uses `%s` (%s, changed here): %s.",
			cause.Function, cause.Declares, cause.Place(), d.partOf("all"))
		return
	}
	if reason == "" {
		reason = d.Resource.verb(d.Head > d.Base)
	}
	d.Headline = fmt.Sprintf("%s %s: %s.", cause.subject(), reason, d.partOf("all"))
}

// nameFunction says where the cost lies, when no changed line is known to lead there.
func (d *Difference) nameFunction() {
	top := d.Functions[0]
	d.Culprit = top.Name
	isOrAre := pick(strings.HasSuffix(d.noun(), "s"), "are", "is")
	d.Headline = fmt.Sprintf("%s %s in `%s`", d.partOf("All"), isOrAre, top.Name)
	if top.InlinedIn != "" {
		d.Headline += fmt.Sprintf(" (inlined in `%s`)", top.InlinedIn)
	}
	if top.Reason != "" {
		d.Headline += ", which " + top.Reason
	}
	d.Headline += "."
	if len(d.Lines) > 0 {
		d.Headline += " No changed line leads to it."
	}
}

// nameWaiting blames no function by its share, since the waiting is spread over all that ran. The search may be nil.
func (d *Difference) nameWaiting(search *inquiry) {
	d.Functions, d.Lines, d.Code = []FunctionChange{}, nil, []CodeChange{}
	d.Notes = append(d.Notes, "The flame graph spreads the waiting over the code that ran, so it points to no cause.")
	advice := "look at waiting, such as sleeps, locks and I/O"
	if search != nil && d.Head > d.Base {
		var callee string
		d.Cause, callee = search.newWait()
		if d.Cause != nil {
			d.Culprit = d.Cause.Function
			advice = fmt.Sprintf("%s now calls `%s`", d.Cause.subject(), callee)
		}
	}
	d.Headline = fmt.Sprintf("The %s is not in work on the CPU: %s.", d.noun(), advice)
}

// verb says that a function uses more or less of the resource.
func (r Resource) verb(more bool) string {
	switch r {
	case Memory:
		return pick(more, "allocates more", "allocates less")
	case Waiting:
		return pick(more, "waits longer", "waits less")
	}
	return pick(more, "spends more time", "spends less time")
}
