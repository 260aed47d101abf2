package cdc_test

import (
	"strings"
	"testing"

	"millrace/tests/rig"
)

const history = `SELECT required_column_update FROM cdc.ddl_history ORDER BY ddl_lsn`

// expectHistory checks that each entry of an instance's history mentions its word, in any case.
func (s *shop) expectHistory(instance string, words ...string) {
	s.t.Helper()
	commands := s.cells(`EXEC sys.sp_cdc_get_ddl_history '`+instance+`'`, 4)
	if len(commands) != len(words) {
		s.t.Fatalf("got the history %q, want entries on %q", commands, words)
	}
	for i, word := range words {
		expectMentions(s.t, strings.ToLower(commands[i]), word)
	}
}

func TestAddedColumnIsIgnoredAndDroppedOneIsNull(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *shop) {
		s.track(ordersTable, "orders")
		s.Exec(stopJob)
		s.write(`INSERT INTO orders VALUES (1, 'rye', 1)`,
			`ALTER TABLE orders ADD COLUMN note varchar(9)`, `INSERT INTO orders VALUES (2, 'oat', 2, 'new')`, `UPDATE orders SET note = 'unseen'`,
			`ALTER TABLE orders DROP COLUMN item`, `UPDATE orders SET qty = 3 WHERE id = 1`,
			// A new column of the old name is another column.
			`ALTER TABLE orders ADD COLUMN item varchar(20)`, `INSERT INTO orders (id, qty, item) VALUES (3, 3, 'namesake')`)
		s.Expect(history)
		s.Exec(scan)
		s.Expect(orderRow+` FROM cdc.orders_CT`, `2|\x07|1|rye|1`, `2|\x07|2|oat|2`, `3|\x04|1|NULL|1`, `4|\x04|1|NULL|3`, `2|\x07|3|NULL|3`)
		s.Expect(`SELECT id, item, qty`+everything("net", "orders", "all")+` ORDER BY id`, "1|NULL|3", "2|oat|2", "3|NULL|3")
		s.Expect(`SELECT column_name FROM cdc.captured_columns ORDER BY column_ordinal`, "id", "item", "qty")
		s.Expect(history, "0", "0", "0")
		s.expectHistory("orders", "note", "item", "item")
	})
}

func TestChangeTablesFollowAColumnsType(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		s.track(ordersTable, "orders")
		s.Exec(s.enableCall("orders", "v2"))
		s.capture(`INSERT INTO orders VALUES (1, 'rye', 1)`,
			`ALTER TABLE orders ALTER COLUMN qty TYPE bigint`, `INSERT INTO orders VALUES (2, 'oat', 5000000000)`,
			`ALTER TABLE orders ALTER COLUMN item TYPE varchar(40)`, `UPDATE orders SET item = 'longer than twenty letters' WHERE id = 1`)
		for _, instance := range []string{"orders", "v2"} {
			s.Expect(`SELECT item, qty`+everything("all", instance, "all"), "rye|1", "oat|5000000000", "longer than twenty letters|1")
			expectRows(t, s.cells(`EXEC sys.sp_cdc_get_captured_columns '`+instance+`'`, 3, 7, 8), "id|NULL|10", "item|40|NULL", "qty|NULL|19")
			s.expectHistory(instance, "qty", "item")
		}
		s.Expect(history, "1", "1", "1", "1")
	})
}

func TestCaptureFollowsARenamedTable(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		s.track(ordersTable, "orders")
		s.capture(`INSERT INTO orders VALUES (1, 'rye', 1)`, `ALTER TABLE orders RENAME TO sales`, ordersTable,
			`INSERT INTO orders VALUES (9, 'namesake', 1)`, `INSERT INTO sales VALUES (2, 'oat', 1)`)
		s.Expect(`SELECT id`+everything("all", "orders", "all"), "1", "2")
		expectRows(t, s.cells(`EXEC sys.sp_cdc_help_change_data_capture`, 1, 2), "sales|orders")
		s.Expect(tracked, "sales")
		s.fails(s.disableCall("orders", "orders"), 22985)
		s.succeeds(s.disableCall("sales", "orders"))
	})
}

func TestPrimaryKeyAddedLaterIsIgnored(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *shop) {
		s.track(`CREATE TABLE heap (id int NOT NULL, v int)`, "heap")
		s.capture(`ALTER TABLE heap ADD PRIMARY KEY (id)`, `INSERT INTO heap VALUES (1, 1)`, `UPDATE heap SET v = 2`)
		s.Expect(`SELECT __$operation, id, v`+everything("all", "heap", "all update old"), "2|1|1", "3|1|1", "4|1|2")
		s.Expect(`SELECT supports_net_changes, index_name FROM cdc.change_tables`, "0|NULL")
		s.Refuses(`SELECT *`+everything("net", "heap", "all"), noSuchObject)
	})
}

func TestDroppedTableTakesItsInstances(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *shop) {
		s.track(ordersTable+`; CREATE TABLE items (id int PRIMARY KEY)`, "orders", "items")
		s.capture(`INSERT INTO orders VALUES (1, 'rye', 1)`, `DROP TABLE orders`, `INSERT INTO items VALUES (1)`)
		s.Await(instances, "items")
		s.Refuses(countOrders, noSuchObject)
		s.Expect(`SELECT count(*) FROM cdc.captured_columns`, "1")
		s.Expect(`SELECT id`+everything("all", "items", "all"), "1")

		s.write(ordersTable)
		s.Exec(s.enableCall("orders", "orders"))
		s.capture(`INSERT INTO orders VALUES (2, 'oat', 1)`)
		s.Expect(`SELECT id FROM cdc.orders_CT`, "2")
	})
}

func TestDroppedDatabaseTakesItsJobs(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *shop) {
		s.track(ordersTable, "orders")
		s.Exec(`CREATE DATABASE other; USE other; EXEC sys.sp_cdc_enable_db;` + addJob + `'cleanup'`)
		if s.pg == nil {
			s.Exec(`DROP DATABASE shop`)
		} else {
			s.Exec(`EXEC sys.sp_cdc_drop_datastore 'shop'`)
			s.expectNothingLeft()
		}
		s.Expect(`SELECT DB_NAME(database_id), job_type FROM msdb.dbo.cdc_jobs`, "other|cleanup")
	})
}

func TestColumnRenamedOnPostgresIsFollowed(t *testing.T) {
	s := onPostgres(t)
	s.track(ordersTable, "orders")
	s.capture(`INSERT INTO orders VALUES (1, 'rye', 1)`, `ALTER TABLE orders RENAME item TO product`, `UPDATE orders SET product = 'oat'`)
	expectRows(t, s.cells(`SELECT *`+everything("all", "orders", "all update old"), 2, 3, 5), `2|\x07|rye`, `3|\x02|rye`, `4|\x02|oat`)
	s.expectHistory("orders", "product")
}

func TestRangeAcrossATruncationIsRefused(t *testing.T) {
	s := onPostgres(t)
	s.track(ordersTable+`; CREATE TABLE items (id int PRIMARY KEY)`, "orders", "items")
	before := s.capture(`INSERT INTO orders VALUES (1, 'rye', 1); INSERT INTO items VALUES (1)`)
	s.capture(`TRUNCATE orders`, `INSERT INTO orders VALUES (2, 'oat', 1); INSERT INTO items VALUES (2)`)
	s.expectHistory("orders", "truncate")
	s.expectHistory("items")

	expectBreak := func() {
		t.Helper()
		s.refusesRange(before, maxLSN)
		s.refusesRange(next(before), maxLSN)
		s.Expect(`SELECT id`+changes("all", "orders", minLSN("orders"), before, "all"), "1")
		s.Expect(`SELECT id`+changes("net", "orders", s.resumeLSN(), maxLSN, "all"), "2")
		s.Expect(`SELECT id FROM cdc.orders_CT`, "1", "2")
		s.Expect(`SELECT id`+everything("all", "items", "all"), "1", "2")
	}
	expectBreak()
	s.Kill()
	s.resume()
	expectBreak()
}

// A reload empties a table and fills it in one transaction, which no function may give in part.
func TestReloadInOneTransactionIsRefusedWhole(t *testing.T) {
	s := onPostgres(t)
	s.track(ordersTable, "orders")
	reload := s.capture(`INSERT INTO orders VALUES (1, 'truncated', 1); TRUNCATE orders; INSERT INTO orders VALUES (2, 'oat', 1)`)
	s.capture(`INSERT INTO orders VALUES (3, 'spelt', 1)`)
	s.refusesRange(reload, reload, "Load the table afresh")
	s.Expect(`SELECT id`+changes("net", "orders", s.resumeLSN(), maxLSN, "all"), "3")
}

// Each change has to be read with the definition of its own time, though the source's catalog has moved on.
func TestDefinitionsChangedWhileStopped(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ ddl, insert, want string }{
		"column renamed": {`ALTER TABLE orders RENAME item TO product`, `orders VALUES (2, 'oat', 2)`, "2|oat|2"},
		"column dropped": {`ALTER TABLE orders DROP item`, `orders VALUES (2, 2)`, "2|NULL|2"},
		"type changed":   {`ALTER TABLE orders ALTER qty TYPE bigint`, `orders VALUES (2, 'oat', 5000000000)`, "2|oat|5000000000"},
		"table renamed":  {`ALTER TABLE orders RENAME TO sales`, `sales VALUES (2, 'oat', 2)`, "2|oat|2"},
	} {
		t.Run(name, func(t *testing.T) {
			s := onPostgres(t)
			s.track(ordersTable, "orders")
			s.Stop()
			s.write(`INSERT INTO orders VALUES (1, 'rye', 1)`, c.ddl, `INSERT INTO `+c.insert)
			s.resume()
			s.Exec(scan)
			rows := s.cells(`SELECT *`+everything("all", "orders", "all"), 4, 5, 6)
			expectRows(t, rows, "1|rye|1", c.want)
		})
	}
}

func TestNetChangesGroupByAKeyWhoseTypeChanged(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *shop) {
		s.track(`CREATE TABLE prices (k numeric(5,1) PRIMARY KEY, v int)`, "prices")
		s.capture(`INSERT INTO prices VALUES (1.5, 1), (2.5, 1)`, `ALTER TABLE prices ALTER COLUMN k TYPE numeric(8,3)`,
			`UPDATE prices SET v = 2 WHERE k = 1.5`, `DELETE FROM prices WHERE k = 2.5`)
		s.Expect(`SELECT __$operation, k, v`+everything("net", "prices", "all"), "2|1.500|2")
	})
}

func TestNetChangesAreRefusedOnceTheKeyIdentifiesNoRow(t *testing.T) {
	s := onPostgres(t)
	s.track(ordersTable, "orders")
	unique := s.capture(`ALTER TABLE orders DROP CONSTRAINT orders_pkey`, `INSERT INTO orders VALUES (1, 'rye', 1)`)
	s.capture(`INSERT INTO orders VALUES (1, 'oat', 1)`)
	s.Expect(`SELECT item`+changes("net", "orders", minLSN("orders"), unique, "all"), "rye")
	s.Refuses(`SELECT item`+everything("net", "orders", "all"), definitionChanged, "several rows")

	keyless := s.capture(`ALTER TABLE orders DROP id`, `INSERT INTO orders VALUES ('spelt', 1)`)
	s.Refuses(`SELECT item`+changes("net", "orders", keyless, keyless, "all"), definitionChanged, "column id is gone")
	s.Expect(`SELECT item`+everything("all", "orders", "all"), "rye", "oat", "spelt")
}

func TestRenamedColumnKeepsANameThatWouldClash(t *testing.T) {
	s := onPostgres(t)
	s.track(ordersTable, "orders")
	s.capture(`ALTER TABLE orders RENAME item TO "QTY"`, `ALTER TABLE orders RENAME id TO "__$operation"`, `INSERT INTO orders VALUES (1, 'rye', 2)`)
	s.Expect(orderRow+` FROM cdc.orders_CT`, `2|\x07|1|rye|2`)
}

// A script that drops and recreates its tables does not wait for a scan in between.
func TestRecreatedTableTakesItsInstancesNameAtOnce(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *shop) {
		s.track(ordersTable+`; CREATE TABLE items (id int PRIMARY KEY)`, "orders", "items")
		s.Exec(stopJob)
		s.write(`INSERT INTO orders VALUES (1, 'rye', 1)`, `DROP TABLE orders`, `DROP TABLE items`, ordersTable)
		s.succeeds(s.enableCall("orders", "orders"))
		s.capture(`INSERT INTO orders VALUES (2, 'oat', 1)`)
		s.Expect(`SELECT id`+everything("all", "orders", "all"), "2")
		s.Await(instances, "orders")
	})
}

func TestTypeThatChangesValuesIsABreak(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *shop) {
		s.track(`CREATE TABLE orders (id int PRIMARY KEY, price numeric(9,2)); INSERT INTO orders VALUES (1, 1.75)`, "orders")
		s.capture(`ALTER TABLE orders ALTER COLUMN price TYPE numeric(9,0)`, `INSERT INTO orders VALUES (2, 3)`)
		s.refusesRange(minLSN("orders"), maxLSN, "without a record")
		s.capture(`INSERT INTO orders VALUES (3, 4)`)
		s.Expect(`SELECT price`+changes("all", "orders", s.resumeLSN(), maxLSN, "all")+` WHERE id = 3`, "4")
	})
}

// PostgreSQL's log names a row's columns, and does not say which of two of one name it means.
func TestColumnReplacedByANamesakeIsNeverMisread(t *testing.T) {
	t.Parallel()
	for name, ddl := range map[string]string{
		"added again": `ALTER TABLE orders DROP qty; ALTER TABLE orders ADD qty int`,
		"migrated":    `ALTER TABLE orders ADD q int; UPDATE orders SET q = qty; ALTER TABLE orders DROP qty; ALTER TABLE orders RENAME q TO qty`,
	} {
		t.Run(name, func(t *testing.T) {
			s := onPostgres(t)
			s.track(ordersTable, "orders")
			s.Stop()
			s.write(`INSERT INTO orders VALUES (1, 'rye', 1)`, `UPDATE orders SET qty = 2`, ddl)
			s.resume()
			s.Exec(scan)
			s.refusesRange(minLSN("orders"), maxLSN, "ambiguous")
		})
	}
}

func TestJobsGoWithTheLastTableDropped(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *shop) {
		s.track(ordersTable, "orders")
		s.write(`DROP TABLE orders`)
		s.Exec(scan)
		s.Expect(jobSettings)
		s.Await(`SELECT count(*) FROM sys.cdc_job_states`, "0")
		s.write(ordersTable)
		s.Exec(s.enableCall("orders", "orders"))
		s.Expect(jobSettings, defaultCapture, defaultCleanup)
	})
}

// The commit waits for a standby, so the log has it while the catalog still shows the old column.
func TestColumnReplacedByACommitThatIsNotYetVisible(t *testing.T) {
	t.Parallel()
	server := rig.StartPostgres(t, rig.Setting("synchronous_standby_names", "absent"), rig.Setting("synchronous_commit", "local"))
	s := attach(t, server.NewDatabase(t))
	s.track(ordersTable, "orders")
	writer := s.pg.Connect()
	pid := writer.Value(`SELECT pg_backend_pid()`)
	committed := make(chan error, 1)
	go func() {
		committed <- writer.Try(`SET synchronous_commit = on; ALTER TABLE orders DROP qty, ADD qty int; INSERT INTO orders VALUES (1, 'rye', 9)`)
	}()
	s.pg.Await(`SELECT wait_event FROM pg_stat_activity WHERE pid = `+pid, "SyncRep")
	s.pg.Super.Await(`SELECT count(*) > 0 FROM pg_stat_activity WHERE pid <> pg_backend_pid() AND query LIKE '%pg_locks own%'`, "t")
	s.write(`SELECT pg_cancel_backend(` + pid + `)`)
	if err := <-committed; err != nil {
		t.Fatal(err)
	}
	s.Exec(scan)
	s.Expect(`SELECT id, qty FROM cdc.orders_CT`, "1|NULL")
}
