// A small HTTP service, with faults to switch on.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"log"
	"net/http"
	"sync/atomic"
	"time"
)

var (
	port    = flag.String("port", "", "")
	ballast = flag.Int("ballast", 0, "MiB to hold")
	delay   = flag.Duration("delay", 0, "added to each request")
	fault   = flag.String("fault", "", "mute, errors or crash")
)

func main() {
	flag.Parse()
	log.Print("starting up")
	held := bytes.Repeat([]byte{1}, *ballast<<20)
	var served atomic.Int64
	log.Fatal(http.ListenAndServe("127.0.0.1:"+*port, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		switch late := served.Add(1) > 3; {
		case *fault == "crash" && late:
			log.Fatal("out of luck")
		case *fault == "mute", *fault == "errors" && late:
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			time.Sleep(*delay)
			fmt.Fprintln(w, len(held))
		}
	})))
}
