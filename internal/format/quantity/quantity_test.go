package quantity

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]float64{
		"0": 0, "-1.5": -1.5, "−2": -2, "+3": 3, ".5": 0.5, "1e3": 1000, "1,5E-1": 0.15, "0,123": 0.123, "1234,567": 1234.567,
		"1,234.5": 1234.5, "1.234,5": 1234.5, "1,234,567": 1234567, "1.234.567": 1234567, "1 234,5": 1234.5, "1'234.5": 1234.5, "12,34,567": 1234567,
	} {
		if got, err := Parse(text, Unsettled); got != want || err != nil {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"1,234", "1.234", "1,2,3", "1.2.3", "0x10", "ten", "1e999", ".", "1,23.4"} {
		if got, err := Parse(text, Unsettled); err == nil {
			t.Errorf("%s was read as %v", text, got)
		}
	}
	for _, text := range []string{"", "NA", "n/a", "-nan", "-", "+Inf"} {
		if got, err := Parse(text, Point); !math.IsNaN(got) || err != nil {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for notation, want := range map[Notation]float64{Point: 1234, Comma: 1.234} {
		if got, _ := Parse("1,234", notation); got != want {
			t.Errorf("1,234 with %c: got %v", notation, got)
		}
	}
}

func TestPlainAgreesWithStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 50_000 {
		text := strconv.FormatFloat(random.Float64()*math.Pow10(random.IntN(18)), 'f', random.IntN(16), 64)
		want, _ := strconv.ParseFloat(text, 64)
		if got, ok := Plain(text); got != want || !ok {
			t.Fatalf("%s: got %v", text, got)
		}
	}
}

func TestUnits(t *testing.T) {
	for figure, want := range map[string]string{
		"500ps": "0.5 ns lower", "1.1 µs/op": "1100 ns lower", "1.1 μs": "1100 ns lower", "2 Seconds": "2e+09 ns lower", "1.00m": "6e+10 ns lower",
		"3 ops/us": "3e+06 ops/s higher", "120 req/min": "2 ops/s higher", "5 Melem/s": "5e+06 ops/s higher", "7 Hz": "7 ops/s higher",
		"4 items per second": "4 ops/s higher", "1 KiB": "1024 bytes lower", "1 MB": "1e+06 bytes lower", "2 GB/s": "2000 MB/s higher", "3 ms.": "3e+06 ns lower",
		"8 Mb/s": "8 Mbit/s higher", "3 allocs/op": "3 count lower", "2 ns/row": "2 ns/row lower", "9 frames/s": "9 frames/s higher", "9 errors/s": "9 errors/s lower", "1e3 widgets": "1000 widgets lower",
		"2 Gbps": "2000 Mbit/s higher", "500 kbit/s": "0.5 Mbit/s higher", "2 GBps": "2000 MB/s higher", "500 kpps": "0.5 Mpps higher",
		"2 TFLOPS": "2000 GFLOPS higher", "500 MFLOP/s": "0.5 GFLOPS higher", "2 GIPS": "2000 MIPS higher", "2 kIOPS": "2000 ops/s higher",
		"2 MHz": "2e+06 ops/s higher", "2 Mrows/s": "2e+06 rows/s higher", "2 M widgets/s": "2e+06 widgets/s higher", "2 kH/s": "2000 H/s higher",
		"120 rows/min": "2 rows/s higher", "2 keys/s": "2 keys/s higher", "2 Messages/s": "2 ops/s higher", "2 grows/s": "2 grows/s higher",
		"2 us/key": "2000 ns/key lower", "2 KiB/row": "2048 B/row lower", "2 cycles/byte": "2 cycles/byte lower", "2 ms/s": "2 ms/s lower",
	} {
		number, given := Split(figure)
		value, err := Parse(number, Point)
		unit := ParseUnit(given)
		if got := fmt.Sprint(unit.Scale(value), " ", unit.Base, " ", unit.Better); got != want || err != nil {
			t.Errorf("%s: got %s, %v", figure, got, err)
		}
	}
}

func TestCutUnit(t *testing.T) {
	for title, want := range map[string]string{
		"Mean [ms]": "Mean|ms", "latency_us": "latency|us", "peak-RSS-bytes": "peak-RSS|bytes", "time_min": "time_min|", "f(10)": "f(10)|", "rows_per_sec": "rows_per_sec|/s", "errors_per_sec": "errors_per_sec|errors/s",
	} {
		if name, unit := CutUnit(title); name+"|"+unit != want {
			t.Errorf("%s: got %q, %q", title, name, unit)
		}
	}
}
