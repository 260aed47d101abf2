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
// $GOGC or $GOMEMLIMIT overrides this.
var paceCollector = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		repace(nil)
	}
})

// repace runs again after each collection.
func repace(*[32]byte) {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}, {Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	size := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	percent, limit := pace(size(0), size(1), size(2)-size(3)-size(4)-size(5))
	debug.SetGCPercent(percent)
	debug.SetMemoryLimit(limit)
	runtime.SetFinalizer(new([32]byte), repace)
}

// pace takes the live heap, the part of it that holds pointers, and all the runtime's other memory.
// The limit is there for large values: one seldom fits where the last was, and without it that place is given back only later.
func pace(live, scanned, overhead int64) (percent int, limit int64) {
	const (
		least = 64 << 20
		// Only pointers make a collection slow. Far more than many is a query's, whose heap comes to double as usual.
		many = 256 << 20
		// most bounds the harm if the heap grows before the next call.
		most = 300
	)
	garbage := max(least, scanned-many)
	return int(min(most, max(1, 100*garbage/max(live, 1)))), overhead + live + garbage + garbage/8 + least
}
