package security

import (
	"database/sql"
	"strings"
	"testing"

	"millrace/tests/rig"
)

// prepare prepares a statement, whose one parameter is written ?, on a connection of its own to shop.
func (s server) prepare(t *testing.T, login, password, statement string) *sql.Stmt {
	t.Helper()
	if s.protocol == rig.PostgresProtocol {
		statement = strings.Replace(statement, "?", "$1", 1)
	}
	prepared, err := s.connect(login, password, "shop").conn.PrepareContext(t.Context(), statement)
	if err != nil {
		t.Fatal(err)
	}
	return prepared
}

func TestAPasswordMayBeAParameter(t *testing.T) {
	onBothProtocols(t, func(t *testing.T, s server) {
		const awkward = `'; DROP LOGIN ann; -- \ é`
		if _, err := s.prepare(t, "admin", rig.Password, "CREATE LOGIN ann WITH PASSWORD = ?").Exec(awkward); err != nil {
			t.Fatal(err)
		}
		s.connect("ann", awkward, "master").Expect("SELECT name FROM sys.server_principals", "ann")
	})
}

func TestAPreparedStatementIsCheckedEachTime(t *testing.T) {
	onBothProtocols(t, func(t *testing.T, s server) {
		s.Exec("EXEC sp_cdc_enable_db; EXEC sp_cdc_enable_table 'dbo', 'orders', @role_name = 'auditors'")
		s.Exec("INSERT INTO orders VALUES (2, 'oat'); EXEC sp_cdc_scan")
		s.user("ann", "db_datareader", "auditors")
		for from, role := range map[string]string{
			"orders":            "db_datareader",
			"cdc.dbo_orders_CT": "auditors",
			"cdc.fn_cdc_get_all_changes_dbo_orders(sys.fn_cdc_get_min_lsn('dbo_orders'), sys.fn_cdc_get_max_lsn(), 'all')": "auditors",
		} {
			prepared := s.prepare(t, "ann", password, "SELECT item FROM "+from+" WHERE id = ?")
			var item string
			if err := prepared.QueryRow(2).Scan(&item); err != nil || item != "oat" {
				t.Fatalf("%s gave %q, %v", from, item, err)
			}
			s.Exec("ALTER ROLE " + role + " DROP MEMBER ann")
			if err := prepared.QueryRow(2).Scan(&item); err == nil || !strings.Contains(err.Error(), "229") {
				t.Errorf("without %s, %s gave %v", role, from, err)
			}
			s.Exec("ALTER ROLE " + role + " ADD MEMBER ann")
		}
	})
}
