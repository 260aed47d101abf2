package rig_test

import (
	"testing"

	"millrace/tests/rig"
)

func TestLoginsAreOrdinary(t *testing.T) {
	t.Parallel()
	db := rig.SharedPostgres(t).NewDatabase(t)
	db.Expect(db.Expand(`
		SELECT rolsuper, rolreplication, pg_has_role(oid, '{owner}', 'USAGE'),
		       has_parameter_privilege(oid, 'session_replication_role', 'SET')
		FROM pg_roles WHERE rolname IN ('{owner}', '{source_role}', '{target_role}') ORDER BY rolname`),
		"f|f|t|f", "f|t|t|f", "f|f|f|t")
	db.Expect(`SELECT '', NULL`, "|NULL")
}

func TestServerSurvivesCrashAndReturnsToBackup(t *testing.T) {
	t.Parallel()
	server := rig.StartPostgres(t, rig.Setting("work_mem", "5MB"))
	db := server.NewDatabase(t)
	db.Exec(`CREATE TABLE t AS SELECT 1 AS v`)
	restore := server.Backup(t)
	db.Exec(`UPDATE t SET v = 2`)
	server.Crash(t)
	server.Start(t)
	db.Expect(`SELECT v, current_setting('work_mem') FROM t`, "2|5MB")
	restore()
	db.Expect(`SELECT v FROM t`, "1")
}
