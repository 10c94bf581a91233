// Command work is what bench/paired measures as a program with a threaded runtime.
//
//	work cpu|cache STEPS    STEPS is a number, or a file that holds one
//	work neighbour          is busy in bursts until its input closes
package main

import (
	"math/rand/v2"
	"os"
	"runtime"
	"strconv"
	"sync"
	"time"
)

// tableWords makes 8 MiB, which is beyond a core's own caches.
const tableWords = 1 << 20

var sink uint64

func main() {
	if os.Args[1] == "neighbour" {
		neighbour()
	}
	steps, err := strconv.Atoi(os.Args[2])
	if err != nil {
		content, _ := os.ReadFile(os.Args[2])
		if steps, err = strconv.Atoi(string(content)); err != nil {
			panic(err)
		}
	}
	switch os.Args[1] {
	case "cpu":
		spin(steps)
	case "cache":
		chase(newTable(), steps)
	}
}

func next(x uint64) uint64 { return x*6364136223846793005 + 1442695040888963407 }

//go:noinline
func spin(steps int) {
	x := sink
	for range steps {
		x = next(x) ^ x>>29
	}
	sink = x
}

func newTable() []uint64 {
	table := make([]uint64, tableWords)
	for i := 0; i < len(table); i += 512 {
		table[i] = 1
	}
	return table
}

// chase makes each address depend on the last load.
func chase(table []uint64, steps int) {
	x := sink
	for range steps {
		x = next(x + table[x>>40%tableWords])
	}
	sink = x
}

// neighbour keeps every core busy a third of the time, in bursts of 100 ms on average.
func neighbour() {
	go func() {
		_, _ = os.Stdin.Read(make([]byte, 1))
		os.Exit(0)
	}()
	threads := 2 * runtime.NumCPU() // with only one for each core, they often share one and leave another free
	runtime.GOMAXPROCS(threads)
	span := func(mean time.Duration) time.Duration { return time.Duration(rand.ExpFloat64() * float64(mean)) }
	for table := newTable(); ; time.Sleep(span(200 * time.Millisecond)) {
		end := time.Now().Add(span(100 * time.Millisecond))
		var cores sync.WaitGroup
		for range threads {
			cores.Go(func() {
				for time.Now().Before(end) {
					chase(table, 10_000)
				}
			})
		}
		cores.Wait()
	}
}
