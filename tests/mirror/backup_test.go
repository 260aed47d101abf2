package mirror_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"millrace/tests/rig"
)

// fails runs a command that must fail, and say why.
func fails(t *testing.T, m *rig.Millrace, cause string, args ...string) {
	t.Helper()
	if out, err := m.Command(args...).CombinedOutput(); err == nil || !strings.Contains(string(out), cause) {
		t.Fatalf("%v gave %v and %s, and should fail with %q", args, err, out, cause)
	}
}

func TestBackupAndRestore(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.mirror(keylessTable)
	p.Exec(`CREATE DATABASE own; USE own; CREATE TABLE t (id int PRIMARY KEY); EXEC sys.sp_cdc_enable_db;
		EXEC sys.sp_cdc_enable_table 'dbo', 't', @role_name = NULL; INSERT INTO t VALUES (1); EXEC sys.sp_cdc_scan; EXEC sys.sp_cdc_backup 'first'`)
	p.Refuses(`EXEC sys.sp_cdc_backup 'first'`, 50003, "already")
	p.Refuses(`EXEC sys.sp_cdc_backup '../out'`, 50001, "letters")
	p.write("after the backup")
	p.level()
	fails(t, p.Millrace, "another server is running", "restore", "first")

	// An LSN that a reader saved since the backup is never given out again, however often that is restored.
	for _, backup := range []string{"first", filepath.Join(p.Home, "default", "backups", "first")} {
		saved := p.Query(`USE own; INSERT INTO t VALUES (2); EXEC sys.sp_cdc_scan; SELECT HEX(sys.fn_cdc_get_max_lsn())`)[0]
		p.Kill()
		fails(t, p.Millrace, "neither a backup", "restore", "second")
		rig.Run(t, p.Command("restore", backup))
		p.Start()
		p.Expect(`USE own; SELECT id FROM t`, "1")
		p.Expect(`INSERT INTO t VALUES (3); EXEC sys.sp_cdc_scan; SELECT id, HEX(__$start_lsn) > '`+saved+`' FROM cdc.dbo_t_CT`, "1|0", "3|1")
		if _, err := p.Try(`SELECT * FROM cdc.fn_cdc_get_all_changes_dbo_t(sys.fn_cdc_increment_lsn(0x` + saved + `), sys.fn_cdc_get_max_lsn(), 'all')`); err == nil {
			t.Fatal("a range across the restore was read")
		}
		p.Refuses(wait, gap)
	}

	p.write("after the restore")
	p.Expect(`EXEC sys.sp_cdc_verify 'FINANCE', @repair = 1`, "public.k|3|1|0|0|1")
	p.write("after the repair")
	p.Exec(start)
	p.level()
	if kept, _ := filepath.Glob(filepath.Join(p.Home, "default", "backups", "replaced-*", "store")); len(kept) != 2 {
		t.Fatalf("the stores that were replaced are %q", kept)
	}
}

func TestRestoreThatFailsLosesNothing(t *testing.T) {
	t.Parallel()
	m := rig.StartMillrace(t)
	dir := filepath.Join(m.Home, "default")
	m.Connect(rig.MySQLProtocol).Exec(`EXEC sys.sp_cdc_backup 'good'; EXEC sys.sp_cdc_backup 'newer'; EXEC sys.sp_cdc_backup 'empty'; CREATE DATABASE later`)
	m.Stop()
	check := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	check(os.WriteFile(filepath.Join(dir, "backups", "newer", "format"), []byte("99"), 0o600))
	fails(t, m, "format version 99", "restore", "newer")
	check(os.RemoveAll(filepath.Join(dir, "backups", "empty", "store")))
	check(os.Mkdir(filepath.Join(dir, "backups", "empty", "store"), 0o700))
	fails(t, m, "is not whole", "restore", "empty")
	m.Start()
	m.Connect(rig.MySQLProtocol).Exec(`USE later`)
	m.Stop()

	// It was cut short between taking one store away and putting the other in its place.
	check(os.Rename(filepath.Join(dir, "store"), filepath.Join(dir, "restoring")))
	fails(t, m, "was not finished", "serve")
	rig.Run(t, m.Command("restore", "good"))
	m.Start()
	m.Connect(rig.MySQLProtocol).Expect(`SELECT name FROM sys.databases WHERE name = 'later'`)
}

func TestResetPassword(t *testing.T) {
	t.Parallel()
	m := rig.StartMillrace(t)
	m.Connect(rig.MySQLProtocol).Exec(`ALTER LOGIN admin WITH PASSWORD = 'forgotten'`)
	fails(t, m, "another server is running", "reset-password")
	m.Stop()
	fails(t, m, "no instance other", "reset-password", "-I", "other")
	rig.Run(t, m.Command("reset-password"))
	m.Start()
	m.Connect(rig.MySQLProtocol).Exec(`CREATE DATABASE only_for_a_sysadmin`)
}
