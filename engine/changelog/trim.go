package changelog

import (
	"context"
	"encoding/binary"
	"errors"
	"maps"

	"github.com/cockroachdb/pebble/v2"

	"millrace/engine/change"
)

// Keep sets the tables that have change tables, each with the first LSN that those show.
func (l *Log) Keep(tables map[change.TableID]change.LSN) error {
	l.retaining.Lock()
	defer l.retaining.Unlock()
	if maps.Equal(l.retention.Kept, tables) {
		return nil
	}
	l.retention.Kept = maps.Clone(tables)
	return l.saveRetention()
}

// Kept returns what Keep was last given. It must not be changed.
func (l *Log) Kept() map[change.TableID]change.LSN {
	l.retaining.Lock()
	defer l.retaining.Unlock()
	return l.retention.Kept
}

// trimStep is small beside the store's memory table.
const trimStep = 2 << 20

// TrimIfGrown is for whoever has just moved a hold. What is freed while the store
// still has it in memory is never compressed, or written a second time.
func (l *Log) TrimIfGrown() error {
	l.retaining.Lock()
	defer l.retaining.Unlock()
	if l.Head().Written-l.trimmedAt < trimStep {
		return nil
	}
	return l.trim()
}

// Trim frees the segments that nobody holds, but for the blocks that are kept.
func (l *Log) Trim() error {
	l.retaining.Lock()
	defer l.retaining.Unlock()
	return l.trim()
}

func (l *Log) trim() error {
	l.trimmedAt = l.Head().Written
	_, through := l.oldestHold()
	if len(l.retention.Kept) > 0 && l.retention.Scanned.Before(through) {
		through = l.retention.Scanned
	}
	batch := l.db.NewBatch()
	defer batch.Close()
	next := l.retention
	if err := errors.Join(l.trimIndexes(batch, &next, through), l.trimBlocks(batch, &next, through)); err != nil || batch.Empty() {
		return err
	}
	if err := store(batch, l.keys.of(retentionKey), next); err != nil {
		return err
	}
	if err := batch.Commit(pebble.NoSync); err != nil {
		return err
	}
	l.retention = next
	return nil
}

func (l *Log) trimIndexes(batch *pebble.Batch, next *retention, through change.LSN) (err error) {
	if !next.Floor.Before(through) {
		return nil
	}
	start, end := l.keys.segment(place{lsn: next.Floor.Next()}), l.keys.segment(place{lsn: through.Next()})
	it, err := l.db.NewIter(&pebble.IterOptions{LowerBound: start, UpperBound: end})
	if err != nil {
		return err
	}
	defer closeIter(it, &err)
	if !it.Last() {
		return nil
	}
	next.Floor = lsnOf(it.Key())
	return batch.DeleteRange(start, end, nil)
}

func (l *Log) trimBlocks(batch *pebble.Batch, next *retention, through change.LSN) (err error) {
	prefix := l.keys.of(blockKey)
	it, err := l.db.NewIter(&pebble.IterOptions{LowerBound: prefix, UpperBound: l.keys.of(blockKey + 1)})
	if err != nil {
		return err
	}
	defer closeIter(it, &err)
	for more := it.First(); more; {
		table := change.TableID(binary.BigEndian.Uint64(it.Key()[len(prefix):]))
		first, limit := lsnOf(it.Key()), through.Next()
		if kept, ok := next.Kept[table]; ok && kept.Before(limit) {
			limit = kept
		}
		if first.Before(limit) {
			end := l.keys.block(table, place{lsn: limit})
			for ; it.Valid() && string(it.Key()) < string(end); it.Next() {
				size, err := l.freeBlock(batch, it)
				if err != nil {
					return err
				}
				next.Freed += size
			}
			if err := batch.DeleteRange(l.keys.block(table, place{lsn: first}), end, nil); err != nil {
				return err
			}
			l.unreclaimed[table] = end
		}
		more = it.SeekGE(l.keys.blocksEnd(table))
	}
	return nil
}

// Reclaim gives the disk space of trimmed blocks back now, as the store would by itself in time.
func (l *Log) Reclaim(ctx context.Context) error {
	l.retaining.Lock()
	ends, slicesEnd := l.unreclaimed, l.unreclaimedSlices
	l.unreclaimed, l.unreclaimedSlices = map[change.TableID][]byte{}, nil
	l.retaining.Unlock()
	if slicesEnd != nil {
		if err := l.db.Compact(ctx, l.keys.of(sliceKey), slicesEnd, false); err != nil {
			return err
		}
	}
	for table, end := range ends {
		if err := l.db.Compact(ctx, l.keys.numbered(blockKey, uint64(table)), end, false); err != nil {
			return err
		}
	}
	return nil
}
