package limits

import (
	"errors"
	"testing"

	"millrace/tests/rig"
)

var errStillThere = errors.New("the connection still works")

const createOrders = "CREATE DATABASE shop; USE shop; CREATE TABLE orders (id int PRIMARY KEY, item longtext); INSERT INTO orders VALUES (1, 'rye'), (2, 'oat')"

func TestAnIdleClientIsDroppedOnlyIfItHoldsSomething(t *testing.T) {
	s := start(t, "--max-stall-time", "500ms")
	s.Exec(createOrders)
	var spared []client
	for _, protocol := range protocols {
		for _, batch := range []string{"SELECT * FROM orders", "BEGIN; SELECT * FROM orders", "BEGIN; DELETE FROM orders; ROLLBACK"} {
			c := s.connect(protocol, "admin")
			c.exec("USE shop; " + batch)
			spared = append(spared, c)
		}
	}
	holders := []struct {
		protocol rig.Protocol
		batch    string
	}{
		{rig.PostgresProtocol, "BEGIN; DELETE FROM orders"},
		{rig.MySQLProtocol, "SET autocommit = 0; DELETE FROM orders"},
		{rig.MySQLProtocol, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ; BEGIN; SELECT * FROM orders"},
		{rig.PostgresProtocol, "SET dialect = 'postgres'; BEGIN; DECLARE c CURSOR FOR SELECT * FROM orders; FETCH 1 FROM c"},
	}
	for i, holder := range holders {
		c := s.connect(holder.protocol, "admin")
		c.exec("USE shop; " + holder.batch)
		s.awaitDrops(i+1, "idle for 500ms")
		wantError(t, c.try("COMMIT"), "")
		s.Exec("UPDATE orders SET item = concat(item, '.')")
	}
	s.Expect("SELECT item FROM orders", "rye....", "oat....")
	for _, c := range spared {
		c.exec("SELECT 1")
	}
}

func TestABusyClientCannotHoldOnForEver(t *testing.T) {
	s := start(t, "--max-transaction-time", "2s")
	s.Exec(createOrders)
	waiting := s.Begin("SET dialect = 'tsql'; WAITFOR DELAY '00:00:02.500'") // which holds nothing
	sleeping := s.Begin("SET dialect = 'mysql'; SELECT sleep(3600)")
	c := s.connect(rig.MySQLProtocol, "admin")
	c.exec("USE shop; BEGIN; DELETE FROM orders")
	rig.Await(t, func() error {
		if c.try("SELECT 1") == nil {
			return errStillThere
		}
		return nil
	})
	wantError(t, sleeping(), "--max-transaction-time")
	s.awaitDrops(2, "open for 2s")
	s.Expect("UPDATE orders SET item = 'bran' WHERE id = 2; SELECT item FROM orders", "rye", "bran")
	if err := waiting(); err != nil {
		t.Error(err)
	}
}

// stall starts to read far more change data than a socket holds, and stops.
func (s server) stall(protocol rig.Protocol) {
	rows, err := s.connect(protocol, "admin").QueryContext(s.t.Context(), "SELECT repeat(item, 1000) FROM shop.cdc.dbo_orders_CT") //nolint:rowserrcheck,sqlclosecheck // it is left unread
	if err != nil || !rows.Next() {
		s.t.Fatal(err)
	}
}

func (s server) captureOrders() {
	s.Exec(createOrders + "; EXEC sp_cdc_enable_db; EXEC sp_cdc_enable_table 'dbo', 'orders', @role_name = NULL")
	s.Exec("INSERT INTO orders WITH RECURSIVE r (n) AS (SELECT 3 UNION ALL SELECT n + 1 FROM r WHERE n < 500) SELECT n, repeat('x', 1000) FROM r; EXEC sp_cdc_scan")
}

func TestAClientThatStopsReadingHoldsUpNeitherCaptureNorCleanup(t *testing.T) {
	s := start(t, "--max-stall-time", "0")
	s.captureOrders()
	for _, protocol := range protocols {
		s.stall(protocol)
	}
	s.Exec("INSERT INTO orders VALUES (1000, 'last'); EXEC sp_cdc_scan")
	s.Exec("SET @mark = sys.fn_cdc_get_max_lsn(); EXEC sp_cdc_cleanup_change_table 'dbo_orders', @mark")
	s.Expect("SELECT item FROM cdc.dbo_orders_CT", "last")
	s.Exec("EXEC sp_cdc_disable_table 'dbo', 'orders', 'all'")
	s.Stop()
}

func TestAClientThatStopsReadingIsDropped(t *testing.T) {
	s := start(t, "--max-stall-time", "500ms")
	s.captureOrders()
	for _, protocol := range protocols {
		s.stall(protocol)
	}
	s.awaitDrops(len(protocols), "unread for 500ms")
}
