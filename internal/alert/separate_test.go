package alert

import (
	"slices"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/policy"
)

// raised is a project with an alert at c46 for A, and one at c62 for the given benchmarks.
func raised(t *testing.T, second costs) *project {
	p := newProject(t, 1, "A", "B", "C")
	p.push(22, nil)
	p.push(8, costs{"A": 2000})
	p.push(8, second)
	return p
}

// bisectWidely bisects an alert's step in A over both steps, as when the history first took them for one.
func (p *project) bisectWidely(number int) {
	e := Experiment{Purpose: Bisect, Config: config, Keys: []bench.Key{timeOf("A").Key}, Range: Range{"c44", "c62"}}
	if err := p.step(number, p.measure(e)); err != nil {
		p.Fatal(err)
	}
}

// blameMachine makes the second step of A the machine's.
func (p *project) blameMachine() {
	for n := 45; n < len(p.code["A"]); n++ {
		p.code["A"][n] = 2000
	}
}

func TestTwoBisectionsThatEndAtOneCulpritLeaveOneAlert(t *testing.T) {
	p := raised(t, costs{"A": 3000})
	p.blameMachine()
	p.bisectWidely(2)
	p.investigate()
	p.expect("open c45 A ×2.0", "withdrawn c45 A ×2.0")
	p.push(8, costs{"A": 3000})
	p.expect("open c45 A ×2.0", "withdrawn c45 A ×2.0")
	if p.alerts[1].MergedInto != 1 {
		t.Errorf("it went to alert %d", p.alerts[1].MergedInto)
	}
}

func TestAnAlertKeepsWhatIsNotAnothers(t *testing.T) {
	p := raised(t, costs{"A": 3000, "B": 1500})
	p.blameMachine()
	p.bisectWidely(2)
	p.bisectWidely(1)
	p.push(8, costs{"A": 3000})
	p.investigate()
	p.expect("open c45 A ×2.0", "open c61 B ×1.5")

	p = raised(t, costs{"A": 3000})
	p.bisectWidely(1)
	p.code["A"][61], p.code["A"][62] = 2600, 2600
	p.bisectWidely(2)
	p.expect("open c45 A ×2.0", "open c61 A ×1.3")
}

func TestReopeningWhatWasRaisedAnewLeavesOneAlert(t *testing.T) {
	p := newProject(t, 1, "A", "B", "C")
	p.push(22, nil)
	p.push(3, costs{"A": 1200})
	p.judge(1, Accepted)
	for run := 22; run < 25; run++ { // the commits were measured again
		p.history.Series[0].Values[run] *= 1.5
	}
	p.push(3, costs{"A": 1800})
	p.expect("accepted c46 A ×1.2", "open c46 A ×1.8")
	p.judge(1, Open)
	p.push(3, nil)
	p.expect("withdrawn c46 A ×1.2", "open c46 A ×1.8")
}

// The detector may take two steps for one, and put that at the first although the second is the larger.
func TestAChangeGoesToTheAlertThatStandsWhereItIsShown(t *testing.T) {
	p := newProject(t, 1, "A", "B", "C")
	p.push(22, nil)
	p.push(6, costs{"A": 1300})
	p.push(8, costs{"A": 4000})
	p.expect("open c46 A ×1.3", "open c58 A ×3.1")

	found := detect.Detect(&p.history, policy.Policy{})
	both, second := found.Changes[0], found.Changes[1]
	both.Change, both.To = bench.NewChange(both.Before, second.After), second.To
	found.Changes, found.Groups, found.Series[0].Changes = []detect.Change{both}, found.Groups[:1], []int{0}
	var commits []string
	for _, outcome := range Follow(p.alerts, Window{Config: config, History: &p.history, Found: found, Line: p}) {
		commits = append(commits, outcome.Alert.Lead.Commit.Hash)
	}
	if !slices.Equal(commits, []string{"c46", "c58"}) {
		t.Errorf("the alerts are at %q", commits)
	}
}
