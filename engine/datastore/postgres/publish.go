package postgres

import (
	"context"
	"fmt"
	"slices"
	"time"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// lockTimeouts are the milliseconds of successive tries at DDL. The application queues behind us while
// we wait, so they start short. The later ones outlast deadlock_timeout, after which autovacuum gives way.
var lockTimeouts = []int{100, 200, 400, 800, 1200, 1200, 1200}

// Publish implements datastore.Source.
func (d *Datastore) Publish(ctx context.Context, tables []change.TableID, notify datastore.Notify) error {
	return d.alterPatiently(ctx, notify, func(p *publication) error { return p.add(ctx, tables) })
}

// PublishWhole implements datastore.Source.
func (d *Datastore) PublishWhole(ctx context.Context, tables []change.TableID, notify datastore.Notify) error {
	return d.alterPatiently(ctx, notify, func(p *publication) error {
		p.Ledger.Whole = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.Ledger.Whole, tables))))
		return p.add(ctx, tables)
	})
}

// repair makes one quick try at publishing new partitions, and at giving a replica identity to a
// table that lost its own, whose updates would otherwise fail because of us.
func (d *Datastore) repair(ctx context.Context, table change.TableID) error {
	return d.tryAlter(ctx, func(p *publication) error {
		if !slices.Contains(p.Ledger.Tables, table) {
			return nil
		}
		return p.add(ctx, []change.TableID{table})
	})
}

// prune makes one quick try at letting go of partitions that were detached.
func (d *Datastore) prune(ctx context.Context) error {
	return d.tryAlter(ctx, func(p *publication) error {
		return p.retain(ctx, slices.Clone(p.Ledger.Tables), slices.Clone(p.Ledger.Whole))
	})
}

func (d *Datastore) alterPatiently(ctx context.Context, notify datastore.Notify, edit func(*publication) error) (err error) {
	defer d.explain(&err, change.SourceNotReady)
	d.publishing.Lock()
	defer d.publishing.Unlock()
	return d.alter(ctx, lockTimeouts, notify, edit)
}

func (d *Datastore) tryAlter(ctx context.Context, edit func(*publication) error) error {
	if !d.publishing.TryLock() {
		return nil
	}
	defer d.publishing.Unlock()
	return d.alter(ctx, lockTimeouts[:1], func(string) {}, edit)
}

// Retain implements datastore.Source.
func (d *Datastore) Retain(ctx context.Context, tables, whole []change.TableID, notify datastore.Notify) error {
	return d.alterPatiently(ctx, notify, func(p *publication) error { return p.retain(ctx, tables, whole) })
}

// Release implements datastore.Source.
func (d *Datastore) Release(ctx context.Context, notify datastore.Notify) (err error) {
	defer d.explain(&err, change.SourceNotReady)
	d.publishing.Lock()
	defer d.publishing.Unlock()
	if err := d.dropSlots(ctx); err != nil {
		return err
	}
	return d.alter(ctx, lockTimeouts, notify, func(p *publication) error {
		if err := p.exec(ctx, "DROP PUBLICATION IF EXISTS "+d.name); err != nil {
			return err
		}
		p.Exists, p.Members = false, nil
		return p.retain(ctx, nil, nil)
	})
}

// Leftovers implements datastore.Source.
func (d *Datastore) Leftovers() string {
	return fmt.Sprintf("SELECT pg_drop_replication_slot('%s'); DROP PUBLICATION %[1]s; -- its comment lists the replica identities to restore", d.name)
}

// alter edits the publication in one transaction, trying again while a table is locked.
func (d *Datastore) alter(ctx context.Context, timeouts []int, notify datastore.Notify, edit func(*publication) error) error {
	var p *publication
	for i, timeout := range timeouts {
		select {
		case <-time.After(time.Duration(i) * 200 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
		p = &publication{source: d}
		err := d.inTransaction(ctx, func(tx querier) error { return p.edit(ctx, tx, timeout, edit) })
		if state := sqlState(err); state == lockNotAvailable || state == deadlockDetected {
			continue
		}
		if err == nil {
			for _, remark := range p.remarks {
				notify(remark)
			}
		}
		return err
	}
	return change.InUse.Errorf("another transaction on the source holds a lock that this needs: %s", p.statement).
		Hintf("Try again once it has ended. pg_locks and pg_stat_activity on the source show which it is.")
}
