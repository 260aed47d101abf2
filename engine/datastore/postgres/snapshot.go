package postgres

import (
	"context"
	"crypto/rand"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"

	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/value"
)

// snapshot is a transaction that sees the source as of a temporary slot's first position.
type snapshot struct {
	source *Datastore
	conn   *pgx.Conn
	meter  meter
	offset change.Offset
	// unguard ends the guard of a read that is under way.
	unguard func()
	prints  bool
}

// Snapshot implements datastore.Source. The slot is needed only until its snapshot is imported.
func (d *Datastore) Snapshot(ctx context.Context, waiting datastore.Notify) (_ datastore.Snapshot, err error) {
	defer d.explain(&err, change.SourceNotReady)
	exporter, err := d.connectForReplication(ctx)
	if err != nil {
		return nil, err
	}
	defer hangUp(exporter)
	s := &snapshot{source: d, unguard: func() {}}
	var name string
	s.offset, name, err = d.createSlot(ctx, exporter, d.name+"_"+strings.ToLower(rand.Text()[:8]),
		pglogrepl.CreateReplicationSlotOptions{Temporary: true, SnapshotAction: "EXPORT_SNAPSHOT"}, waiting)
	if err != nil {
		return nil, err
	}
	if s.conn, err = d.connect(ctx, readThrough(s.meter.wrap)); err != nil {
		return nil, err
	}
	if err := tell(ctx, s.conn, fmt.Sprintf("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET TRANSACTION SNAPSHOT '%s'; SAVEPOINT unlocked", name)); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *snapshot) Offset() change.Offset { return s.offset }

func (s *snapshot) PrintOpaque() { s.prints = true }

func (s *snapshot) Close() {
	s.unguard()
	hangUp(s.conn.PgConn())
}

func (s *snapshot) Read(ctx context.Context, id change.TableID, published bool) (_ *change.Table, _ datastore.Rows, err error) {
	d := s.source
	defer d.explain(&err, change.SourceNotReady)
	s.unguard = d.guard(s.conn.PgConn(), s.meter.starved)
	r, err := s.lock(ctx, id, published)
	if err != nil {
		return nil, nil, err
	}

	table := r.table()
	var names []string
	var columns []int
	var formats []int16
	for i, c := range table.Columns {
		if d.textWanted.Load() || s.prints && value.AsText(c) == nil {
			c.Encoding = change.PostgresText
			table.Columns[i] = c
		}
		if c.Generated == "" {
			names, columns, formats = append(names, quote(c.Name)), append(columns, i), append(formats, cheapestFormat(c))
		}
	}
	result := s.conn.PgConn().ExecParams(ctx, fmt.Sprintf("SELECT %s FROM %s", strings.Join(names, ", "), r.only()), nil, nil, nil, formats)
	row := make(change.Row, len(table.Columns))
	return table, func() (_ change.Row, err error) {
		if result.NextRow() {
			for i, data := range result.Values() {
				row[columns[i]] = change.ValueOf(data)
			}
			return row, nil
		}
		defer d.explain(&err, change.SourceNotReady)
		defer s.unguard()
		if _, err := result.Close(); err != nil {
			return nil, err
		}
		return nil, tell(ctx, s.conn, "ROLLBACK TO unlocked") // the application's DDL need not wait for the other tables
	}, nil
}

// lock keeps a table from changing, and makes sure that it has not since the snapshot. To an old
// snapshot, a table that was rewritten or truncated looks empty.
func (s *snapshot) lock(ctx context.Context, id change.TableID, published bool) (*relation, error) {
	d := s.source
	frozen, err := d.describe(ctx, s.conn, id)
	if err != nil {
		return nil, err
	}
	then := frozen[id]
	if then == nil || published && !then.ready() {
		return nil, datastore.ErrStaleSnapshot
	}
	_, err = s.conn.Exec(ctx, "LOCK TABLE "+then.only()+" IN ACCESS SHARE MODE")
	if state := sqlState(err); state == undefinedTable || state == noSuchSchema {
		return nil, datastore.ErrStaleSnapshot
	} else if err != nil {
		return nil, err
	}
	current, err := d.describe(ctx, d.pool, id)
	if err != nil {
		return nil, err
	}
	now := current[id]
	if now == nil || !reflect.DeepEqual(then.table(), now.table()) || slices.ContainsFunc(then.Parts, func(p part) bool {
		return !slices.ContainsFunc(now.Parts, func(q part) bool { return q.ID == p.ID && q.File == p.File })
	}) {
		return nil, datastore.ErrStaleSnapshot
	}
	return then, nil
}

func formatOf(encoding change.Encoding) int16 {
	if encoding == change.PostgresBinary {
		return pgx.BinaryFormatCode
	}
	return pgx.TextFormatCode
}

// cheapestFormat asks for strings as text, which is the same bytes as their binary form and less work for the server.
func cheapestFormat(c change.Column) int16 {
	if isText(c.Type) || c.Type.Base == "bpchar" {
		return pgx.TextFormatCode
	}
	return formatOf(c.Encoding)
}
