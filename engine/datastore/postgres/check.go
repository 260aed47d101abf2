package postgres

import (
	"context"
	"fmt"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// minVersion is the first to stream binary values and messages.
const minVersion = 14

// server is what the checks need to know.
type server struct {
	Version                    int
	Standby                    bool
	WALLevel                   string
	Senders, Slots, SlotsTaken int
	User, Database, Schema     string // quoted
	MayPublish, MayBookmark    bool
}

func (d *Datastore) server(ctx context.Context) (server, error) {
	schema, exists, err := d.bookmarkSchema(ctx, d.pool)
	if err != nil {
		return server{}, err
	}
	return ask[server](ctx, d.pool, `
		select json_build_object(
			'version', current_setting('server_version_num')::int / 10000,
			'standby', pg_is_in_recovery(),
			'walLevel', current_setting('wal_level'),
			'senders', current_setting('max_wal_senders')::int,
			'slots', current_setting('max_replication_slots')::int,
			'slotsTaken', (select count(*) from pg_replication_slots where not temporary and slot_name <> $1),
			'user', quote_ident(current_user), 'database', quote_ident(current_database()), 'schema', quote_ident($2),
			'mayPublish', has_database_privilege(current_database(), 'CREATE')
				or exists (select from pg_publication where pubname = $1),
			'mayBookmark', $3 or exists (select from pg_namespace
				where nspname = $2 and has_schema_privilege(oid, 'USAGE') and has_schema_privilege(oid, 'CREATE')))`,
		d.name, schema, exists)
}

// Check implements datastore.Datastore. Rights that hosted servers grant in their own ways are tried, not looked up.
func (d *Datastore) Check(ctx context.Context) (all []datastore.Prerequisite, err error) {
	defer d.explain(&err, change.LoginRefused)
	s, err := d.server(ctx)
	if err != nil {
		return nil, err
	}
	mayReplicate, err := d.mayReplicate(ctx)
	if err != nil {
		return nil, err
	}
	maySilence, err := d.maySilence(ctx)
	if err != nil {
		return nil, err
	}

	var role datastore.Role
	need := func(name string, met bool, detail, cure string) {
		all = append(all, datastore.Prerequisite{Role: role, Name: name, Met: met, Detail: detail, Cure: cure})
	}
	may := func(met bool, what string) string {
		return s.User + map[bool]string{true: " may ", false: " may not "}[met] + what
	}
	setting := func(name string, value any) string {
		return fmt.Sprintf("ALTER SYSTEM SET %s = %v; -- then restart the server", name, value)
	}
	basics := func() {
		need("version", s.Version >= minVersion, fmt.Sprintf("the server is PostgreSQL %d, and %d or later is needed", s.Version, minVersion),
			"-- upgrade the server")
		need("primary", !s.Standby, map[bool]string{true: "the server is a standby", false: "the server is a primary"}[s.Standby],
			"SELECT pg_promote(); -- or give the primary's URL")
	}

	role = datastore.AsSource
	basics()
	need("wal_level", s.WALLevel == "logical", fmt.Sprintf("wal_level is %s, and logical is needed", s.WALLevel), setting("wal_level", "logical"))
	// One sender and one slot stream; a refresh takes another of each for a moment.
	need("max_wal_senders", s.Senders >= 2, fmt.Sprintf("max_wal_senders is %d, and 2 are needed", s.Senders), setting("max_wal_senders", 10))
	need("max_replication_slots", s.Slots-s.SlotsTaken >= 2,
		fmt.Sprintf("max_replication_slots is %d, others use %d, and 2 more are needed", s.Slots, s.SlotsTaken),
		setting("max_replication_slots", s.SlotsTaken+10))
	need("replication", mayReplicate, may(mayReplicate, "start replication"), fmt.Sprintf("ALTER ROLE %s REPLICATION;", s.User))
	need("publication", s.MayPublish, may(s.MayPublish, "create a publication"), fmt.Sprintf("GRANT CREATE ON DATABASE %s TO %s;", s.Database, s.User))

	role = datastore.AsTarget
	basics()
	silence := fmt.Sprintf("GRANT SET ON PARAMETER session_replication_role TO %s;", s.User)
	if s.Version < 15 {
		silence = fmt.Sprintf("ALTER ROLE %s SET session_replication_role = replica;", s.User)
	}
	need("session_replication_role", maySilence, may(maySilence, "set session_replication_role, which keeps triggers and foreign keys from firing again"), silence)
	need("bookmarks", s.MayBookmark, may(s.MayBookmark, "keep the table "+datastore.BookmarkTable+" in schema "+s.Schema),
		fmt.Sprintf("CREATE SCHEMA IF NOT EXISTS %s; GRANT USAGE, CREATE ON SCHEMA %[1]s TO %s;", s.Schema, s.User))
	return all, nil
}

func (d *Datastore) mayReplicate(ctx context.Context) (bool, error) {
	conn, err := d.connectForReplication(ctx)
	switch state := sqlState(err); {
	case err == nil:
		hangUp(conn)
		return true, nil
	case state == "":
		return false, err
	case state == insufficientPrivilege:
		return false, nil
	}
	// No sender was free, so only the role itself can tell.
	return ask[bool](ctx, d.pool, `select rolreplication or rolsuper from pg_roles where rolname = current_user`)
}

func (d *Datastore) maySilence(ctx context.Context) (bool, error) {
	err := tell(ctx, d.pool, silenceTriggers, true)
	if sqlState(err) == insufficientPrivilege {
		return false, nil
	}
	return err == nil, err
}
