package postgres

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// Pin implements datastore.Source.
func (d *Datastore) Pin(ctx context.Context, waiting datastore.Notify) (_ change.Position, err error) {
	defer d.explain(&err, change.SourceNotReady)
	// Decoding fails at any change that is older than the publication.
	if err := d.Publish(ctx, nil, waiting); err != nil {
		return change.Position{}, err
	}
	if err := d.dropSlots(ctx); err != nil {
		return change.Position{}, err
	}
	conn, err := d.connectForReplication(ctx)
	if err != nil {
		return change.Position{}, err
	}
	defer hangUp(conn)
	system, _, err := identifySystem(ctx, conn)
	if err != nil {
		return change.Position{}, err
	}
	offset, _, err := d.createSlot(ctx, conn, d.name, pglogrepl.CreateReplicationSlotOptions{SnapshotAction: "NOEXPORT_SNAPSHOT"}, waiting)
	return history{System: system}.at(offset), err
}

// createSlot waits, as the server does, for every transaction that has written anything.
func (d *Datastore) createSlot(ctx context.Context, conn *pgconn.PgConn, name string, options pglogrepl.CreateReplicationSlotOptions, waiting datastore.Notify) (_ change.Offset, snapshot string, _ error) {
	defer d.guard(conn, always)()
	reporting, stop := context.WithCancel(ctx)
	var reporter sync.WaitGroup
	reporter.Go(func() { d.reportBlockers(reporting, conn.PID(), waiting) })
	defer reporter.Wait()
	defer stop()

	options.Mode = pglogrepl.LogicalReplication
	slot, err := pglogrepl.CreateReplicationSlot(ctx, conn, name, "pgoutput", options)
	if err != nil {
		return 0, "", err
	}
	lsn, err := pglogrepl.ParseLSN(slot.ConsistentPoint)
	return change.Offset(lsn), slot.SnapshotName, err
}

func (d *Datastore) reportBlockers(ctx context.Context, pid uint32, waiting datastore.Notify) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(500 * time.Millisecond):
		}
		blockers, err := ask[string](ctx, d.pool, `
			select coalesce(string_agg(case blocker when 0 then 'a prepared transaction' else
				format('the transaction of pid %s (%s)', blocker, concat_ws(', ',
					'user ' || usename, 'database ' || datname, nullif(application_name, ''), 'open since ' || date_trunc('second', xact_start)))
				end, ' and '), '')
			from unnest(pg_blocking_pids($1)) blocker left join pg_stat_activity on pid = blocker`, int32(pid))
		if err == nil && blockers != "" {
			waiting("waiting for " + blockers + " to end on the source")
		}
	}
}

// dropSlots removes the permanent slot and any temporary ones. Whoever holds one is a connection that we lost.
func (d *Datastore) dropSlots(ctx context.Context) error {
	const ours = ` from pg_replication_slots where starts_with(slot_name, $1)`
	if err := tell(ctx, d.pool, `select pg_terminate_backend(active_pid, 10000)`+ours+` and active`, d.name); err != nil {
		return err
	}
	return tell(ctx, d.pool, `select pg_drop_replication_slot(slot_name)`+ours+` and not temporary`, d.name)
}

// Retained implements datastore.Source.
func (d *Datastore) Retained(ctx context.Context) (_ int64, err error) {
	defer d.explain(&err, change.SourceNotReady)
	return ask[int64](ctx, d.pool, `
		select coalesce(max(pg_current_wal_lsn() - restart_lsn), 0)::int8 from pg_replication_slots where slot_name = $1`, d.name)
}

// Mark implements datastore.Source. It does not wait for a synchronous standby.
func (d *Datastore) Mark(ctx context.Context, token string) (err error) {
	defer d.explain(&err, change.SourceNotReady)
	return tell(ctx, d.pool, `select set_config('synchronous_commit', 'local', true), pg_logical_emit_message(true, $1, $2::text)`,
		d.name, d.run+token)
}

// confirmed returns where the slot resumes.
func (d *Datastore) confirmed(ctx context.Context) (change.Offset, error) {
	offset, err := ask[int64](ctx, d.pool, `
		select coalesce(max(confirmed_flush_lsn - '0/0'), 0)::int8 from pg_replication_slots where slot_name = $1`, d.name)
	return change.Offset(offset), err
}
