package mirror_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"millrace/tests/rig"
)

// cures returns the statement for each prerequisite of a role that the datastore does not meet.
func cures(t *testing.T, m *rig.Millrace, datastore, role string) []string {
	t.Helper()
	var found []string
	checked := 0
	for _, row := range m.Query(`EXEC sys.sp_cdc_check_datastore '` + datastore + `'`) {
		cells := strings.SplitN(row, "|", 5) // role, prerequisite, met, detail, cure
		if cells[0] != role {
			continue
		}
		if checked++; cells[2] == "0" {
			found = append(found, cells[4])
		}
	}
	if checked == 0 {
		t.Fatalf("the check of %s has no rows for a %s", datastore, role)
	}
	return found
}

// Beginning with logins that may only connect, the cures alone lead to a working subscription.
func TestCuresMeetThePrerequisites(t *testing.T) {
	t.Parallel()
	server := rig.StartPostgres(t, rig.Setting("wal_level", "replica"), rig.Setting("max_replication_slots", "0"), rig.Setting("max_wal_senders", "0"))
	source, target, m := server.NewDatabase(t), server.NewDatabase(t), rig.StartMillrace(t)
	const reader, writer = `the "Reader"`, `the "Writer"`
	source.Super.Exec(source.Expand(`
		CREATE ROLE "the ""Reader""" LOGIN PASSWORD '{password}' IN ROLE {owner}; REVOKE CREATE ON DATABASE {database} FROM {owner};
		CREATE ROLE "the ""Writer""" LOGIN PASSWORD '{password}'`))
	source.Exec(keylessTable)
	m.Exec(addDatastore("shop", source.URL(reader)) + addDatastore("reports", target.URL(writer)))
	m.Exec(`EXEC sys.sp_cdc_add_subscription 'FINANCE', 'shop', 'reports'`)

	cure := func(db *rig.Database, datastore, role string, refusal int, mentions ...string) {
		t.Helper()
		statements := cures(t, m, datastore, role)
		expectMentions(t, strings.Join(statements, "\n"), mentions...)
		if t.Failed() {
			t.FailNow()
		}
		m.Refuses(onTables("map_table", "k"), refusal, statements[0])
		db.Super.Exec(statements...)
		server.Restart(t)
		if left := cures(t, m, datastore, role); len(left) > 0 {
			t.Fatalf("after %q the check still asks for %q", statements, left)
		}
	}
	cure(source, "shop", "source", sourceNotReady, "wal_level", "max_replication_slots", "max_wal_senders", "REPLICATION", "GRANT CREATE")
	cure(target, "reports", "target", targetNotReady, "GRANT SET ON PARAMETER session_replication_role", "GRANT")

	m.Exec(onTables("map_table", "k") + start + wait)
	source.Exec(`INSERT INTO k VALUES ('streamed'); UPDATE k SET v = v || '!'`)
	m.Exec(wait)
	rig.ExpectSame(source, target)
}

func TestPrivilegeLostLaterStopsWithItsCure(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.mirror(keylessTable)
	if left := append(cures(t, p.Millrace, "shop", "source"), cures(t, p.Millrace, "reports", "target")...); len(left) > 0 {
		t.Fatalf("the least privileges are not enough for the check: %q", left)
	}
	for _, c := range []struct {
		db           *rig.Database
		lose, regain string
		refusal      int
		mention      string
	}{
		{p.source, `ALTER ROLE {source_role} NOREPLICATION`, `ALTER ROLE {source_role} REPLICATION`, sourceNotReady, "REPLICATION"},
		{p.source, `ALTER ROLE {source_role} PASSWORD 'other'`, `ALTER ROLE {source_role} PASSWORD '{password}'`, loginRefused, "password"},
		{p.target, `ALTER ROLE {target_role} PASSWORD 'other'`, `ALTER ROLE {target_role} PASSWORD '{password}'`, loginRefused, "password"},
		{p.target, `REVOKE INSERT ON k FROM {target_role}`, `GRANT INSERT ON k TO {target_role}`, targetNotReady, "GRANT"},
		{p.target, `REVOKE SET ON PARAMETER session_replication_role FROM {target_role}`,
			`GRANT SET ON PARAMETER session_replication_role TO {target_role}`, targetNotReady, "GRANT SET ON PARAMETER"},
	} {
		t.Log(c.lose)
		c.db.Grant(c.lose)
		p.sourceNet.Cut()
		p.targetNet.Cut()
		p.write("meanwhile")
		p.Refuses(wait, c.refusal, c.mention)
		c.db.Grant(c.regain)
		p.Exec(start)
		p.level()
	}
}

func TestPasswordsAreNeverShown(t *testing.T) {
	t.Parallel()
	db := ownDatabase(t)
	m := rig.StartMillrace(t, "--log-level", "debug")
	file := filepath.Join(t.TempDir(), "password")
	if err := os.WriteFile(file, []byte(rig.Password+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	bare := db.Expand(`postgres://{source_role}@` + db.Server.Addr() + `/{database}?sslmode=disable`)
	m.Exec(addDatastore("in_url", db.SourceURL()) +
		addDatastore("in_query", bare+"&password="+rig.Password) +
		addDatastore("in_file", bare+"&password_file="+file) +
		addDatastore("in_env", bare+"&password_env=MILLRACE_PASSWORD"))

	shown := m.Query(`SELECT * FROM sys.cdc_datastores; EXEC sys.sp_cdc_check_datastore 'in_url'; SELECT * FROM sys.cdc_events`)
	for _, call := range []string{
		addDatastore("bad_port", strings.Replace(db.SourceURL(), db.Server.Addr(), "127.0.0.1:port", 1)),
		addDatastore("bad_escape", strings.Replace(db.SourceURL(), "@", "%zz@", 1)),
		addDatastore("bad_option", db.SourceURL()+"&connect_timeout=soon"),
		addDatastore("bad_scheme", strings.Replace(db.SourceURL(), "postgres:", "oracle:", 1)),
		addDatastore("wrong", strings.Replace(db.SourceURL(), "@", "!@", 1)),
		addDatastore("no_file", bare+"&password_file="+file+".absent"),
		addDatastore("no_env", bare+"&password_env=MILLRACE_ABSENT"),
		addDatastore(db.SourceURL(), "swapped"),
		`EXEC sys.sp_cdc_change_datastore '` + db.SourceURL() + `', 'swapped'`,
	} {
		_, err := m.Try(call)
		if err == nil {
			t.Fatalf("this was accepted: %s", call)
		}
		shown = append(shown, err.Error())
	}
	db.Server.Stop(t)
	shown = append(shown, m.Refuses(addDatastore("down", db.SourceURL()), unreachable, db.Server.Addr()))

	for _, text := range append(shown, strings.Split(m.Log(), "\n")...) {
		if strings.Contains(text, rig.Password) {
			t.Errorf("the password is in: %s", text)
		}
	}
}
