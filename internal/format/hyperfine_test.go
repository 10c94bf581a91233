package format

import "testing"

func TestHyperfine(t *testing.T) {
	const first = "Benchmark 1: a (1 run)\n     Value\n  Wall Time   2.0 ns\n \n"
	checkExamples(t, []example{
		{name: "columns in another order", input: "User,Stddev,Command,System,Mean\n1e-9,0,a,2e-9,4e-9",
			want: "a | time 4 ns\na | user_time 1 ns\na | system_time 2 ns"},
		{name: "rows with no command", input: "command,mean,stddev\n,1,0\n,2,0", refusal: "names no benchmark"},
		{name: "B is bytes or a billion", input: "Benchmark 1: a (1 run)\n  Memory  3.0 B\n  Instructions  1.5 B\n  Cache misses  7.0\n",
			want: "a | max_rss 3 bytes\na | instructions 1.5e+09 count\na | cache-misses 7 count"},
		{name: "a narrow terminal", input: "Benchmark 1: a (2 runs)\n  Wall Time [µs]    1.5 ±   0.1    1.4 …   1.6", want: "a | time 1500 ns"},
		{name: "a heading that is drawn again", input: first + "Benchmark 2: b\nBenchmark 2: b (1 run)\n  Wall Time  3.0 ns  +50.0%",
			want: "a | time 2 ns\nb | time 3 ns"},
		{name: "a command that ends the run", want: "a | time 2 ns", warning: "input:5: b failed",
			input: first + "Error: Command 'b' was terminated by a signal in the first warmup run. Use the '--show-output' option"},
		{name: "a table of another metric", input: "| Command | Mean Memory [kB] | Change | Factor |\n| `a` | 1.5 ± 0.0 |  |  |", want: "a | max_rss 1500 bytes"},
		{name: "a parameter that the command lacks", want: "a [n=1] | time 1 ns\na [n=2] | time 2 ns",
			input: "command,time_wall_clock_unit,time_wall_clock_mean,time_wall_clock_stddev,parameter_n\na,ns,1,,1\na,ns,2,,2"},
	})
}
