package embedded

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"millrace/engine/change"
	"millrace/engine/datastore/embedded/overlay"
)

// maxTransactionBytes bounds the memory that one transaction's changes take until it commits.
const maxTransactionBytes = 512 << 20

const (
	// entryOverhead is what a key or a record costs in memory beside its bytes.
	entryOverhead      = 80
	defaultLockTimeout = 10 * time.Second
)

var lockTimeout = change.Code{Number: 1222, SQLState: "55P03"}

// state is a database as a transaction has it at one moment.
type state struct {
	overlay.View
	defs *definitions
	// counters holds those that differ from the snapshot's.
	counters map[change.TableID]counters
	// records covers every table, since which are published is settled only at the commit.
	records []record
	size    int
}

// frozen returns a copy that later writes leave as it is.
func (s *state) frozen() state {
	return state{s.Freeze(), s.defs, maps.Clone(s.counters), s.records, s.size}
}

func (s *state) Put(key, value []byte) {
	s.size += len(key) + len(value) + entryOverhead
	s.View.Put(key, value)
}

func (s *state) countersOf(k keys, table change.TableID) (c counters, err error) {
	c, changed := s.counters[table]
	if !changed {
		err = load(s.Base, k.of(counterKey, uint64(table)), &c)
	}
	return c, err
}

// txn is the transaction whose turn it is to write.
type txn struct {
	state
	db   *Database
	from *head

	// Going back to an earlier state leaves these, which only say what to tidy up at the end.
	snapshots []*overlay.Snapshot
	// made lists the storages that it gave out, and staged those of them that are in the store already.
	made, staged []storage
	// retired lists the definitions that it replaced.
	retired []*tableDef
}

// begin waits for the turn to write.
func (d *Database) begin(ctx context.Context, patience time.Duration) (*txn, error) {
	select {
	case d.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-d.closed:
		return nil, errClosed
	case <-time.After(patience):
		return nil, lockTimeout.Errorf("another transaction has been writing to the database for over %v", patience).
			Hintf("An embedded database has one writer at a time. Commit or roll back the other transaction, and try again.")
	}
	from, snapshot, err := d.freeze()
	if err != nil {
		<-d.turn
		return nil, err
	}
	return &txn{
		state: state{View: overlay.View{Base: snapshot}, defs: from.defs, counters: map[change.TableID]counters{}},
		db:    d, from: from, snapshots: []*overlay.Snapshot{snapshot},
	}, nil
}

func (tx *txn) empty() bool {
	return tx.size == 0 && tx.defs == tx.from.defs && len(tx.counters) == 0
}

// end gives up the turn, and discards whatever was not committed.
func (tx *txn) end() {
	tx.db.discard(tx.staged)
	for _, s := range tx.snapshots {
		s.Release()
	}
	<-tx.db.turn
}

// commit ends the transaction. also, if not nil, adds to the same batch.
func (tx *txn) commit(also func(*pebble.Batch) error) error {
	defer tx.end()
	d := tx.db
	err := d.commit(func(batch *pebble.Batch, next *head) error {
		if also != nil {
			if err := also(batch); err != nil {
				return err
			}
		}
		if tx.empty() && len(tx.staged) == 0 {
			return nil
		}
		next.defs = tx.defs
		next.revision++
		err := tx.WriteTo(batch)
		for id, c := range tx.counters {
			if tx.defs.tables[id] != nil {
				err = errors.Join(err, save(batch, d.keys.of(counterKey, uint64(id)), c))
			}
		}
		if err := errors.Join(err, tx.saveDefinitions(batch, next)); err != nil {
			return err
		}
		if err := d.log(batch, next, tx.records); err != nil || tx.defs == tx.from.defs {
			return err
		}
		next.publication = next.publication.keeping(func(id change.TableID) bool { return tx.defs.tables[id] != nil })
		return nil
	})
	if err == nil {
		tx.staged = nil
	}
	return err
}

// saveDefinitions also frees the storages that no table has any more.
func (tx *txn) saveDefinitions(batch *pebble.Batch, next *head) error {
	if tx.defs == tx.from.defs && len(tx.made) == 0 {
		return nil
	}
	k := tx.db.keys
	err := tx.defs.saveSince(tx.from.defs, batch, k)
	live := tx.defs.storages()
	for _, s := range slices.AppendSeq(tx.made, maps.Keys(tx.from.defs.storages())) {
		if !live[s] {
			err = errors.Join(err, erase(batch, k.storage(s)))
		}
	}
	for _, s := range tx.staged {
		err = errors.Join(err, batch.Delete(k.of(stagedKey, uint64(s)), nil))
	}
	if next.publication.pinned() {
		for _, t := range tx.retired {
			err = errors.Join(err, save(batch, k.of(oldTableKey, uint64(next.Next), t.Version), t))
		}
	}
	return err
}

// write puts next in the place of old, either of which may be nil.
func (tx *txn) write(t *tableDef, old, next *row) error {
	r := record{kind: recordKind(change.Update), table: t}
	if old == nil {
		r.kind = recordKind(change.Insert)
	} else {
		r.first = old.data
	}
	if next == nil {
		r.kind = recordKind(change.Delete)
	} else {
		r.second = next.data
	}
	if bytes.Equal(r.first, r.second) {
		return nil
	}
	if tx.size+len(r.first)+len(r.second) > tx.db.limit {
		return change.LimitExceeded.Errorf("the transaction's changes take more than %d MiB", tx.db.limit>>20).
			Hintf("An embedded database holds them in memory until the commit. Split the work into smaller transactions.")
	}
	count, err := tx.countersOf(tx.db.keys, t.ID)
	if err != nil {
		return err
	}
	if err := t.write(tx, tx.db.keys, &count, old, next); err != nil {
		return err
	}
	tx.counters[t.ID] = count
	tx.records = append(tx.records, r)
	tx.size += len(r.first) + entryOverhead
	return nil
}

// stored returns the table's row that r stands for, or nil if it is gone.
func (tx *txn) stored(t *tableDef, r *row) (*row, error) {
	k, key := tx.db.keys, r.key
	if t.keyless() {
		err := each(&tx.View, k.beginning(t.ByContent, contentHash(r.data)), func(_, found []byte) (bool, error) {
			key = bytes.Clone(found)
			return false, nil
		})
		if key == nil || err != nil {
			return nil, err
		}
	}
	return t.fetch(tx, k, key)
}
