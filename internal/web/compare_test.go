package web

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"stepwatch/internal/bench"
	"stepwatch/internal/git"
	"stepwatch/internal/lab"
	"stepwatch/internal/policy"
	"stepwatch/internal/store"
	"stepwatch/internal/testenv"
	"stepwatch/internal/web/source"
)

const (
	forkedCommits = 40
	forkPoint     = 26
	sortSlows     = 33
	forkedCases   = 22
	forkedLevel   = 1198
)

// forked is a history at 0.5% noise, in which main slows Sort after some pull requests have left it.
type forked struct {
	*site
	noise *rand.Rand
}

func (f forked) run(commit, parent int, subject string, factors map[string]float64) *bench.Run {
	run := &bench.Run{RunInfo: bench.RunInfo{
		Branch: "main", Time: time.Now().Add(time.Duration(commit-forkedCommits) * time.Hour),
		Commit: bench.Commit{Hash: hashOf(commit), Parent: hashOf(parent), Subject: subject},
	}}
	names := []string{"Encode", "Sort"}
	for len(names) < forkedCases {
		names = append(names, fmt.Sprint("Case", len(names)))
	}
	for _, name := range names {
		factor, set := factors[name]
		if !set {
			factor = 1 + 0.005*f.noise.NormFloat64()
		}
		run.Results = append(run.Results, bench.Result{Measure: timing(name), Value: forkedLevel * factor})
	}
	return run
}

func (f forked) record(run *bench.Run, options lab.RecordOptions) *lab.Recorded {
	return testenv.Must(lab.Record(f.t.Context(), f.db.Project("lab"), run, options))
}

// request is a run of a pull request that left main at forkPoint.
func (f forked) request(number int, subject string, factors map[string]float64) *bench.Run {
	run := f.run(1000+number, forkPoint, subject, factors)
	run.Branch, run.PullRequest, run.Time = fmt.Sprint("topic-", number), number, time.Now()
	return run
}

// newForked also makes a release of every third commit, from v1.0 on.
func newForked(s *site) forked {
	f := forked{s, rand.New(rand.NewPCG(1, 2))}
	for commit := range forkedCommits {
		factors := map[string]float64{}
		if commit >= sortSlows {
			factors["Sort"] = 1.34 + 0.005*f.noise.NormFloat64()
		}
		run := f.run(commit, commit-1, fmt.Sprint("Commit ", commit), factors)
		testenv.Must(s.db.Project("lab").Add(s.t.Context(), run, store.AddOptions{Imported: true}))
		if commit%3 == 0 {
			release := git.Tag{Name: fmt.Sprint("v1.", commit/3), Commit: hashOf(commit)}
			check(s.db.Project("lab").SetRelease(s.t.Context(), release))
		}
	}
	return f
}

func (f forked) compareURL(base, head string) string {
	return f.url + "/compare?" + url.Values{"base": {base}, "head": {head}}.Encode()
}

// expectMoved checks the names of the rows that have a badge of a verdict.
func (b *tab) expectMoved(verdict bench.Verdict, want ...string) {
	b.t.Helper()
	rows := fmt.Sprintf("[...document.querySelectorAll('#rows tr:has(.badge.%s)')]", verdict)
	got := ask[[]string](b, rows+".map(row => row.querySelector('[title]').title)")
	if !slices.Equal(got, want) {
		b.t.Errorf("%s shows as %ss %v, want %v", ask[string](b, "location.href"), verdict, got, want)
	}
}

// expectWords checks the text of the first element that a selector finds.
func (b *tab) expectWords(selector string, parts ...string) {
	b.t.Helper()
	words := ask[string](b, fmt.Sprintf("document.querySelector(%q)?.textContent ?? ''", selector))
	for _, part := range parts {
		if !strings.Contains(words, part) {
			b.t.Errorf("%s of %s lacks %q: %s", selector, ask[string](b, "location.href"), part, words)
		}
	}
}

// follow clicks the link with these words, and waits for its page.
func (b *tab) follow(words string) {
	b.t.Helper()
	link := fmt.Sprintf("[...document.links].find(a => a.textContent.startsWith(%q))", words)
	address := ask[string](b, fmt.Sprintf("(a => (setTimeout(() => a.click()), a.href))(%s)", link))
	b.await(fmt.Sprintf("location.href == %q", address))
}

func TestChromiumComparesAsTheGateDoes(t *testing.T) {
	t.Parallel()
	browse(t, func(t *testing.T, b *tab, s *site) {
		f := newForked(s)
		comparesARequestWithItsOwnBase(b, f)
		takesRepeatsAsTheGateDoes(b, f)
		callsNoiseUnchanged(b, f)
		findsEveryRelease(b, f)
		listsRequests(b, s.url+"/")

		dir := t.TempDir()
		check(s.publish("lab", dir))
		listsRequests(b, "file://"+filepath.ToSlash(dir)+"/index.html")
		b.inspect("static-pull")
		badge := testenv.Must(os.ReadFile(filepath.Join(dir, "badge.svg")))
		if string(badge) != s.expect(200, "GET /badge.svg", "").body {
			t.Errorf("the static site's badge is %s", badge)
		}
	})
}

func comparesARequestWithItsOwnBase(b *tab, f forked) {
	f.record(f.request(12, "Encode through a <b>map</b>", map[string]float64{"Encode": 1.25}), lab.RecordOptions{})
	ownBase := bench.ShortHash(hashOf(forkPoint))
	b.do(chromedp.Navigate(f.compareURL("main", "#12")))
	b.expectMoved(bench.Regression, "Encode")
	b.expectMoved(bench.Improvement)
	b.expectWords("#sides", ownBase, "The base is #12's own", "13 newer commits on main", "found 1 regression: Encode")
	b.expectWords("#gate", "fails")
	b.inspect("compare-request")

	b.follow("Compare with the newest")
	b.expectMoved(bench.Improvement, "Sort")
	b.expectWords("#sides", "not #12's own, which is "+ownBase)
	b.follow("Compare with its own base")
	b.expectMoved(bench.Improvement)

	// CI measures a request's merge with main, which has main's slowdown in it.
	merged := f.request(13, "Merged by the forge", map[string]float64{"Sort": 1.34})
	f.record(merged, lab.RecordOptions{BaseBranch: "main", BaseCommit: hashOf(sortSlows + 4)})
	b.do(chromedp.Navigate(f.url + "/compare"))
	ask[string](b, "document.querySelector('[name=base]').value = ''")
	ask[string](b, "document.querySelector('[name=head]').value = '#13'")
	b.do(chromedp.Focus(chromedp.CSS("[name=head]")), chromedp.KeyEvent(kb.Enter))
	b.await("document.querySelector('#gate')")
	b.expectWords("#gate", "passes")
	b.expectWords("#sides", bench.ShortHash(hashOf(sortSlows+4)))
	b.expectMoved(bench.Regression)
}

func takesRepeatsAsTheGateDoes(b *tab, f forked) {
	run := f.request(14, "One slow repeat", nil)
	run.Results[0].Value, run.Results[0].Samples = 1441, []float64{1440, 1442, 1439, 1441, 2900}
	gate := f.record(run, lab.RecordOptions{})
	b.do(chromedp.Navigate(f.compareURL(hashOf(forkPoint), "#14")))
	b.expectMoved(bench.Regression, "Encode")
	b.expectWords("#rows tbody tr", "1.441 µs", fmt.Sprintf("%.2f (", gate.Changes[0].Ratio))

	answer := decode[struct {
		Gate        policy.Decision
		Comparisons listing[lab.Row]
	}](f.expect(200, "GET /api/v1/compare?head=%2314", ""))
	got := answer.Comparisons.Items[0].Change()
	if got != gate.Changes[0].Change.Change || answer.Gate.Status != policy.Fail {
		b.t.Errorf("the API says %+v and %+v, and the gate %+v", got, answer.Gate, gate.Changes)
	}
}

func callsNoiseUnchanged(b *tab, f forked) {
	f.record(f.request(15, "Within the noise", map[string]float64{"Encode": 1.006}), lab.RecordOptions{})
	step := hashOf(sortSlows)
	for _, sides := range [][2]string{{"main", "#15"}, {"main", "main"}, {step, step}, {step, hashOf(sortSlows + 1)}} {
		b.do(chromedp.Navigate(f.compareURL(sides[0], sides[1])))
		const steady = `[...document.querySelectorAll('#rows tbody tr')].filter(row =>
			row.lastElementChild.textContent == 'unchanged' &&
			Math.abs(parseFloat(row.cells[3].textContent) - 1) < 0.03).length`
		if count := ask[int](b, steady); count != forkedCases {
			b.t.Errorf("%v has %d unchanged rows", sides, count)
		}
	}
}

func findsEveryRelease(b *tab, f forked) {
	for _, base := range []string{"v1.0", "v1.2", strings.ToUpper(hashOf(5)), strings.ToUpper(hashOf(5)[:8])} {
		b.do(chromedp.Navigate(f.compareURL(base, "main")))
		b.expectMoved(bench.Regression, "Sort")
		b.expectMoved(bench.Improvement)
	}
	b.do(chromedp.Navigate(f.url + "/compare"))
	b.expectWords("#sides", "v1.12")
	b.inspect("compare-release")
	b.do(chromedp.Navigate(f.url + "/?since=v1.0"))
	b.expectWords(".tiles", "since v1.0", "1 worse")
	f.expect(404, "GET /?since=v0.9", "").has(b.t, "v0.9")
}

func listsRequests(b *tab, home string) {
	b.do(chromedp.Navigate(home))
	b.follow("Pull requests")
	got := ask[[]string](b, "[...document.querySelectorAll('main .badge')].map(badge => badge.textContent)")
	if !slices.Equal(got, []string{"passes", "fails", "passes", "fails"}) {
		b.t.Errorf("the pull requests stand %v", got)
	}
	b.inspect("pulls")
	b.follow("#12 Encode through a <b>map</b>")
	b.expectMoved(bench.Regression, "Encode")
	b.expectWords("#sides", bench.ShortHash(hashOf(forkPoint)))
	b.inspect("pull")
}

func TestAPullRequestFollowsItsRuns(t *testing.T) {
	t.Parallel()
	f := newForked(start(t))
	status := func() (statuses []policy.Status) {
		for _, check := range listAll[source.PullRequest](f.site, "pulls?limit=1")[0].Checks {
			statuses = append(statuses, check.Gate.Status)
		}
		return statuses
	}
	record := func(run *bench.Run, want ...policy.Status) {
		t.Helper()
		f.record(run, lab.RecordOptions{})
		if got := status(); !slices.Equal(got, want) {
			t.Errorf("after %q the checks are %v, want %v", run.Commit.Subject, got, want)
		}
	}
	f.record(f.request(1, "Another", nil), lab.RecordOptions{})
	record(f.request(2, "Slow", map[string]float64{"Encode": 2}), policy.Fail)

	shard := f.request(2, "A shard without the slow case", nil)
	shard.Results = shard.Results[1:]
	record(shard, policy.Fail)
	record(f.request(2, "Measured again", nil), policy.Pass)

	crashed := f.request(2, "A push that crashes", nil)
	crashed.Commit.Hash, crashed.Results = hashOf(2000), crashed.Results[1:]
	crashed.Failures = []bench.Failure{{Benchmark: "Encode", Reason: "failed: out of memory"}}
	record(crashed, policy.Unjudged)
	f.expect(200, "GET /pulls/2", "").has(t, "out of memory", "Earlier commits", "Only the base has Encode")

	crashed.Config, crashed.Failures = "arch=arm64", nil
	record(crashed, policy.Unjudged, policy.Unjudged)
	f.expect(200, "GET /pulls/2?head_config=arch%3Darm64", "").has(t, "no history before it")
	f.expect(404, "GET /pulls/3", "")
	f.expect(404, "GET /pulls/0", "")
	if pulls := listAll[source.PullRequest](f.site, "pulls?limit=1"); len(pulls) != 2 || pulls[1].Number != 1 {
		t.Errorf("the pull requests are %+v", pulls)
	}
	dir := t.TempDir()
	check(f.publish("lab", dir))
	eachPublished(t, dir, func(string, string) {})
}

func TestAnyBaseGivesItsOwnLevel(t *testing.T) {
	t.Parallel()
	f := newForked(start(t))
	f.record(f.request(1, "Slow", map[string]float64{"Encode": 1.5}), lab.RecordOptions{})
	f.record(f.request(2, "Harmless", nil), lab.RecordOptions{})
	for commit, parent := range []int{forkPoint, 500} {
		run := f.run(500+commit, parent, "On a branch", map[string]float64{"Encode": 1.5 + float64(commit)/1000})
		run.Branch = "feature"
		f.record(run, lab.RecordOptions{})
	}
	other := f.run(forkedCommits-1, forkedCommits-2, "", nil)
	other.Config, other.Context = "arch=arm64", bench.Context{bench.ContextCPU: "another"}
	for i := range other.Results {
		other.Results[i].Value *= 1.34
	}
	f.record(other, lab.RecordOptions{})

	for query, want := range map[string]string{
		"base=%231&head=%232":                          "Encode improvement",
		"base=%232&head=%231":                          "Encode regression",
		"base=main&head=feature":                       "Encode regression",
		"base=" + hashOf(0) + "&head=" + hashOf(1):     "",
		"base=" + hashOf(sortSlows) + "&head=v1.2":     "Sort improvement",
		"base=" + hashOf(sortSlows) + "&head=main":     "",
		"base=" + hashOf(sortSlows+1) + "&head=v1.2":   "Sort improvement",
		"head=" + hashOf(sortSlows):                    "Sort regression",
		"base=main&head=main&head_config=arch%3Darm64": "21 moves",
	} {
		var moves []string
		answer := decode[struct{ Comparisons listing[lab.Row] }](f.expect(200, "GET /api/v1/compare?"+query, ""))
		for _, row := range answer.Comparisons.Items {
			if row.Standing != lab.Steady {
				moves = append(moves, row.Benchmark+" "+string(row.Standing))
			}
		}
		if len(moves) > 2 {
			moves = []string{fmt.Sprint(len(moves), " moves")}
		}
		if got := strings.Join(moves, ", "); got != want || len(answer.Comparisons.Items) != forkedCases {
			t.Errorf("%s gives %q in %d rows, want %q", query, got, len(answer.Comparisons.Items), want)
		}
	}
}

func TestAMoveThatTheGateExcusesIsNotCalledPlainlyUnchanged(t *testing.T) {
	t.Parallel()
	f := newForked(start(t))
	run := f.request(1, "On a slower machine", nil)
	for i := range run.Results {
		run.Results[i].Value *= 1.3
	}
	run.Results[0].Value /= 1.3 * 1.3
	run.Context = bench.Context{bench.ContextCPU: "new"}
	testenv.Must(f.db.Exec(t.Context(), `UPDATE runs SET context = '{"cpu": "old"}'`))
	f.record(run, lab.RecordOptions{})
	f.expect(200, "GET /pulls/1", "").has(t, "moved with others", "1 result that moved far", "no run on new")
}
