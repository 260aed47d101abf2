package changelog

import (
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"millrace/engine/change"
)

// segment is a segment being gathered, with all else that is stored in the same batch.
type segment struct {
	index
	blocks  map[change.TableID]*block
	size    int
	entries map[string][]byte
	head    Head
}

type block struct {
	// large follows data, and is taken from the writer without a copy. It fills its segment, so nothing follows it.
	data, large []byte
	changes     uint64
}

// flusher writes segments in the background, one at a time and in order.
// It holds at most two: one being written, and one being gathered.
type flusher struct {
	log  *Log
	done chan struct{}
	// now calls for a flush at once, and more quickly than the timer can.
	now chan struct{}

	mu       sync.Mutex
	progress sync.Cond
	next     *segment
	spare    *segment // the last one written, emptied
	// due is when the timer fires, and wait what it was set to.
	due     time.Time
	wait    time.Duration
	timer   *time.Timer
	writing bool
	closing bool
	err     error
}

func startFlusher(l *Log) *flusher {
	f := &flusher{log: l, done: make(chan struct{}), now: make(chan struct{}, 1), timer: time.NewTimer(time.Hour)}
	f.progress.L = &f.mu
	go f.run()
	return f
}

// add takes the records of txn. With a head they end it; without, they are a part, which gets
// a segment to itself so that it can be discarded alone.
func (f *flusher) add(txn *openTxn, head *Head, within time.Duration) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for f.err == nil && f.next != nil && (head == nil || f.next.open || f.next.size >= segmentBytes) {
		f.flushWithin(0)
		f.progress.Wait()
	}
	if f.err != nil {
		return f.err
	}
	if f.closing {
		return errClosed
	}
	if f.next == nil {
		f.next, f.spare = f.spare, nil
	}
	if f.next == nil {
		f.next = &segment{blocks: map[change.TableID]*block{}, entries: map[string][]byte{}}
	}
	s := f.next
	s.gather(txn)
	if s.open = head == nil; !s.open {
		s.head = *head
		maps.Copy(s.entries, txn.entries)
	}
	if s.size >= segmentBytes {
		within = 0
	}
	f.flushWithin(within)
	return nil
}

func (s *segment) gather(txn *openTxn) {
	if txn.count == 0 {
		return
	}
	s.txns = append(s.txns, txn.indexedTxn)
	s.size += len(txn.records)
	start := 0
	for _, span := range txn.spans {
		b := s.blocks[span.table]
		if b == nil {
			b = new(block)
			s.blocks[span.table] = b
		}
		if records := txn.records[start:span.end]; len(records) > largeBytes {
			b.large = records
		} else {
			b.data = append(b.data, records...)
		}
		b.changes += span.changes
		start = span.end
	}
}

// empty readies a segment for use again. It keeps the buffers that were put to good use.
func (s *segment) empty() {
	for table, b := range s.blocks {
		if b.changes == 0 || cap(b.data) > min(4*len(b.data), 2*segmentBytes) {
			delete(s.blocks, table)
		}
		b.data, b.large, b.changes = b.data[:0], nil, 0
	}
	clear(s.entries)
	*s = segment{index: index{txns: s.txns[:0]}, blocks: s.blocks, entries: s.entries}
}

func (f *flusher) flushWithin(wait time.Duration) {
	if wait == 0 {
		select {
		case f.now <- struct{}{}:
		default:
		}
		return
	}
	if !f.due.IsZero() && wait >= f.wait {
		return
	}
	if due := time.Now().Add(wait); f.due.IsZero() || due.Before(f.due) {
		f.due, f.wait = due, wait
		f.timer.Reset(wait)
	}
}

func (f *flusher) sync() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for f.err == nil && (f.next != nil || f.writing) {
		f.flushWithin(0)
		f.progress.Wait()
	}
	return f.err
}

func (f *flusher) close() error {
	f.mu.Lock()
	f.closing = true
	f.flushWithin(0)
	f.mu.Unlock()
	<-f.done
	return f.err
}

func (f *flusher) run() {
	defer close(f.done)
	for last := false; !last; {
		select {
		case <-f.now:
		case <-f.timer.C:
		}
		f.mu.Lock()
		f.timer.Stop()
		select {
		case <-f.now: // this flush meets that call too
		default:
		}
		s := f.next
		f.next, f.due, f.writing, last = nil, time.Time{}, true, f.closing
		f.progress.Broadcast()
		f.mu.Unlock()

		var err error
		if s != nil {
			err = f.log.write(s)
			s.empty()
		}

		f.mu.Lock()
		f.spare = s
		f.writing, f.err, last = false, err, last || err != nil
		f.progress.Broadcast()
		f.mu.Unlock()
	}
}

// write stores a segment and, unless it is a mere part, syncs it and shows it to readers.
func (l *Log) write(s *segment) error {
	batch := l.db.NewBatchWithSize(min(s.size, largeBytes) + 4096)
	defer batch.Close()
	var err error
	for table, b := range s.blocks {
		if b.changes == 0 {
			continue
		}
		key := l.keys.block(table, s.place())
		s.index.blocks = append(s.index.blocks, indexedBlock{table, uint64(len(b.data) + len(b.large)), b.changes})
		if b.large != nil {
			err = errors.Join(err, l.setLarge(batch, key, b))
			continue
		}
		op := batch.SetDeferred(len(key), 1+len(b.data))
		copy(op.Key, key)
		op.Value[0] = blockFormat
		copy(op.Value[1:], b.data)
		err = errors.Join(err, op.Finish())
	}
	if len(s.txns) > 0 {
		err = errors.Join(err, batch.Set(l.keys.segment(s.place()), s.encode(), nil))
	}
	for key, value := range s.entries {
		err = errors.Join(err, batch.Set([]byte(key), value, nil))
	}
	if !s.open {
		err = errors.Join(err, store(batch, l.keys.of(headKey), s.head))
	}
	if err != nil {
		return err
	}
	if err := batch.Commit(&pebble.WriteOptions{Sync: !s.open}); err != nil || s.open {
		return err
	}
	if len(s.txns) > 0 {
		first := s.txns[0]
		l.mu.Lock()
		hint := &l.recent[first.LSN.Counter%recentSegments]
		hint.from, hint.name = place{first.LSN, first.first}, s.place()
		l.mu.Unlock()
	}
	l.advance(s.head)
	return nil
}
