package changetable

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"hash/maphash"
	"slices"

	"millrace/engine/change"
	"millrace/engine/changelog"
)

// netBudget bounds the memory for the keys of a range.
const netBudget = 64 << 20

// NetReader reduces a range to one row for each key. If the keys do not fit in memory,
// it divides them by their hash, and reads the range once for each share.
type NetReader struct {
	changes *Reader
	within  changelog.Range
	budget  int
	seed    maphash.Seed
	shares  []share
	rows    []*Row
}

// share is the keys whose hash leaves this remainder.
type share struct{ remainder, of uint64 }

// keyed is what a range did to one key.
type keyed struct {
	// existed is set if the range changed or deleted a row that was there before it.
	existed bool
	// live holds the rows that the range left with this key. It has two only for a moment, under a deferred key.
	live []*Row
	// deleted is the last row deleted.
	deleted *Row
	mask    Mask
}

// Net returns the net changes in a range. An update's Mask has every column that changed; other rows have none.
func (r *Reader) Net(within changelog.Range) *NetReader {
	return &NetReader{changes: r, within: within, budget: netBudget, seed: maphash.MakeSeed(), shares: []share{{0, 1}}}
}

// Next returns the next row, or nil at the end.
func (n *NetReader) Next(ctx context.Context) (*Row, error) {
	for len(n.rows) == 0 {
		if len(n.shares) == 0 {
			return nil, nil
		}
		s := n.shares[0]
		n.shares = n.shares[1:]
		keys, fits, err := n.gather(ctx, s)
		if err != nil {
			return nil, err
		}
		for i := uint64(0); !fits && i < 4; i++ {
			n.shares = append(n.shares, share{s.remainder + i*s.of, 4 * s.of})
		}
		n.rows = settle(keys)
	}
	row := n.rows[0]
	n.rows[0], n.rows = nil, n.rows[1:]
	return row, nil
}

func (n *NetReader) gather(ctx context.Context, s share) (keys map[string]*keyed, fits bool, err error) {
	keys = map[string]*keyed{}
	var key []byte
	n.changes.Seek(n.within, false)
	for size := 0; size <= n.budget || len(keys) == 1; {
		row, err := n.changes.Next()
		if err = cmp.Or(err, ctx.Err()); row == nil || err != nil {
			return keys, true, err
		}
		key = key[:0]
		for _, i := range n.changes.Instance.Key {
			key = append(binary.AppendUvarint(key, uint64(len(row.Values[i].Data))), row.Values[i].Data...)
		}
		if s.of > 1 && maphash.Bytes(n.seed, key)%s.of != s.remainder {
			continue
		}
		k := keys[string(key)]
		if k == nil {
			k = &keyed{mask: make(Mask, len(row.Mask))}
			keys[string(key)], size = k, size+len(key)+len(row.Mask)+128
		}
		size -= k.size()
		k.add(row)
		size += k.size()
	}
	return nil, false, nil
}

func (k *keyed) add(row *Row) {
	for i, bits := range row.Mask {
		k.mask[i] |= bits
	}
	if row.Operation == Insert || row.Operation == AfterUpdate {
		k.live, k.deleted = append(k.live, row.clone()), nil
		return
	}
	if row.Operation == Delete {
		k.deleted = row.clone()
	}
	at := slices.IndexFunc(k.live, func(other *Row) bool { return !row.deferred || slices.EqualFunc(other.Values, row.Values, agree) })
	if at < 0 {
		k.existed = true
	} else {
		k.live = slices.Delete(k.live, at, at+1)
	}
}

// agree reports whether two values could be one row's. A column can be dropped between them.
func agree(a, b change.Value) bool {
	return a.State == change.Absent || b.State == change.Absent || a.Same(b)
}

func (k *keyed) size() (size int) {
	for _, row := range append(slices.Clip(k.live), k.deleted) {
		if row != nil {
			size += 96 + 32*len(row.Values) + row.Values.Size()
		}
	}
	return size
}

func (r *Row) clone() *Row {
	c := *r
	c.Mask, c.Values = nil, slices.Clone(r.Values)
	for i := range c.Values {
		c.Values[i].Data = bytes.Clone(c.Values[i].Data)
	}
	return &c
}

// settle returns each key's one row, in the order of their last changes.
func settle(keys map[string]*keyed) (rows []*Row) {
	for _, k := range keys {
		switch {
		case len(k.live) > 0 && k.existed:
			k.live[0].Operation, k.live[0].Mask = AfterUpdate, k.mask
			rows = append(rows, k.live[0])
		case len(k.live) > 0:
			k.live[0].Operation = Insert
			rows = append(rows, k.live[0])
		case k.existed && k.deleted != nil:
			rows = append(rows, k.deleted)
		}
	}
	slices.SortFunc(rows, func(a, b *Row) int {
		return cmp.Or(a.LSN.Compare(b.LSN), cmp.Compare(a.Command, b.Command), cmp.Compare(a.Operation, b.Operation))
	})
	return rows
}
