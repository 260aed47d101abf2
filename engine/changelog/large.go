package changelog

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync"
	"unsafe"
	"weak"

	"github.com/cockroachdb/pebble/v2"

	"millrace/engine/change"
)

// The store holds several copies of a value whenever it writes, reads or compacts it. So a large block
// is stored in slices, and its own key has only their total size.
const (
	largeBytes = 4 * segmentBytes
	sliceBytes = 2 * segmentBytes
	stubBytes  = 1 + 8
)

// slicesOf turns a block's key into the prefix of its slices. That has the place first, so that all past the head are one range.
func (k keyspace) slicesOf(block []byte) []byte {
	table, at := block[len(k)+1:][:8], block[len(k)+1+8:]
	return slices.Concat(k.of(sliceKey), at, table)
}

func sliceAt(prefix []byte, offset uint64) []byte {
	return binary.BigEndian.AppendUint64(slices.Clip(prefix), offset)
}

// setLarge stores the slices of a block at once. They count only when batch is committed, which makes them durable too.
func (l *Log) setLarge(batch *pebble.Batch, key []byte, b *block) error {
	prefix, size := l.keys.slicesOf(key), uint64(0)
	for _, data := range [...][]byte{{blockFormat}, b.data, b.large} {
		for slice := range slices.Chunk(data, sliceBytes) {
			if err := l.db.Set(sliceAt(prefix, size), slice, pebble.NoSync); err != nil {
				return err
			}
			size += uint64(len(slice))
		}
	}
	return batch.Set(key, binary.BigEndian.AppendUint64([]byte{stubFormat}, size), nil)
}

// stubSize returns the size of the block that a value stands for, if it is a stub.
func stubSize(value []byte) (size uint64, isStub bool) {
	if len(value) != stubBytes || value[0] != stubFormat {
		return 0, false
	}
	return binary.BigEndian.Uint64(value[1:]), true
}

// opener gives an iterator over some view of the store.
type opener func(*pebble.IterOptions) (*pebble.Iterator, error)

// readBlock returns a copy of the block that has this key and value, in buffer if it fits.
func (l *Log) readBlock(buffer, key, value []byte, open opener) (_ []byte, err error) {
	size, isStub := stubSize(value)
	if !isStub {
		return append(buffer[:0], value...), nil
	}
	prefix := l.keys.slicesOf(key)
	it, err := open(&pebble.IterOptions{LowerBound: prefix, UpperBound: sliceAt(prefix, size)})
	if err != nil {
		return nil, err
	}
	defer closeIter(it, &err)
	// The last slice bears the size out, before that much is allocated.
	if it.Last() && size-binary.BigEndian.Uint64(it.Key()[len(it.Key())-8:]) <= sliceBytes {
		data := slices.Grow(buffer[:0], int(size))
		for it.First(); it.Valid(); it.Next() {
			data = append(data, it.Value()...)
		}
		if uint64(len(data)) == size {
			return data, nil
		}
	}
	return nil, damaged("part of a block is missing")
}

// lastLarge is the large block that a Reader loaded last, for as long as any of its rows is in use.
type lastLarge struct {
	sync.Mutex
	key   string
	size  int
	start weak.Pointer[byte]
}

// sharedBlock is readBlock for a committed block, which never changes. Each subscription
// and the capture job come to a large one at about the same time, and get one copy between them.
func (l *Log) sharedBlock(key, value []byte) ([]byte, error) {
	if _, isStub := stubSize(value); !isStub {
		return bytes.Clone(value), nil
	}
	last := &l.lastLarge
	last.Lock()
	defer last.Unlock()
	if start := last.start.Value(); start != nil && last.key == string(key) {
		return unsafe.Slice(start, last.size), nil //nolint:gosec // the slice that it was, which cannot itself be held weakly
	}
	data, err := l.readBlock(nil, key, value, l.db.NewIter)
	if len(data) > 0 {
		last.key, last.size, last.start = string(key), len(data), weak.Make(&data[0])
	}
	return data, err
}

// freeBlock returns the bytes of changes in the block that an iterator is at, and deletes its slices if it has any.
func (l *Log) freeBlock(batch *pebble.Batch, it *pebble.Iterator) (int64, error) {
	const version = 1
	if value := it.LazyValue(); value.Len() != stubBytes {
		return int64(value.Len() - version), nil
	}
	value, err := it.ValueAndErr()
	size, isStub := stubSize(value)
	if !isStub {
		return stubBytes - version, err
	}
	prefix := l.keys.slicesOf(it.Key())
	end := sliceAt(prefix, size)
	if string(end) > string(l.unreclaimedSlices) {
		l.unreclaimedSlices = end
	}
	return int64(size - version), batch.DeleteRange(prefix, end, nil)
}

// discardSlices deletes those after an LSN. A crash can leave some that no block or index tells of.
func (l *Log) discardSlices(batch *pebble.Batch, after change.LSN) (err error) {
	start, end := after.Next().Append(l.keys.of(sliceKey)), l.keys.of(sliceKey+1)
	it, err := l.db.NewIter(&pebble.IterOptions{LowerBound: start, UpperBound: end})
	if err != nil {
		return err
	}
	defer closeIter(it, &err)
	if !it.First() {
		return nil
	}
	return batch.DeleteRange(start, end, nil)
}
