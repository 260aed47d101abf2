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
func (d *Datastore) Publish(ctx context.Context, tables []change.TableID, notify datastore.Notify) (err error) {
	defer d.explain(&err, change.SourceNotReady)
	d.publishing.Lock()
	defer d.publishing.Unlock()
	return d.alter(ctx, lockTimeouts, notify, func(p *publication) error { return p.add(ctx, tables) })
}

// PublishWhole implements datastore.Source.
func (d *Datastore) PublishWhole(ctx context.Context, tables []change.TableID, notify datastore.Notify) (err error) {
	defer d.explain(&err, change.SourceNotReady)
	d.publishing.Lock()
	defer d.publishing.Unlock()
	return d.alter(ctx, lockTimeouts, notify, func(p *publication) error {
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

func (d *Datastore) tryAlter(ctx context.Context, edit func(*publication) error) error {
	if !d.publishing.TryLock() {
		return nil
	}
	defer d.publishing.Unlock()
	return d.alter(ctx, lockTimeouts[:1], func(string) {}, edit)
}

// Retain implements datastore.Source.
func (d *Datastore) Retain(ctx context.Context, tables, whole []change.TableID, notify datastore.Notify) (err error) {
	defer d.explain(&err, change.SourceNotReady)
	d.publishing.Lock()
	defer d.publishing.Unlock()
	return d.alter(ctx, lockTimeouts, notify, func(p *publication) error { return p.retain(ctx, tables, whole) })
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

// outputOnlyTypes are the server's own, and can be printed but not entered.
var outputOnlyTypes = []string{
	"pg_node_tree", "pg_ndistinct", "pg_dependencies", "pg_mcv_list", "pg_brin_bloom_summary", "pg_brin_minmax_multi_summary", "gtsvector",
}

// checkVirtual refuses a table whose updates would fail: a virtual column cannot be published, and FULL takes it in.
func (r *relation) checkVirtual(whole bool) error {
	at := slices.IndexFunc(r.Columns, func(a attribute) bool { return a.Virtual })
	if at < 0 || !whole && !slices.ContainsFunc(r.Parts, func(p part) bool { return p.ReplicaIdentity == "f" || !r.identifies(p) }) {
		return nil
	}
	return change.SourceNotReady.Errorf("cannot follow %s: it needs REPLICA IDENTITY FULL, under which its virtual column %s would make updates fail", r.Name, r.Columns[at].Name).
		Hintf("Drop that column on the source, and add it again as STORED.")
}

// checkPublishable says why we cannot follow a table.
func (r *relation) checkPublishable() error {
	refuse := func(cause, cure string, args ...any) error {
		return change.SourceNotReady.Errorf("cannot follow %s: %s", r.Name, cause).Hintf("Run on the source: "+cure, args...)
	}
	for _, a := range r.Columns {
		if a.Generated == "" && slices.ContainsFunc(r.types.closure(a.TypeOID), func(t pgType) bool { return slices.Contains(outputOnlyTypes, t.Name) }) {
			return change.NotSupported.Errorf("cannot follow %s: its column %s is %s, of which no server accepts a value", r.Name, a.Name, a.TypeName).
				Hintf("Change that column's type to text, or leave the table out.")
		}
	}
	for _, p := range r.Parts {
		it := "it"
		if r.Partitioned {
			it = "its partition " + p.Name
		}
		switch {
		case p.Foreign:
			return refuse(it+" is a foreign table", "ALTER TABLE %s DETACH PARTITION %s", quoteTable(r.Name), p.Name)
		case !p.Logged:
			return refuse(it+" is unlogged, so its changes never reach the log", "ALTER TABLE %s SET LOGGED", p.Name)
		case r.Owned && !p.Owned && (!r.identifies(p) || !r.keyed() && p.Published == ""):
			return refuse(r.User+" does not own "+it, "ALTER TABLE %s OWNER TO %s", p.Name, r.Owner)
		}
	}
	switch {
	case r.Partition:
		return change.SourceNotReady.Errorf("cannot follow %s: it is a partition", r.Name).Hintf("Unmap it, and map the partitioned table.")
	case !r.Owned && !r.ready():
		return refuse("only a table's owner may publish it, and "+r.User+" is not a member of "+r.Owner, "GRANT %s TO %s", r.Owner, r.User)
	case !r.Readable:
		return refuse(r.User+" may not read it", "GRANT USAGE ON SCHEMA %s TO %s; GRANT SELECT ON %s TO %[2]s", quote(r.Name.Schema), r.User, quoteTable(r.Name))
	case r.RowSecurity:
		return refuse("row security would hide rows from the copy", "ALTER ROLE %s BYPASSRLS", r.User)
	}
	return nil
}
