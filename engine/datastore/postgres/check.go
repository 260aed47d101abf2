package postgres

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// minVersion is the first to stream binary values and messages.
const minVersion = 14

// server is what the checks need to know.
type server struct {
	Version                    int
	Standby                    bool
	WALLevel, Synchronous      string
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
			'synchronous', current_setting('synchronous_standby_names'),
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

// checklist collects the prerequisites of one role.
type checklist struct {
	server
	role datastore.Role
	all  []datastore.Prerequisite
}

func (c *checklist) need(name string, met bool, detail, cure string) {
	c.all = append(c.all, datastore.Prerequisite{Role: c.role, Name: name, Met: met, Detail: detail, Cure: cure})
}

func (c *checklist) needRight(name string, met bool, what, cure string) {
	may := " may "
	if !met {
		may = " may not "
	}
	c.need(name, met, c.User+may+what, cure)
}

func (c *checklist) needSetting(name string, met bool, detail, enough string) {
	c.need(name, met, name+" is "+detail, fmt.Sprintf("ALTER SYSTEM SET %s = %s; -- then restart the server", name, enough))
}

// Check implements datastore.Datastore. Rights that hosted servers grant in their own ways are tried, not looked up.
func (d *Datastore) Check(ctx context.Context, role datastore.Role) (_ []datastore.Prerequisite, err error) {
	defer d.explain(&err, change.LoginRefused)
	c := &checklist{role: role}
	if c.server, err = d.server(ctx); err != nil {
		return nil, err
	}
	c.need("version", c.Version >= minVersion, fmt.Sprintf("the server is PostgreSQL %d, and %d or later is needed", c.Version, minVersion),
		"-- upgrade the server")
	standing := "primary"
	if c.Standby {
		standing = "standby"
	}
	c.need("primary", !c.Standby, "the server is a "+standing, "SELECT pg_promote(); -- or give the primary's URL")
	if role == datastore.AsSource {
		err = d.checkSource(ctx, c)
	} else {
		err = d.checkTarget(ctx, c)
	}
	return c.all, err
}

// withCure replaces a refusal by the unmet prerequisite behind it, if there is one.
func (d *Datastore) withCure(ctx context.Context, role datastore.Role, err error) error {
	if sqlState(err) != insufficientPrivilege {
		return err
	}
	return cmp.Or(datastore.Require(ctx, d, role), err)
}

func (d *Datastore) checkSource(ctx context.Context, c *checklist) error {
	mayReplicate, err := d.mayReplicate(ctx)
	c.needSetting("wal_level", c.WALLevel == "logical", c.WALLevel+", and logical is needed", "logical")
	// One sender and one slot stream; a refresh takes another of each for a moment.
	c.needSetting("max_wal_senders", c.Senders >= 2, fmt.Sprintf("%d, and 2 are needed", c.Senders), "10")
	c.needSetting("max_replication_slots", c.Slots-c.SlotsTaken >= 2,
		fmt.Sprintf("%d, others use %d, and 2 more are needed", c.Slots, c.SlotsTaken), fmt.Sprint(c.SlotsTaken+10))
	// We would count as a standby: commits would wait for us, and perhaps not for a real one.
	c.need("synchronous_standby_names", !strings.Contains(c.Synchronous, "*"),
		fmt.Sprintf("synchronous_standby_names is '%s', and a * there would take Millrace for a standby", c.Synchronous),
		"ALTER SYSTEM SET synchronous_standby_names = 'your_standby'; -- name the real ones, then SELECT pg_reload_conf()")
	c.needRight("replication", mayReplicate, "start replication", fmt.Sprintf("ALTER ROLE %s REPLICATION;", c.User))
	c.needRight("publication", c.MayPublish, "create a publication", fmt.Sprintf("GRANT CREATE ON DATABASE %s TO %s;", c.Database, c.User))
	return err
}

func (d *Datastore) checkTarget(ctx context.Context, c *checklist) error {
	maySilence, err := d.maySilence(ctx)
	cure := fmt.Sprintf("GRANT SET ON PARAMETER session_replication_role TO %s;", c.User)
	if c.Version < 15 {
		cure = fmt.Sprintf("ALTER ROLE %s SET session_replication_role = replica;", c.User)
	}
	c.needRight("session_replication_role", maySilence, "set session_replication_role, which keeps triggers and foreign keys from firing again", cure)
	c.needRight("bookmarks", c.MayBookmark, "keep the table "+datastore.BookmarkTable+" in schema "+c.Schema,
		fmt.Sprintf("CREATE SCHEMA IF NOT EXISTS %s; GRANT USAGE, CREATE ON SCHEMA %[1]s TO %s;", c.Schema, c.User))
	return err
}

func (d *Datastore) mayReplicate(ctx context.Context) (bool, error) {
	conn, err := d.connect(ctx, forReplication)
	switch state := sqlState(err); {
	case err == nil:
		hangUp(conn.PgConn())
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
