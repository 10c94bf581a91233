package service

import (
	"slices"
	"strings"
	"testing"

	"stepwatch/internal/format"
)

func TestFiguresThatDescribeTheLoadAreLeftOut(t *testing.T) {
	for printed, want := range map[string][]string{
		`{"latencies":{"mean":5},"bytes_in":{"mean":5},"bytes_out":{"mean":0},"requests":200,"rate":200,"throughput":199,"success":1}`: {
			"throughput", "latency_mean", "bytes_in", "success",
		},
		`Running 1s test @ http://127.0.0.1:8000/
  Thread Stats   Avg      Stdev     Max   +/- Stdev
    Latency     5.94ms    1.26ms  11.86ms   86.14%
  Latency Distribution
     50.000%      5.47ms
    100.000%     11.86ms
Requests/sec: 100.10`: {"throughput", "latency_mean", "latency_max", "latency_p50", "errors"},
	} {
		file, err := format.Read("output", strings.NewReader(printed), format.Options{})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, result := range slices.DeleteFunc(file.Results, isDetail) {
			got = append(got, result.Metric)
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
