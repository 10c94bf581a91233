package filer

import (
	"slices"

	"stepwatch/internal/alert"
)

// standing is a stage in an alert's life that people are told of.
type standing struct {
	State alert.State `json:"state"`
	Round int         `json:"round"`
}

func (c *openCase) standing() standing { return standing{c.alert.State, c.alert.Relapses} }

// lastDecision is the event that gave the alert its state.
func (c *openCase) lastDecision() alert.Event {
	decisive := []string{alert.EventRelapsed, alert.EventReopened, string(c.alert.State)}
	for _, event := range slices.Backward(c.events) {
		if slices.Contains(decisive, event.Kind) {
			return event
		}
	}
	return alert.Event{}
}

// overruled reports whether a person has reopened the alert, and nobody has asked for a paired run since.
func (c *openCase) overruled() bool {
	decision := c.lastDecision()
	return decision.Actor != "" && !slices.ContainsFunc(c.events, func(event alert.Event) bool {
		return event.Kind == askedEvent(confirming) && event.Revision > decision.Revision
	})
}

// worthFiling reports whether an alert has earned people's attention.
func (c *openCase) worthFiling() bool {
	return c.alert.State == alert.Open && c.progress != measuring && c.wants(c.alert) && (c.alert.Convincing || c.confirmed() != nil)
}

// isNews reports whether people who were last told of one standing should hear of the present one.
// A relapse must earn their attention anew, and they hear nothing of the end of one that never did.
func (c *openCase) isNews(told standing) bool {
	switch {
	case c.standing() == told:
		return false
	case told != standing{} && c.lastDecision().Actor != "":
		return true
	case c.alert.State == alert.Open:
		return c.worthFiling()
	}
	return told.State == alert.Open
}

// untold reports whether the alert has no issue, or one that says that it stands elsewhere.
func (c *openCase) untold() bool { return c.filing.Issue == 0 || c.standing() != c.Posts.Announced }
