package session

import (
	"maps"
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
	arrivals int
	// accused are the witnesses at the start of a collection, whose memory it may count even if they leave meanwhile.
	accused map[*tenure]*witness
	// ticking is set while a look is due. Looks stop when there is no session to watch.
	ticking bool
	// live is the heap after the last collection that the watch asked for.
	live    int64
	evicted *tenure
	since   time.Time
}

// witness is what a session has seen.
type witness struct {
	arrival int
	// low is the smallest heap that a look has found, or 0 before the first.
	low int64
	// running is set if the last look found a request under way.
	running bool
}

// likelier reports whether s, rather than other, brought the growth that both saw.
// A long, modest query sees another's growth too, so it is the youngest of those at work.
func (s *witness) likelier(other *witness) bool {
	if s.running != other.running {
		return s.running
	}
	return s.arrival > other.arrival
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
	w.arrivals++
	if w.sessions[t] = (&witness{arrival: w.arrivals}); !w.ticking {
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
	for t, s := range w.sessions {
		if s.running = t.cancel.Load() != nil; s.low == 0 || heap < s.low {
			s.low = heap
		}
	}
	if w.evicted != nil && time.Since(w.since) < unwinding {
		return false
	}
	w.live = min(w.live, heap)
	if len(w.sessions) == 0 || heap-max(w.live, *w.limit) <= *w.limit/8 {
		return false
	}
	w.accused = maps.Clone(w.sessions)
	return true
}

// judge evicts one session if the live heap is over the limit.
func (w *memoryWatch) judge(live int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	accused := w.accused
	w.accused = nil
	var most int64
	for _, s := range accused {
		s.low = min(s.low, live)
		most = max(most, live-s.low)
	}
	if w.live, w.evicted = live, nil; live <= *w.limit || most < *w.limit/64 {
		return
	}
	var blamed *tenure
	for t, s := range accused {
		if live-s.low >= most-most/4 && (blamed == nil || s.likelier(accused[blamed])) {
			blamed = t
		}
	}
	if w.live = 0; w.sessions[blamed] != accused[blamed] {
		return // it has let go by itself
	}
	w.evicted, w.since = blamed, time.Now()
	w.evicted.evict(change.LimitExceeded.Errorf("queries have taken the server past its limit of %s of memory", humanize.IBytes(uint64(*w.limit))).
		Hintf("Sort, group or join fewer rows at a time, or start the server with a higher --max-query-memory."))
}
