package mirror_test

import (
	"fmt"
	"net"
	"os/exec"
	"strings"
	"testing"

	"millrace/tests/rig"
)

const mainJob = `EXEC sys.sp_cdc_add_datastore 'shop', '%s';
EXEC sys.sp_cdc_add_datastore 'reports', '%s';
EXEC sys.sp_cdc_add_subscription 'FINANCE', 'shop', 'reports';
EXEC sys.sp_cdc_map_table 'FINANCE', 'public.*';
EXEC sys.sp_cdc_start_mirror 'FINANCE';
EXEC sys.sp_cdc_wait 'FINANCE';
SELECT * FROM sys.cdc_subscriptions;
`

// stockClients each read a script from standard input, and stop at its first error.
var stockClients = map[string]func(t *testing.T, m *rig.Millrace) *exec.Cmd{
	"psql": func(t *testing.T, m *rig.Millrace) *exec.Cmd {
		url := fmt.Sprintf("postgres://admin:%s@%s/master?sslmode=require", rig.Password, m.Addr(rig.PostgresProtocol))
		return rig.ClientCommand(t, "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", url)
	},
	"mariadb": func(t *testing.T, m *rig.Millrace) *exec.Cmd {
		host, port, _ := net.SplitHostPort(m.Addr(rig.MySQLProtocol))
		return rig.ClientCommand(t, "mariadb", "--no-defaults", "--protocol=tcp", "--host="+host, "--port="+port,
			"--user=admin", "--password="+rig.Password, "--ssl", "--show-warnings")
	},
	"millrace sql": func(_ *testing.T, m *rig.Millrace) *exec.Cmd { return m.Command("sql") },
}

func TestStockClientsRunTheMainJob(t *testing.T) {
	each(t, stockClients, func(t *testing.T, client func(*testing.T, *rig.Millrace) *exec.Cmd) {
		source, target, m := rig.SharedPostgres(t).NewDatabase(t), sharedTarget(t), rig.StartMillrace(t)
		run := func(script string, succeeds bool, mentions ...string) {
			t.Helper()
			cmd := client(t, m)
			cmd.Stdin = strings.NewReader(script)
			out, err := rig.StartProgram(t, cmd).Wait()
			if (err == nil) != succeeds {
				t.Fatalf("the client's exit was %v:\n%s", err, out)
			}
			expectMentions(t, out, mentions...)
		}

		source.Exec(keylessTable, `CREATE TABLE orders (id int PRIMARY KEY, item text); INSERT INTO orders VALUES (1, 'oats')`)
		run(fmt.Sprintf(mainJob, source.SourceURL(), target.TargetURL()), true, "REPLICA IDENTITY FULL", "lag_seconds", "FINANCE", "MIRRORING")
		rig.ExpectSame(source, target)

		source.Exec(`INSERT INTO orders VALUES (2, 'rye'); UPDATE k SET v = 'changed'`)
		run(wait, true)
		rig.ExpectSame(source, target)

		run(drop, false, "50004", "sp_cdc_end_replication")
		run("EXEC sys.sp_help;", true, "sp_cdc_map_table")
	})
}

func expectMentions(t *testing.T, text string, mentions ...string) {
	t.Helper()
	for _, mention := range mentions {
		if !strings.Contains(text, mention) {
			t.Errorf("%q is not in:\n%s", mention, text)
		}
	}
}
