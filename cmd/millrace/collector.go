package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// paceCollector has garbage collected after a fixed amount of it, where Go would wait for the heap to double.
// Doubling collects a small heap so often that commits wait for it, and lets that of a catch-up grow too large.
// $GOGC overrides this.
var paceCollector = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		repace(nil)
	}
})

// repace runs again after each collection.
func repace(*[32]byte) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(collectorPercent(live[0].Value.Uint64()))
	runtime.SetFinalizer(new([32]byte), repace)
}

func collectorPercent(live uint64) int {
	const (
		garbage = 64 << 20
		// A heap far beyond large is a query's, and comes to double as usual.
		large = 256 << 20
		// most bounds the harm if the heap grows before the next call.
		most = 300
	)
	return int(min(most, 100*max(garbage, live-min(live, large))/max(live, 1)))
}
