package format

import "testing"

func TestTinybench(t *testing.T) {
	checkExamples(t, []example{
		{name: "version 2", input: `│ (index) │ Task Name │ ops/sec │ Average Time (ns) │ Margin │
│ 0 │ 'a b' │ '5,196,635' │ 192.5 │ '±62.64%' │
│ 1 │ 'bad' │ 'NaN' │ 'NaN' │ 'NaN' │`, want: "a b | time 192.5 ns", warning: "bad failed"},
		{name: "version 3.0", input: `│ (index) │ Task name │ Latency average (ns) │ Latency median (ns) │ Error │
│ 0 │ "it's" │ '104.19 ± 68.83%' │ '40.00' │ │
│ 1 │ 'bad' │ │ │ 'boom' │`, want: "it's | time 104.19 ns", warning: "bad failed"},
		{name: "namesakes, and a table of something else", input: `│ (index) │ Task name │ Latency avg (ns) │
├─────────┼───────────┼──────────────────┤
│ 0 │ 'a' │ '1948.9 ± 2.38%' │
│ 1 │ 'a' │ '20 ± 5.75%' │
│ (index) │ file │ size │
│ 0 │ 'b' │ 7 │`, want: "a | time 1948.9 ns\na #2 | time 20 ns"},
	})
}

func TestMitata(t *testing.T) {
	const heading = "benchmark     avg (min … max) p75 / p99    (min … top 1%)\n------------ -----\n"
	checkExamples(t, []example{
		{name: "a group ends at the next rule", input: heading + `top   1.89 µs/iter   1.90 µs  ▆ █
    (1.85 µs … 2.11 µs)   1.94 µs  █▃

• g
------------ -----
a b   17.5 ns/iter   4.01 ns █
bad   error: boom

------------ -----
after 500.00 ps/iter  75.93 ps █`, want: "top | time 1890 ns\ng > a b | time 17.5 ns\nafter | time 0.5 ns", warning: "g > bad failed"},
		{name: "libtest in the same log", input: heading + "a  2.00 ns/iter  2 ns\nrunning 1 test\ntest b ... bench:  3 ns/iter (+/- 1)",
			want: "b | time 3 ns\na | time 2 ns"},
	})
}
