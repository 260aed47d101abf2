package rig

import (
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
)

// Database is a fresh database with three ordinary logins: the application, which owns it,
// and one each with the least that a source and a target need.
// Its own Exec and Query run as the application.
type Database struct {
	*Session
	Super *Session // the superuser, connected to this database

	Server                        *Postgres
	Name                          string
	Owner, SourceRole, TargetRole string
}

var databases atomic.Int64

// NewDatabase creates a database that lasts as long as the test.
// Each clause is added to CREATE DATABASE, as in "ENCODING 'LATIN1'".
func (p *Postgres) NewDatabase(t testing.TB, clauses ...string) *Database {
	t.Helper()
	return p.newDatabase(t, fmt.Sprintf("db%d", databases.Add(1)), clauses)
}

// Namesake creates an empty database on another server, with the same name and logins.
func (d *Database) Namesake(server *Postgres) *Database {
	d.t.Helper()
	return server.newDatabase(d.t, d.Name, nil)
}

func (p *Postgres) newDatabase(t testing.TB, name string, clauses []string) *Database {
	t.Helper()
	d := &Database{Server: p, Name: name, Owner: name + "_app", SourceRole: name + "_source", TargetRole: name + "_target"}

	admin := newSession(t, p.url(superuser, "postgres"))
	admin.Exec(d.Expand(`
		CREATE ROLE {owner} LOGIN PASSWORD '{password}';
		CREATE ROLE {source_role} LOGIN REPLICATION PASSWORD '{password}' IN ROLE {owner};
		CREATE ROLE {target_role} LOGIN PASSWORD '{password}'`))
	// FILE_COPY keeps the template out of the WAL, which every slot in the cluster has to read.
	admin.Exec(d.Expand(`CREATE DATABASE {database} OWNER {owner} TEMPLATE template0 STRATEGY FILE_COPY `) + strings.Join(clauses, " "))
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("PostgreSQL's log for %s:\n%s", name, tail(p.logPath(), "@"+name+" "))
		}
		if !p.private {
			d.drop(admin)
		}
	})

	d.Session = newSession(t, d.OwnerURL())
	d.Super = newSession(t, d.SuperURL())
	d.Super.Exec(d.Expand(`
		REVOKE TEMPORARY ON DATABASE {database} FROM PUBLIC;
		GRANT CREATE ON DATABASE {database} TO {source_role};
		GRANT CREATE, TEMPORARY ON DATABASE {database} TO {target_role};
		GRANT CREATE ON SCHEMA public TO {target_role};
		ALTER DEFAULT PRIVILEGES FOR ROLE {owner} GRANT USAGE, CREATE ON SCHEMAS TO {target_role};
		ALTER DEFAULT PRIVILEGES FOR ROLE {owner} GRANT SELECT, INSERT, UPDATE, DELETE, TRUNCATE ON TABLES TO {target_role};
		ALTER DEFAULT PRIVILEGES FOR ROLE {target_role} GRANT USAGE ON SCHEMAS TO {owner};
		ALTER DEFAULT PRIVILEGES FOR ROLE {target_role} GRANT ALL ON TABLES TO {owner}`))
	d.Grant(`GRANT SET ON PARAMETER session_replication_role TO {target_role}`)
	return d
}

// In returns the database with sessions that belong to a subtest, and so fail it and not its parent.
func (d *Database) In(t testing.TB) *Database {
	sub := *d
	sub.Session, sub.Super = newSession(t, d.OwnerURL()), newSession(t, d.SuperURL())
	return &sub
}

// drop frees the database's files and slots. A slot stays active for a moment after its reader has gone.
func (d *Database) drop(admin *Session) {
	err := poll(func() error {
		_ = admin.Try(d.Expand(`SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots WHERE database = '{database}'`))
		return admin.Try(d.Expand(`DROP DATABASE IF EXISTS {database} WITH (FORCE)`))
	})
	if err != nil {
		admin.t.Error(err)
	}
}

// Grant runs a GRANT or REVOKE on something that the whole cluster shares, such as a parameter.
// Two of those at once fail with "tuple concurrently updated".
func (d *Database) Grant(sql string) {
	d.t.Helper()
	d.Server.grants.Lock()
	defer d.Server.grants.Unlock()
	d.Super.Exec(d.Expand(sql))
}

// Expand fills in {database}, {owner}, {source_role}, {target_role} and {password}.
func (d *Database) Expand(sql string) string {
	return strings.NewReplacer("{database}", d.Name, "{owner}", d.Owner,
		"{source_role}", d.SourceRole, "{target_role}", d.TargetRole, "{password}", Password).Replace(sql)
}

// SourceURL logs in with REPLICATION, CREATE on the database and membership of the tables' owner.
func (d *Database) SourceURL() string { return d.URL(d.SourceRole) }

// TargetURL logs in with CREATE and TEMPORARY on the database, CREATE on its schemas, the right
// to read and write the application's tables, and the right to set session_replication_role.
func (d *Database) TargetURL() string { return d.URL(d.TargetRole) }

// OwnerURL logs in as the application.
func (d *Database) OwnerURL() string { return d.URL(d.Owner) }

// SuperURL logs in as the superuser.
func (d *Database) SuperURL() string { return d.URL(superuser) }

// URL logs in as any role whose password is [Password].
func (d *Database) URL(role string) string { return d.Server.url(role, d.Name) }

// Connect opens another session as the application, for a transaction that stays open.
func (d *Database) Connect() *Session { return newSession(d.t, d.OwnerURL()) }

// Login opens a session in a database as a role whose password is Password.
func (p *Postgres) Login(t testing.TB, role, database string) *Session {
	return newSession(t, p.url(role, database))
}

// Root opens a session in a database as the superuser.
func (p *Postgres) Root(t testing.TB, database string) *Session {
	return p.Login(t, superuser, database)
}

func (p *Postgres) url(role, database string) string {
	u := url.URL{Scheme: "postgres", User: url.UserPassword(role, Password), Host: p.Addr(), Path: database, RawQuery: "sslmode=disable"}
	return u.String()
}
