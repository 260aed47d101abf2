//go:build slow

package clients_test

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"millrace/tests/rig"
)

// installed returns the path of something that scripts/install-test-clients has put in place.
func installed(t *testing.T, path string) string {
	cache, err := os.UserCacheDir()
	if err == nil {
		path = filepath.Join(cmp.Or(os.Getenv("MILLRACE_TEST_CLIENTS"), filepath.Join(cache, "millrace", "clients")), path)
		_, err = os.Stat(path)
	}
	if err != nil {
		t.Fatalf("%v: run scripts/install-test-clients", err)
	}
	return path
}

func python(t *testing.T, environment, script, argument string) *exec.Cmd {
	return exec.Command(installed(t, environment+"/bin/python"), filepath.Join("testdata", script), argument)
}

func parsed(t *testing.T, address string) *url.URL {
	u, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func jdbc(t *testing.T, jar, address, login, catalog, schema string) *exec.Cmd {
	return exec.Command("java", "-Duser.timezone=UTC", "-cp", installed(t, "java/"+jar), "testdata/Jdbc.java", address, login, rig.Password, catalog, schema)
}

func TestOraclesMySQLClient(t *testing.T) {
	newShop(t).browseWith(exec.Command(installed(t, "mysql/bin/mysql")))
}

func TestPgJDBC(t *testing.T) {
	hasLines(t, newShop(t).same(func(address string) *exec.Cmd {
		u := parsed(t, address)
		return jdbc(t, "postgresql.jar", "jdbc:postgresql://"+u.Host+u.Path, u.User.Username(), "-", "dbo")
	}), "table orders|TABLE", "fetched 5", "limited 1")
}

func TestConnectorJ(t *testing.T) {
	s := newShop(t)
	for _, prepared := range []bool{false, true} {
		address := fmt.Sprintf("jdbc:mariadb://%s/shop?useServerPrepStmts=%t", s.millrace.Addr(rig.MySQLProtocol), prepared)
		hasLines(t, rig.Run(t, jdbc(t, "mariadb-java-client.jar", address, "admin", "shop", "-")),
			"table orders|TABLE", "table big_orders|VIEW", "column orders|5|price|3|DECIMAL|10|2|YES", "key id|1|PRIMARY",
			"imported orders_customer_fkey|orders|customer|customers|id|0", "exported orders_customer_fkey|orders|customer|customers|id|0",
			"index orders_by_customer|", "identifier id", "row 1|oats|12.50|2025-01-31 09:15:00.0|[0, -1]|true|2024-02-29",
			"result price|o|DECIMAL|10|2|1", "result vip|c|BOOLEAN", "between 2", "fetched 5", "limited 1")
	}
}

func TestPsqlODBC(t *testing.T) {
	hasLines(t, newShop(t).same(func(address string) *exec.Cmd {
		u := parsed(t, address)
		return python(t, "python", "odbc.py", fmt.Sprintf("Driver=PostgreSQL Unicode;Server=%s;Port=%s;Database=%s;Uid=%s;Pwd=%s",
			u.Hostname(), u.Port(), u.Path[1:], u.User.Username(), rig.Password))
	}), "table|dbo|orders|TABLE", "(1, 'oats', Decimal('12.50')")
}

func TestPsycopg(t *testing.T) {
	hasLines(t, newShop(t).same(func(address string) *exec.Cmd { return python(t, "python", "psycopg3.py", address) }), "(2, Decimal('112.49'))")
}

func TestSQLAlchemy(t *testing.T) {
	for environment, driver := range map[string]string{"python-sqlalchemy1": "psycopg2", "python": "psycopg"} {
		t.Run(environment, func(t *testing.T) {
			s := newShop(t)
			want := []string{"tables ['customers', 'orders'] views ['big_orders']", "archive True ['lines']", "key ['order_id', 'line']",
				"reference orders_customer_fkey ['customer'] customers ['id']", "group Mill 2 32.00 2025-01-31 09:45:30.500000", "streamed [1, 2, 3, 4, 5]"}
			hasLines(t, s.same(func(address string) *exec.Cmd {
				return python(t, environment, "reflect.py", "postgresql+"+driver+address[strings.Index(address, ":"):])
			}), want...)
			address := fmt.Sprintf("mysql+pymysql://admin:%s@%s/shop", rig.Password, s.millrace.Addr(rig.MySQLProtocol))
			hasLines(t, rig.Run(t, python(t, environment, "reflect.py", address)), want...)
		})
	}
}
