package sums

import "testing"

const size = 1000

var sink int

func BenchmarkSum(b *testing.B) {
	for i := 0; i < b.N; i++ {
		for j := 0; j < size; j++ {
			sink += j
		}
	}
}
