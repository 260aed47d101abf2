package cdc_test

import (
	"fmt"
	"strings"
	"testing"
)

const (
	instances = `SELECT capture_instance FROM cdc.change_tables ORDER BY 1`
	isEnabled = `SELECT is_cdc_enabled FROM sys.databases WHERE name = DB_NAME()`
	tracked   = `SELECT name FROM sys.tables WHERE is_tracked_by_cdc = 1 ORDER BY 1`
)

func TestEnableAndDisableADatabase(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		s.write(ordersTable)
		expectDisabled := func() {
			t.Helper()
			s.Expect(isEnabled, "0")
			s.Expect(tracked)
			s.Expect(`SELECT name FROM sys.schemas WHERE name = 'cdc'`)
			for _, call := range []string{
				s.enableCall("orders", "orders"), s.disableCall("orders", "all"), changeJob, startJob, stopJob, helpJobs, scan,
				`EXEC sys.sp_cdc_help_change_data_capture`, `EXEC sys.sp_cdc_get_captured_columns 'orders'`, `EXEC sys.sp_cdc_get_ddl_history 'orders'`,
			} {
				s.fails(call, notEnabled, "sp_cdc_enable_db")
			}
			s.fails(`EXEC sys.sp_cdc_cleanup_change_table 'orders', NULL`, 22910)
			for _, query := range []string{`SELECT ` + maxLSN, instances, countOrders, `SELECT *` + changes("all", "orders", zeroLSN, zeroLSN, "all")} {
				s.Refuses(query, noSuchObject)
			}
			expectMentions(t, s.succeeds(`EXEC sys.sp_cdc_disable_db`), "not enabled")
		}
		expectDisabled()

		s.succeeds(`EXEC sys.sp_cdc_enable_db`)
		expectMentions(t, s.succeeds(`EXEC sys.sp_cdc_enable_db`), "already")
		s.Expect(isEnabled, "1")
		s.Expect(`SELECT `+maxLSN, "NULL")
		s.Expect(`SELECT t.name FROM sys.tables t JOIN sys.schemas s ON s.schema_id = t.schema_id WHERE s.name = 'cdc' AND is_ms_shipped = 1 ORDER BY 1`,
			"captured_columns", "change_tables", "ddl_history", "index_columns", "lsn_time_mapping")
		s.succeeds(scan)

		s.Exec(strings.Replace(s.enableCall("orders", "orders"), "NULL", "'auditors  '", 1))
		s.Expect(tracked, "orders")
		s.Expect(`SELECT count(*) FROM cdc.change_tables WHERE start_lsn <= `+maxLSN, "1")
		s.capture(`INSERT INTO orders VALUES (1, 'rye', 1)`)
		s.succeeds(`EXEC sys.sp_cdc_disable_db`)
		expectDisabled()
		s.Expect(`SELECT name FROM sys.database_principals WHERE name LIKE 'aud%'`, "auditors")

		// Nothing of the first time shows in the second.
		s.track(`INSERT INTO orders VALUES (2, 'oat', 1)`, "orders")
		s.capture(`INSERT INTO orders VALUES (3, 'spelt', 1)`)
		s.Expect(`SELECT id FROM cdc.orders_CT`, "3")
		s.Expect(`SELECT id`+everything("all", "orders", "all"), "3")
		s.Expect(`SELECT count(*) FROM cdc.lsn_time_mapping WHERE tran_id <> 0x00`, "1")

		for _, system := range []string{"master", "msdb"} {
			s.Exec(`USE ` + system)
			s.fails(`EXEC sys.sp_cdc_enable_db`, 22989)
		}
	})
}

func TestEnableTableRefusals(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *shop) {
		long := strings.Repeat("n", 101)
		s.track(ordersTable+`;
			CREATE TABLE keyless (a int NOT NULL, b int, c int NOT NULL);
			CREATE UNIQUE INDEX by_a ON keyless (a); CREATE UNIQUE INDEX by_b ON keyless (b); CREATE INDEX by_c ON keyless (c);
			CREATE TABLE reserved (id int PRIMARY KEY, "__$operation" int);
			CREATE TABLE twice (id int PRIMARY KEY);
			CREATE VIEW seen AS SELECT id FROM orders`, "twice")
		s.Exec(s.enableCall("twice", "again"))
		same := s.unchanged(`SELECT * FROM cdc.change_tables`, tracked, helpJobs, `SELECT name FROM sys.database_principals ORDER BY 1`)
		const role = `, @role_name = 'auditors'`
		for arguments, number := range map[string]int{
			`'{s}', 'orders'`:                                            201,
			`'{s}', 'missing'` + role:                                    22931,
			`'missing', 'orders'` + role:                                 22931,
			`'{s}', 'seen'` + role:                                       22931,
			`'cdc', 'change_tables'` + role:                              22974,
			`NULL, 'orders'` + role:                                      22963,
			`'{s}', ''` + role:                                           22963,
			`'{s}', 'orders', '` + long + `'` + role:                     22927,
			`'{s}', 'orders', 'all'` + role:                              22932,
			`'{s}', 'orders', @role_name = 'sysadmin'`:                   22938,
			`'{s}', 'orders', 'twice'` + role:                            22926,
			`'{s}', 'orders', 'TWICE  '` + role:                          22926,
			`'{s}', 'twice', 'third'` + role:                             22962,
			`'{s}', 'keyless', NULL, 1` + role:                           22939,
			`'{s}', 'orders', @role_name = ''`:                           22907,
			`'{s}', 'keyless', @index_name = 'missing'` + role:           22928,
			`'{s}', 'keyless', @index_name = 'by_c'` + role:              22929,
			`'{s}', 'keyless', @index_name = 'by_b'` + role:              22838,
			`'{s}', 'orders', @captured_column_list = 'id, [qty'` + role: 22965,
			`'{s}', 'orders', @captured_column_list = 'id, no'` + role:   22930,
			`'{s}', 'orders', NULL, 1, 'auditors', NULL, 'item'`:         22943,
			`'{s}', 'reserved'` + role:                                   22975,
			`'{s}', 'orders', @filegroup_name = 'missing'` + role:        22973,
			`'{s}', 'orders', @enable_extended_ddl_handling = 1` + role:  22874,
		} {
			s.fails(`EXEC sys.sp_cdc_enable_table `+strings.ReplaceAll(arguments, "{s}", s.schema), number)
		}
		s.fails(`EXEC sys.sp_cdc_disable_table '`+s.schema+`', 'twice'`, 201)
		s.fails(s.disableCall("twice", "orders"), 22960)
		s.fails(s.disableCall("orders", "twice"), 22985)
		s.fails(s.disableCall("missing", "all"), 22931)
		s.fails(s.disableCall("twice", ""), 22963)
		same()
		if s.pg != nil {
			s.pg.Expect(fullIdentities, "twice")
			s.pg.Expect(publishedTables, "twice")
		}
	})
}

func TestNetChangesTakeAKeyOfUpTo14Columns(t *testing.T) {
	t.Parallel()
	s := embeddedShop(t)
	s.Exec(`SET dialect = 'tsql'`)
	names := strings.Split("abcdefghijklmno", "")
	for _, width := range []int{14, 15} {
		s.track(fmt.Sprintf(`CREATE TABLE t%d (%s int, PRIMARY KEY (%s))`, width, strings.Join(names, " int, "), strings.Join(names[:width], ", ")))
	}
	s.succeeds(s.enableCall("t14", "t14"))
	s.fails(s.enableCall("t15", "t15"), 22865)
	expectMentions(t, s.succeeds(s.enableCall("t15", "t15", `@supports_net_changes = 0`, `@allow_partition_switch = 0`)), "@allow_partition_switch = 0 is ignored")
}

func TestAnInstanceCapturesUpTo1018Columns(t *testing.T) {
	s := onPostgres(t)
	var names []string
	for n := range 1019 {
		names = append(names, fmt.Sprint("c", n))
	}
	s.track(`CREATE TABLE wide (` + strings.Join(names, " int, ") + ` int)`)
	s.fails(s.enableCall("wide", "wide"), 22925)
	s.succeeds(s.enableCall("wide", "wide", `@captured_column_list = '`+strings.Join(names[1:], ",")+`'`))
	s.capture(`INSERT INTO wide (c1018) VALUES (7)`)
	s.Expect(`SELECT c1018, sys.fn_cdc_is_bit_set(1018, __$update_mask)`+everything("all", "wide", "all"), "7|1")
}

func TestEnableTableOptions(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		s.track(ordersTable + `; INSERT INTO orders VALUES (1, 'before', 1);
			CREATE TABLE keyless (a int NOT NULL, b int NOT NULL, "odd, name" int); CREATE UNIQUE INDEX by_ba ON keyless (b, a)`)
		longest, byDefault := strings.Repeat("n", 100), s.schema+"_orders"
		s.succeeds(`EXEC sys.sp_cdc_enable_table '` + s.schema + `', 'ORDERS', @role_name = NULL, @filegroup_name = 'Primary'`)
		s.succeeds(s.enableCall("orders", longest, `@supports_net_changes = 0`, `@captured_column_list = '[qty] , "item"'`))
		s.succeeds(s.enableCall("keyless", "heap  ", `@captured_column_list = 'a,[odd, name]'`))
		s.succeeds(s.enableCall("keyless", "indexed", `@index_name = 'by_ba'`))
		s.Expect(`SELECT capture_instance, supports_net_changes FROM cdc.change_tables ORDER BY create_date`,
			byDefault+"|1", longest+"|0", "heap|0", "indexed|1")

		s.capture(`INSERT INTO orders VALUES (2, 'rye', 5)`, `INSERT INTO keyless VALUES (1, 2, 3), (2, 2, 3)`,
			`UPDATE keyless SET "odd, name" = 4 WHERE a = 1`, `UPDATE keyless SET b = 9 WHERE a = 2`)
		s.Expect(`SELECT id`+everything("all", byDefault, "all"), "2")
		expectRows(t, s.cells(`SELECT *`+everything("all", longest, "all"), 3, 4, 5), `\x03|rye|5`)
		s.Expect(`SELECT __$operation, a, "odd, name"`+everything("all", "heap", "all update old"), "2|1|3", "2|2|3", "3|1|3", "4|1|4")
		s.Expect(`SELECT __$operation, a, b, "odd, name"`+everything("net", "indexed", "all")+` ORDER BY a`, "2|1|2|4", "2|2|9|3")
		s.Expect(`SELECT column_name, index_ordinal FROM cdc.index_columns WHERE object_id = OBJECT_ID('cdc.indexed_CT') ORDER BY 2`, "b|1", "a|2")
		s.Refuses(`SELECT *`+everything("net", "heap", "all"), noSuchObject)
		s.Refuses(`SELECT *`+everything("net", longest, "all"), noSuchObject)
	})
}

func TestTwoInstancesOfATable(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *shop) {
		s.track(ordersTable, "orders")
		s.Exec(stopJob)
		s.write(`INSERT INTO orders VALUES (1, 'rye', 1)`, `ALTER TABLE orders ADD COLUMN note varchar(9)`)
		s.Exec(s.enableCall("orders", "v2"))
		s.capture(`INSERT INTO orders VALUES (2, 'oat', 1, 'new')`, `UPDATE orders SET note = 'late' WHERE id = 1`)
		s.Expect(`SELECT __$operation, id`+everything("all", "orders", "all"), "2|1", "2|2")
		s.Expect(`SELECT __$operation, id, note`+everything("all", "v2", "all update old"), "2|2|new", "3|1|NULL", "4|1|late")
		s.Expect(`SELECT a.id FROM cdc.orders_CT a JOIN cdc.v2_CT b ON a.__$start_lsn = b.__$start_lsn AND a.__$seqval = b.__$seqval`, "2")
		s.Expect(`SELECT capture_instance, end_lsn FROM cdc.change_tables ORDER BY start_lsn`, "orders|NULL", "v2|NULL")
		s.Refuses(`SELECT id`+changes("all", "v2", minLSN("orders"), maxLSN, "all"), badRange)

		s.succeeds(s.disableCall("orders", "orders"))
		s.Refuses(countOrders, noSuchObject)
		s.Refuses(`SELECT id`+everything("all", "orders", "all"), noSuchObject)
		s.capture(`DELETE FROM orders WHERE id = 2`)
		s.Expect(`SELECT __$operation, id, note`+everything("all", "v2", "all"), "2|2|new", "4|1|late", "1|2|new")

		// The name is free again, and its new bearer starts empty.
		s.Exec(s.enableCall("orders", "orders") + `;` + scan)
		s.Expect(countOrders, "0")
		s.succeeds(s.disableCall("orders", "all"))
		for _, table := range []string{"change_tables", "captured_columns", "index_columns", "ddl_history"} {
			s.Expect(`SELECT * FROM cdc.` + table)
		}
		s.Expect(tracked)
	})
}

func TestSchemaOrUserNamedCDCIsInTheWay(t *testing.T) {
	t.Parallel()
	s := embeddedShop(t)
	s.Exec(`CREATE LOGIN etl WITH PASSWORD = 'long and random'; CREATE USER cdc FOR LOGIN etl`)
	s.fails(`EXEC sys.sp_cdc_enable_db`, 22906)
	s.Exec(`DROP USER cdc`)
	s.Expect(isEnabled, "0")
	s.Exec(`EXEC sys.sp_cdc_enable_db`)
	s.Refuses(`CREATE USER CDC FOR LOGIN etl`, 15023)
}

func TestOddNamesStayText(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		s.track(`CREATE TABLE "Order's; lines" ("Id" int PRIMARY KEY, "a]b" int, "größe" int)`)
		s.Exec(s.enableCall("Order's; lines", "lines", `@captured_column_list = 'Id, [a]]b], "größe"'`))
		s.capture(`INSERT INTO "Order's; lines" VALUES (1, 2, 3)`)
		s.Expect(`SELECT "Id", "a]b", "größe"`+everything("net", "LINES", "all"), "1|2|3")
		expectRows(t, s.cells(`EXEC sys.sp_cdc_help_change_data_capture`, 1, 14), "Order's; lines|[Id], [a]]b], [größe]")
	})
}
