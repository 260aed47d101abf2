package changelog

import (
	"encoding/binary"
	"errors"
	"slices"
	"sort"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"millrace/engine/change"
)

// Commit is a transaction that change tables show, and its time. Times never fall as LSNs rise.
type Commit struct {
	LSN  change.LSN
	Time time.Time
	// ID is the source's number for it, or 0 for a tick.
	ID uint64
}

const (
	commitSize     = change.LSNSize + 8 + 8
	commitsInBlock = 256
)

// commitBlock is the stored form of a run of commits.
type commitBlock []byte

func (b commitBlock) len() int { return len(b) / commitSize }

func (b commitBlock) at(i int) Commit {
	entry := b[i*commitSize:]
	return Commit{
		LSN:  change.LSNFromBytes([change.LSNSize]byte(entry)),
		Time: time.UnixMicro(int64(binary.BigEndian.Uint64(entry[change.LSNSize:]))).UTC(),
		ID:   binary.BigEndian.Uint64(entry[change.LSNSize+8:]),
	}
}

func (k keyspace) commits(last change.LSN) []byte { return last.Append(k.of(commitsKey)) }

func (k keyspace) timed(last Commit) []byte {
	return last.LSN.Append(k.numbered(timeKey, uint64(max(0, last.Time.UnixMicro()))))
}

// Scanned returns the last transaction that change tables show.
func (l *Log) Scanned() change.LSN {
	l.retaining.Lock()
	defer l.retaining.Unlock()
	return l.retention.Scanned
}

// Show adds the transactions up to through to the change tables, durably. commits lists those that touch them.
func (l *Log) Show(through change.LSN, commits []Commit) error {
	l.retaining.Lock()
	defer l.retaining.Unlock()
	latest, _, err := l.LastCommit()
	if err != nil {
		return err
	}
	batch := l.db.NewBatch()
	defer batch.Close()
	for run := range slices.Chunk(commits, commitsInBlock) {
		var block commitBlock
		for _, c := range run {
			// A source reads its clock before it logs a commit, and the clock can be set back.
			if c.Time.Before(latest.Time) {
				c.Time = latest.Time
			}
			latest = c
			block = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(c.LSN.Append(block), uint64(c.Time.UnixMicro())), c.ID)
		}
		err = errors.Join(err, batch.Set(l.keys.commits(latest.LSN), block, nil), batch.Set(l.keys.timed(latest), nil, nil))
	}
	next := l.retention
	next.Scanned = through
	if err := errors.Join(err, store(batch, l.keys.of(retentionKey), next)); err != nil {
		return err
	}
	if err := batch.Commit(&pebble.WriteOptions{Sync: len(commits) > 0}); err != nil {
		return err
	}
	l.retention = next
	return nil
}

// ForgetCommits deletes the commits before an LSN.
func (l *Log) ForgetCommits(before change.LSN) error {
	l.retaining.Lock()
	defer l.retaining.Unlock()
	first, _, err := l.FirstCommit(Range{To: Latest}, false)
	if err != nil || !first.LSN.Before(before) {
		return err
	}
	r, err := l.ReadCommits(Range{before, Latest}, false)
	if err != nil {
		return err
	}
	defer r.Close()
	batch := l.db.NewBatch()
	defer batch.Close()
	commitsEnd, timesEnd := l.keys.of(commitsKey+1), l.keys.of(timeKey+1)
	if r.load(); r.block != nil {
		last := r.block.at(r.block.len() - 1)
		commitsEnd, timesEnd = l.keys.commits(last.LSN), l.keys.timed(last)
		err = batch.Set(commitsEnd, r.block[r.next*commitSize:], nil)
	}
	if err := errors.Join(err, r.it.Error(), batch.DeleteRange(l.keys.of(commitsKey), commitsEnd, nil), batch.DeleteRange(l.keys.of(timeKey), timesEnd, nil)); err != nil {
		return err
	}
	return batch.Commit(pebble.Sync)
}

// CommitReader reads commits as they were when it was opened.
type CommitReader struct {
	it      *pebble.Iterator
	within  Range
	reverse bool
	block   commitBlock
	next    int
}

// ReadCommits returns a reader of the commits in a range. It must be closed.
func (l *Log) ReadCommits(within Range, reverse bool) (*CommitReader, error) {
	it, err := l.db.NewIter(&pebble.IterOptions{LowerBound: l.keys.of(commitsKey), UpperBound: l.keys.of(commitsKey + 1)})
	if err != nil {
		return nil, err
	}
	if !reverse {
		it.SeekGE(l.keys.commits(within.From))
	} else if !it.SeekGE(l.keys.commits(within.To)) {
		it.Last()
	}
	return &CommitReader{it: it, within: within, reverse: reverse}, nil
}

// load takes up the block that the iterator is at.
func (r *CommitReader) load() {
	if r.block = nil; !r.it.Valid() {
		return
	}
	r.block = r.it.Value()
	if r.reverse {
		r.next = sort.Search(r.block.len(), func(i int) bool { return r.within.To.Before(r.block.at(i).LSN) }) - 1
	} else {
		r.next = sort.Search(r.block.len(), func(i int) bool { return !r.block.at(i).LSN.Before(r.within.From) })
	}
}

// Next returns the next commit, if there is one.
func (r *CommitReader) Next() (Commit, bool, error) {
	step, move := 1, r.it.Next
	if r.reverse {
		step, move = -1, r.it.Prev
	}
	if r.block == nil {
		r.load()
	}
	for r.block != nil && (r.next < 0 || r.next >= r.block.len()) {
		move()
		r.load()
	}
	if err := r.it.Error(); err != nil {
		return Commit{}, false, readError(err)
	}
	if r.block == nil {
		return Commit{}, false, nil
	}
	c := r.block.at(r.next)
	if c.LSN.Before(r.within.From) || r.within.To.Before(c.LSN) {
		return Commit{}, false, nil
	}
	r.next += step
	return c, true, nil
}

// Close releases the reader.
func (r *CommitReader) Close() (err error) {
	closeIter(r.it, &err)
	return err
}

// FirstCommit returns the earliest commit in a range, or with reverse the latest.
func (l *Log) FirstCommit(within Range, reverse bool) (Commit, bool, error) {
	r, err := l.ReadCommits(within, reverse)
	if err != nil {
		return Commit{}, false, err
	}
	defer r.Close()
	return r.Next()
}

// LastCommit returns the latest commit, whose LSN is the database's maximum.
func (l *Log) LastCommit() (Commit, bool, error) { return l.FirstCommit(Range{To: Latest}, true) }

// CommitFrom returns the earliest commit at or after a time.
func (l *Log) CommitFrom(t time.Time) (_ Commit, found bool, err error) {
	it, err := l.db.NewIter(&pebble.IterOptions{LowerBound: l.keys.timed(Commit{Time: t}), UpperBound: l.keys.of(timeKey + 1)})
	if err != nil {
		return Commit{}, false, err
	}
	defer closeIter(it, &err)
	if !it.First() {
		return Commit{}, false, nil
	}
	last := change.LSNFromBytes([change.LSNSize]byte(it.Key()[len(it.Key())-change.LSNSize:]))
	r, err := l.ReadCommits(Range{last, Latest}, false)
	if err != nil {
		return Commit{}, false, err
	}
	defer r.Close()
	if r.load(); r.block == nil {
		return Commit{}, false, nil
	}
	return r.block.at(sort.Search(r.block.len()-1, func(i int) bool { return !r.block.at(i).Time.Before(t) })), true, nil
}

// CommitBefore returns the latest commit before a time.
func (l *Log) CommitBefore(t time.Time) (Commit, bool, error) {
	last, found, err := l.LastCommit() // read first, so that commits which arrive meanwhile are left out
	if !found || last.Time.Before(t) {
		return last, found, err
	}
	next, _, err := l.CommitFrom(t)
	if err != nil {
		return Commit{}, false, err
	}
	return l.FirstCommit(Range{To: next.LSN.Previous()}, true)
}
