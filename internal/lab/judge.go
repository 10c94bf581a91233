package lab

import "stepwatch/internal/bench"

const leastHistory = 3

func stepSize(before, after float64) float64 { return bench.NewChange(before, after).Size() }
