package bench

import (
	"encoding/json"
	"math"
	"testing"
)

func TestFormat(t *testing.T) {
	for _, c := range []struct {
		unit  Unit
		value float64
		want  string
	}{
		{Nanoseconds, 0, "0 ns"}, {Nanoseconds, 0.3733, "0.3733 ns"}, {Nanoseconds, 1004, "1.004 µs"}, {Nanoseconds, -2.5e9, "-2.500 s"},
		{Bytes, 48, "48 B"}, {Bytes, 1536, "1.500 KiB"}, {OpsPerSecond, 1204377, "1.204M ops/s"}, {Count, 52140, "52140"},
		{"frames", 59.94, "59.94 frames"}, {Count, math.NaN(), "n/a"},
	} {
		if got := c.unit.Format(c.value); got != c.want {
			t.Errorf("%v %s shows as %q, want %q", c.value, c.unit, got, c.want)
		}
	}
	if got := Nanoseconds.ScaleFor(992, 1004).Format(1004); got != "1004 ns" {
		t.Errorf("beside 992 ns, 1004 ns shows as %q", got)
	}
}

func TestOptionalIsNullWhereNotFinite(t *testing.T) {
	encoded, err := json.Marshal([]Optional{1.5, None(), Optional(math.Inf(1))})
	if err != nil || string(encoded) != "[1.5,null,null]" {
		t.Fatalf("got %s, %v", encoded, err)
	}
	var decoded []Optional
	if err := json.Unmarshal(encoded, &decoded); err != nil || decoded[0] != 1.5 || decoded[1].Known() {
		t.Errorf("got %v, %v", decoded, err)
	}
}

func TestConfigKeepsAnyLabelApart(t *testing.T) {
	config := NewConfig(map[string]string{"os": "linux", "arch": "arm64", "flags": "a=1&b=2", "empty": ""})
	if got := config.Title(); got != "linux/arm64 flags=a=1&b=2" {
		t.Errorf("title %q", got)
	}
	if NewConfig(config.Labels()) != config {
		t.Error("the labels do not give the configuration back")
	}
}
