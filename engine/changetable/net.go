package changetable

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"slices"

	"millrace/engine/change"
	"millrace/engine/changelog"
	"millrace/engine/value"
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
	// forms spell each column of the key as its index compares it.
	forms  []func([]byte) []byte
	shares []share
	rows   []*Row
}

// share is the keys whose hash leaves this remainder.
type share struct{ remainder, of uint64 }

// keyed is what a range did to one key.
type keyed struct {
	// existed counts the rows that were there before the range, and that it changed or deleted.
	existed int
	// live holds the rows that the range left with this key. A deferred or a dropped key lets there be several.
	live []*Row
	// deleted is the last row deleted.
	deleted *Row
	mask    Mask
}

// Net returns the net changes in a range. An update's Mask has every column that changed; other rows have none.
func (r *Reader) Net(within changelog.Range) *NetReader {
	n := &NetReader{changes: r, within: within, budget: netBudget, seed: maphash.MakeSeed(), shares: []share{{0, 1}}}
	for _, i := range r.Instance.Key {
		n.forms = append(n.forms, value.KeyForm(r.Instance.Columns[i]))
	}
	return n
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
		if n.rows, err = n.settle(keys); err != nil {
			return nil, err
		}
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
		for part, i := range n.changes.Instance.Key {
			v := row.Values[i]
			if v.State == change.Absent {
				return nil, false, n.keyless("at %s its column %s is gone", row.LSN, n.changes.Instance.Columns[i].Name)
			}
			v.Data = n.forms[part](v.Data)
			key = v.Append(key)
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

func (n *NetReader) keyless(format string, args ...any) error {
	i := n.changes.Instance
	return change.DefinitionChanged.Errorf("capture instance %s has no net changes in this range, since its key does not identify a row of %s: %s",
		i.Name, i.Source, fmt.Sprintf(format, args...)).
		Hintf("Read all changes instead, and add an instance that uses the table's present key.")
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
	at := slices.IndexFunc(k.live, func(other *Row) bool { return row.layout.keyed && other.layout.keyed || agree(other, row) })
	if at < 0 {
		k.existed++
	} else {
		k.live = slices.Delete(k.live, at, at+1)
	}
}

// agree reports whether two images could be one row's. A column can be dropped, or rewritten in another type, between them.
func agree(a, b *Row) bool {
	for i, v := range a.Values {
		if other := b.Values[i]; v.State != change.Absent && other.State != change.Absent && !v.Same(other) && a.layout.columns[i].typ == b.layout.columns[i].typ {
			return false
		}
	}
	return true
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
func (n *NetReader) settle(keys map[string]*keyed) (rows []*Row, err error) {
	for _, k := range keys {
		switch {
		case len(k.live) > 1 || k.existed > 1:
			return nil, n.keyless("several rows share one value of it")
		case len(k.live) > 0 && k.existed > 0:
			k.live[0].Operation, k.live[0].Mask = AfterUpdate, k.mask
			rows = append(rows, k.live[0])
		case len(k.live) > 0:
			k.live[0].Operation = Insert
			rows = append(rows, k.live[0])
		case k.existed > 0 && k.deleted != nil:
			rows = append(rows, k.deleted)
		}
	}
	slices.SortFunc(rows, func(a, b *Row) int {
		return cmp.Or(a.LSN.Compare(b.LSN), cmp.Compare(a.Command, b.Command), cmp.Compare(a.Operation, b.Operation))
	})
	return rows, nil
}
