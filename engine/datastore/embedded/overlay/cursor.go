package overlay

import (
	"github.com/RaduBerinde/btreemap"
	"github.com/cockroachdb/pebble/v2"
)

// Span is the keys from Start up to, and not including, End.
type Span struct{ Start, End []byte }

// Cursor merges a span of a View's writes with the same span of its snapshot.
type Cursor struct {
	stored  *pebble.Iterator
	reverse bool
	// taken is set once the stored entry has been used up.
	taken bool

	writes *btreemap.BTreeMap[string, []byte]
	lower  btreemap.LowerBound[string]
	upper  btreemap.UpperBound[string]
	// key and value are the next write, if pending.
	key     string
	value   []byte
	pending bool
}

// Scan returns a Cursor over a span. The View must not be written to while it is open.
func (v *View) Scan(span Span, reverse bool) (*Cursor, error) {
	stored, err := v.Base.NewIter(&pebble.IterOptions{LowerBound: span.Start, UpperBound: span.End})
	if err != nil {
		return nil, err
	}
	if reverse {
		stored.Last()
	} else {
		stored.First()
	}
	c := &Cursor{stored: stored, reverse: reverse, writes: v.writes}
	if c.writes != nil {
		c.lower, c.upper = btreemap.GE(string(span.Start)), btreemap.LT(string(span.End))
		c.nextWrite()
	}
	return c, nil
}

func (c *Cursor) nextWrite() {
	c.pending = false
	take := func(key string, value []byte) bool {
		c.key, c.value, c.pending = key, value, true
		return false
	}
	if c.reverse {
		c.writes.DescendFunc(c.upper, c.lower, take)
		c.upper = btreemap.LT(c.key)
	} else {
		c.writes.AscendFunc(c.lower, c.upper, take)
		c.lower = btreemap.GT(c.key)
	}
}

// Next returns an entry that is valid until the next call. At the end the key is nil.
func (c *Cursor) Next() (key, value []byte, err error) {
	for {
		if c.taken && c.reverse {
			c.stored.Prev()
		} else if c.taken {
			c.stored.Next()
		}
		if c.taken = c.stored.Valid(); c.taken {
			key = c.stored.Key()
			if !c.pending || string(key) != c.key && (string(key) < c.key) != c.reverse {
				value, err = c.stored.ValueAndErr()
				return key, value, err
			}
			c.taken = string(key) == c.key // the write hides it
		} else if err := c.stored.Error(); err != nil || !c.pending {
			return nil, nil, err
		}
		key, value = []byte(c.key), c.value
		if c.nextWrite(); value != nil {
			return key, value, nil
		}
	}
}

// Close releases the Cursor.
func (c *Cursor) Close() error { return c.stored.Close() }
