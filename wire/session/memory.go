package session

import (
	"runtime"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"millrace/engine/change"
)

const (
	memoryInterval = 10 * time.Millisecond
	// unwinding is how long an evicted session has to let go, before another is chosen.
	unwinding = time.Second
)

// memoryWatch ends queries when the heap outgrows its limit.
//
// It measures, since counting would miss most of what the SQL engine keeps, and the sum over many connections.
// Go cannot say whose memory is whose, so the blame goes to the session that has seen the heap grow most.
// One that has just begun has seen nothing, so short queries work whatever fills the heap.
type memoryWatch struct {
	limit *int64

	mu       sync.Mutex
	sessions map[*tenure]*witness
	// ticking is set while a look is due. Looks stop when there is no session to watch.
	ticking bool
	// live is the heap after the last collection that the watch asked for.
	live    int64
	evicted *tenure
	since   time.Time
}

// witness is what a session has seen: for how many looks it has been there, and the smallest heap among them.
type witness struct {
	looks int
	low   int64
}

func (w *memoryWatch) set(t *tenure, watched bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !watched {
		delete(w.sessions, t)
		if w.evicted == t {
			w.evicted = nil
		}
		return
	}
	if w.sessions[t] = new(witness); !w.ticking {
		w.ticking = true
		time.AfterFunc(memoryInterval, w.look)
	}
}

func (w *memoryWatch) look() {
	if w.suspects(heapBytes("/memory/classes/heap/objects:bytes")) {
		runtime.GC() // nobody is blamed for garbage
		w.judge(heapBytes("/gc/heap/live:bytes"))
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ticking = len(w.sessions) > 0; w.ticking {
		time.AfterFunc(memoryInterval, w.look)
	}
}

func heapBytes(metric string) int64 {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

// suspects takes the heap with its garbage, and reports whether that is worth a collection.
func (w *memoryWatch) suspects(heap int64) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, s := range w.sessions {
		if s.looks++; s.looks == 1 || heap < s.low {
			s.low = heap
		}
	}
	if w.evicted != nil && time.Since(w.since) < unwinding {
		return false
	}
	w.live = min(w.live, heap)
	return len(w.sessions) > 0 && heap-max(w.live, *w.limit) > *w.limit/8
}

// judge evicts one session if the live heap is over the limit.
func (w *memoryWatch) judge(live int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var most int64
	for _, s := range w.sessions {
		if s.low = min(s.low, live); s.looks > 0 {
			most = max(most, live-s.low)
		}
	}
	if w.live, w.evicted = live, nil; live <= *w.limit || most < *w.limit/64 {
		return
	}
	// A long, modest query sees another's growth too. Of those that saw nearly all, the youngest brought it.
	for t, s := range w.sessions {
		if s.looks > 0 && live-s.low >= most-most/4 && (w.evicted == nil || s.looks < w.sessions[w.evicted].looks) {
			w.evicted = t
		}
	}
	w.live, w.since = 0, time.Now()
	w.evicted.evict(change.LimitExceeded.Errorf("queries have taken the server past its limit of %s of memory", humanize.IBytes(uint64(*w.limit))).
		Hintf("Sort, group or join fewer rows at a time, or start the server with a higher --max-query-memory."))
}
