package catalog

import (
	"errors"

	"github.com/cockroachdb/pebble/v2"
	"github.com/google/uuid"
)

// Sweep deletes all that is stored for datastores that are not in the catalog. A crash can come
// between a drop and that deletion. Nothing else may be using the store.
func (c *Catalog) Sweep() error {
	return errors.Join(c.sweep(LogKeys), c.sweep(DatabaseKeys), c.sweep(RegistryKeys))
}

func (c *Catalog) sweep(kind byte) (err error) {
	it, err := c.db.NewIter(&pebble.IterOptions{LowerBound: []byte{kind}, UpperBound: []byte{kind + 1}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, it.Close()) }()
	for more := it.First(); more; {
		id, err := uuid.FromBytes(it.Key()[1:min(len(it.Key()), 1+len(uuid.Nil))])
		if err != nil {
			return err
		}
		start := append([]byte{kind}, id[:]...)
		end := append(start[:len(start):len(start)], 0xff)
		if c.State().DatastoreWithID(id).ID != id {
			if err := c.db.DeleteRange(start, end, pebble.NoSync); err != nil {
				return err
			}
		}
		more = it.SeekGE(end)
	}
	return nil
}
