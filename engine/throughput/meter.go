// Package throughput remembers how many rows were moved in each of the last seconds.
//
// It has no clock of its own and nothing to stop: a second in which nothing was added reads as zero.
package throughput

import (
	"sync"
	"time"
)

// Seconds is how far back a Meter goes.
const Seconds = 60

// Sample is the work of the second that begins at Time.
type Sample struct {
	Time            time.Time
	Changes, Copied int64
}

// Meter is safe for concurrent use. Its zero value has seen no work.
type Meter struct {
	mu sync.Mutex
	// slots has room for the second that is under way too.
	slots [Seconds + 1]Sample
}

func place(second time.Time) uint64 { return uint64(second.Unix()) % (Seconds + 1) }

// Add counts work that was finished now.
func (m *Meter) Add(now time.Time, changes, copied int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := &m.slots[place(now)]
	if s.Time.Unix() != now.Unix() { // an earlier lap left it
		*s = Sample{Time: time.Unix(now.Unix(), 0)}
	}
	s.Changes, s.Copied = s.Changes+changes, s.Copied+copied
}

// Recent returns the seconds that have ended, oldest first, but none that ended before since.
func (m *Meter) Recent(since, now time.Time) []Sample {
	m.mu.Lock()
	defer m.mu.Unlock()
	var samples []Sample
	for second := max(since.Unix(), now.Unix()-Seconds); second < now.Unix(); second++ {
		sample := Sample{Time: time.Unix(second, 0)}
		if kept := m.slots[place(sample.Time)]; kept.Time.Equal(sample.Time) {
			sample = kept
		}
		samples = append(samples, sample)
	}
	return samples
}
