package profile

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"stepwatch/internal/bench"
)

func TestRankingIsByTimeAndNotByShare(t *testing.T) {
	// decode's share rises from 20% to 50% only because load became faster.
	base, head := openText(t, "main;load 8000\nmain;decode 2000\n"), openText(t, "main;load 5000\nmain;decode 5000\n")
	d := Compare(base, head, Measured{Base: 100, Head: 40}, nil)
	if d.Culprit != "load" || d.Functions[0].Change != -60 || d.Functions[1].Change != 0 || d.Functions[1].Certain {
		t.Errorf("%+v", d.Functions)
	}
	contains(t, d.Headline, "All of the speed-up is in `load`")
	if total := d.Stacks.Totals(d.BaseSelf)[0]; math.Abs(total-100) > 1e-9 {
		t.Errorf("the base's stacks add up to %v", total)
	}
}

func TestHeadlines(t *testing.T) {
	for _, c := range []struct {
		name, base, head string
		timing           Measured
		want             string
	}{
		{"runtime work goes to its caller", "main.run;main.decode 500\nmain.run;main.load 500\n",
			"main.run;main.decode 500\nmain.run;main.decode;runtime.newobject;runtime.mallocgc 410\nmain.run;main.load 590\n", Measured{Base: 100, Head: 150},
			"82% of the slowdown is in `main.decode`, which spends more time allocating, in `runtime.newobject`."},
		{"clones are one function", "main;decode.isra.0 500\nmain;load 500\n", "main;decode.constprop.1 1500\nmain;load 500\n", Measured{Base: 100, Head: 200}, "All of the slowdown is in `decode`."},
		{"spread out", "a 250\nb 250\nc 250\nd 250\n", "a 250\nb 250\nc 250\nd 250\n", Measured{Base: 100, Head: 150}, "No single function accounts for the slowdown."},
		{"too few samples", "a 2\nb 2\n", "a 3\nb 2\n", Measured{Base: 100, Head: 125}, "With 4 and 5 samples, the change cannot be traced to a function."},
		{"no change", "a 500\nb 500\n", "a 500\nb 500\n", Measured{Base: 100, Head: 100}, "The two sides cost about the same."},
	} {
		d := Compare(openText(t, c.base), openText(t, c.head), c.timing, nil)
		if d.Headline != c.want || (d.Culprit != "") != strings.Contains(c.want, "`") {
			t.Errorf("%s: %q, culprit %q", c.name, d.Headline, d.Culprit)
		}
		if _, err := json.Marshal(d); err != nil {
			t.Errorf("%s: %v", c.name, err)
		}
	}
}

func TestWaitingIsNotBlamedOnCode(t *testing.T) {
	base, head := openText(t, "main;work 1000\n"), openText(t, "main;work 1010\n")
	for _, p := range []*Profile{base, head} {
		p.Runs, p.Unit = 1, bench.Nanoseconds
	}
	d := Compare(base, head, Measured{Base: 1000, Head: 3000}, nil)
	if contains(t, d.Headline, "waiting"); d.Culprit != "" {
		t.Errorf("%s is blamed", d.Culprit)
	}
	if d := Compare(base, &Profile{}, Measured{}, nil); d.Culprit != "" || !strings.Contains(d.Headline, "and 0 samples") {
		t.Errorf("an empty side: %q", d.Headline)
	}
}

func TestAnErrorInTheRatioIsNotBlamedOnTheLargestFunction(t *testing.T) {
	base, head := openText(t, "main;large 900\nmain;small 100\n"), openText(t, "main;large 900\nmain;small 250\n")
	for _, c := range []struct {
		timing  Measured
		culprit string
	}{
		{Measured{Base: 100, Head: 160, Low: 1.05, High: 2.4}, "small"},
		{Measured{Base: 100, Head: 160, Low: 1.58, High: 1.62}, "large"},
	} {
		if d := Compare(base, head, c.timing, nil); d.Culprit != c.culprit || d.Head != c.timing.Head {
			t.Errorf("%+v: %v, %s", c.timing, d.Head, d.Headline)
		}
	}
}

func TestLostInliningIsNamed(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const source = `
static %s unsigned decode(unsigned value) { return (value ^ (value >> 3)) * 9; }
int main(int count, char **unused) {
  static unsigned values[4096];
  unsigned sum = count;
  for (int round = 0; round < 60000; round++) {
    values[round & 4095] = sum;
    for (int i = 0; i < 4096; i++) sum += decode(values[i]);
  }
  return sum == 12345;
}`
	var sides []*Profile
	for _, attribute := range []string{"inline", "__attribute__((noipa))"} {
		write(t, dir, "decode.c", strings.Replace(source, "%s", attribute, 1))
		run(t, dir, "gcc", "-O3", "-g", "-o", "decode", "decode.c")
		sides = append(sides, record(t, Options{}.ForComparison(), filepath.Join(dir, "decode")))
	}
	d := Compare(sides[0], sides[1], Measured{}, nil)
	if !strings.HasSuffix(d.Headline, " of the slowdown is in `decode`, which is no longer inlined.") || d.Functions[0].Base == 0 {
		t.Errorf("%s\n%+v", d.Headline, d.Functions)
	}
}

func TestFunctionInlinedOnBothSidesIsNamed(t *testing.T) {
	// parse holds checksum, which holds a helper of the standard library.
	withChecksum := func(samples int) *Profile {
		return openText(t, fmt.Sprintf("main.parse %d\nmain.parse;main.checksum_[i];math/bits.RotateLeft_[i] %d\n", 1000-samples, samples))
	}
	d := Compare(withChecksum(200), withChecksum(550), Measured{Base: 100, Head: 200}, nil)
	if contains(t, d.Headline, "90% of the slowdown is in `main.checksum` (inlined in `main.parse`)"); d.Culprit != "main.checksum" {
		t.Errorf("%+v", d.Functions)
	}
	if d := Compare(withChecksum(200), withChecksum(200), Measured{Base: 100, Head: 200}, nil); d.Culprit != "main.parse" {
		t.Errorf("when all of parse is slower: %s", d.Headline)
	}
}

func TestTheReasonIsTheOneThatCarriesTheCost(t *testing.T) {
	base := openText(t, "main.scan 500\nmain.scan;main.match_[i] 500\n")
	head := openText(t, "main.scan 520\nmain.scan;main.match 530\nmain.scan;main.match;strings.ToLower 950\n")
	contains(t, Compare(base, head, Measured{Base: 100, Head: 200}, nil).Headline, "`main.match`, which now calls `strings.ToLower`.")
}

func TestOnlyRealDifferencesStandOut(t *testing.T) {
	t.Parallel()
	// The same loop at another address, in another kind of executable.
	var code [][]Instruction
	for _, flag := range []string{"-pie", "-no-pie"} {
		code = append(code, hottest(t, record(t, Options{}.ForComparison(), buildC(t, flag), "20000000"), "hot_loop").Instructions)
	}
	rows := align(code[0], code[1])
	if i := slices.IndexFunc(rows, func(row CodeRow) bool { return row.Status != RowSame && !isPadding(sideOf(row).Text) }); i >= 0 {
		t.Errorf("%+v differs from %+v", rows[i].Base, rows[i].Head)
	}
	if !slices.ContainsFunc(rows, func(row CodeRow) bool { return strings.HasPrefix(sideOf(row).Text, "jne L") }) {
		t.Error("the loop's jump has no label")
	}
}

func sideOf(row CodeRow) *CodeLine {
	if row.Base != nil {
		return row.Base
	}
	return row.Head
}

func TestAlignmentTellsRegistersFromInstructions(t *testing.T) {
	code := func(texts ...string) (instructions []Instruction) {
		for i, text := range texts {
			instructions = append(instructions, Instruction{Address: Address(i + 1), Text: text, Share: 0.1})
		}
		return instructions
	}
	var got []RowStatus
	for _, row := range align(
		code("mov eax, 0x1", "add rcx, qword ptr [rsp+0x8]", "shr eax, 0x3", "vpaddd ymm0, ymm1, ymm2", "ret"),
		code("mov eax, 0x1", "add r9, qword ptr [rsp+0x20]", "cmp r9, rdx", "shr eax, 0x4", "vpaddd xmm0, xmm1, xmm2", "ret"),
	) {
		got = append(got, row.Status)
	}
	if want := []RowStatus{RowSame, RowRenamed, RowChanged, RowChanged, RowChanged, RowSame}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestOwnCode(t *testing.T) {
	for name, want := range map[string]bool{
		"main.decode": true, "example.org/sort.Fast": true, "sort.part.0": true, "hot::decode": true, "<hot::Row as core::clone::Clone>::clone": true,
		"runtime.mallocgc": false, "encoding/json.Marshal": false, "std::vector<int>::push_back": false, "<alloc::vec::Vec<T> as core::clone::Clone>::clone": false,
		"<str>::to_uppercase": false, "<[u8]>::to_vec": false, "<&T as core::fmt::Display>::fmt": false, "<u32 as hot::Encode>::encode": true,
		"malloc@plt": false, "java.util.HashMap::get": false, "System.String::Concat": false,
	} {
		if got := (Frame{Name: name, Kind: Program}).Own(); got != want {
			t.Errorf("%s: own is %v", name, got)
		}
	}
}
