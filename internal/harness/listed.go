package harness

import "context"

// listedDriver is part of each driver whose build lists the cases, and leaves a plan that holds them.
type listedDriver[Plan interface{ all() []Case }] struct {
	*Checkout
	plan func() (Plan, error)
}

// listing is part of each such plan.
type listing struct{ Cases []Case }

func (l listing) all() []Case { return l.Cases }

func newListed[Plan interface{ all() []Case }](checkout *Checkout) listedDriver[Plan] {
	return listedDriver[Plan]{checkout, savedPlan[Plan](checkout)}
}

func (d listedDriver[Plan]) Groups(context.Context) ([]string, error) {
	plan, err := d.plan()
	return groupsOf(choose(plan.all(), d.Chosen)), err
}

func (d listedDriver[Plan]) Names() []string {
	plan, _ := d.plan() // Groups has reported it
	var names []string
	for _, c := range plan.all() {
		names = append(names, c.Name)
	}
	return names
}
