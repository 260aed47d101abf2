package cdc_test

import (
	"fmt"
	"strings"
	"testing"
)

const orderRow = `SELECT __$operation, __$update_mask, id, item, qty`

func TestChangeTableAndAllChanges(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		s.track(ordersTable, "orders")
		first := s.capture(`INSERT INTO orders VALUES (1, 'rye', 10), (2, '', NULL)`)
		s.write(`BEGIN; INSERT INTO orders VALUES (9, 'undone', 0); ROLLBACK`, `UPDATE orders SET qty = qty`)
		second := s.capture(`BEGIN; UPDATE orders SET qty = 11 WHERE id = 1; UPDATE orders SET item = NULL, qty = 0 WHERE id = 2;
			SAVEPOINT s; DELETE FROM orders; ROLLBACK TO SAVEPOINT s; DELETE FROM orders WHERE id = 1; COMMIT`)
		rows := []string{`2|\x07|1|rye|10`, `2|\x07|2||NULL`, `3|\x04|1|rye|10`, `4|\x04|1|rye|11`, `3|\x06|2||NULL`, `4|\x06|2|NULL|0`, `1|\x07|1|rye|11`}

		s.Expect(orderRow+` FROM cdc.orders_CT`, rows...)
		s.Expect(orderRow+` FROM cdc.orders_CT ORDER BY __$start_lsn, __$seqval, __$operation`, rows...)
		s.Expect(orderRow+everything("all", "orders", "all update old"), rows...)
		s.Expect(orderRow+everything("all", "orders", "  ALL Update Old "), rows...)
		s.Expect(orderRow+everything("all", "orders", "all"), rows[0], rows[1], rows[3], rows[5], rows[6])
		s.Expect(`SELECT __$command_id FROM cdc.orders_CT WHERE __$end_lsn IS NULL`, "1", "2", "1", "1", "2", "2", "3")
		s.Expect(`SELECT count(DISTINCT __$start_lsn), count(DISTINCT __$seqval) FROM cdc.orders_CT`, "2|5")

		// A range has both its ends.
		s.Expect(orderRow+changes("all", "orders", first, first, "all"), rows[:2]...)
		s.Expect(orderRow+changes("all", "orders", first, previous(second), "all"), rows[:2]...)
		s.Expect(orderRow+changes("all", "orders", next(first), second, "all update old"), rows[2:]...)

		// The change table's index must give what a plain filter would.
		for filter, want := range map[string][]string{
			"= " + first: rows[:2], "> " + first: rows[2:], ">= " + first: rows, "< " + second: rows[:2], "<= " + second: rows,
			"<> " + first: rows[2:], "< " + first: nil, "> " + second: nil, "> 0x00": rows, "< 0xFF": rows, "IS NULL": nil, "= NULL": nil,
			"IN (" + second + ", " + first + ")": rows, "BETWEEN " + second + " AND " + first: nil, "> " + first + "00": rows[2:],
		} {
			query := orderRow + ` FROM cdc.orders_CT WHERE __$start_lsn ` + filter + ` ORDER BY __$start_lsn, __$seqval, __$operation`
			if got := s.Query(query); fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("got rows %q, want %q\nin: %s", got, want, query)
			}
		}
		expectRows(t, []string{s.lsn(`min(__$start_lsn) FROM cdc.orders_CT`), s.lsn(`max(__$start_lsn) FROM cdc.orders_CT`)}, first, second)
		s.Expect(orderRow+` FROM cdc.orders_CT ORDER BY __$start_lsn DESC, __$seqval DESC, __$operation DESC LIMIT 2`, rows[6], rows[5])
		s.Expect(`SELECT count(*) FROM cdc.orders_CT c JOIN cdc.lsn_time_mapping m ON m.start_lsn = c.__$start_lsn`, "7")
	})
}

func TestTransactionOverTwoTablesSharesItsLSN(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *shop) {
		s.track(ordersTable+`; CREATE TABLE items (id int PRIMARY KEY)`, "orders", "items")
		lsn := s.capture(`BEGIN; INSERT INTO orders (id) VALUES (1); INSERT INTO items VALUES (2); INSERT INTO orders (id) VALUES (3); COMMIT`)
		s.Expect(`SELECT id, __$command_id FROM (
				SELECT id, __$start_lsn, __$seqval, __$command_id FROM cdc.orders_CT UNION ALL
				SELECT id, __$start_lsn, __$seqval, __$command_id FROM cdc.items_CT) c
			WHERE __$start_lsn = `+lsn+` ORDER BY __$seqval`, "1|1", "2|2", "3|3")
	})
}

func TestNetChanges(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *shop) {
		s.track(ordersTable, "orders")
		from := next(s.capture(`INSERT INTO orders VALUES (4, 'old', 0), (5, 'old', 0), (6, 'old', 0), (7, 'old', 0), (8, 'old', 0), (9, 'old', 0)`))
		earlier := s.capture(`BEGIN; INSERT INTO orders VALUES (1, 'new', 0), (2, 'new', 0), (3, 'new', 0);
			UPDATE orders SET qty = 1 WHERE id IN (4, 5, 7, 9); DELETE FROM orders WHERE id IN (6, 8); COMMIT`)
		s.capture(`BEGIN; UPDATE orders SET item = 'later' WHERE id IN (2, 5); DELETE FROM orders WHERE id IN (3, 7);
			INSERT INTO orders VALUES (6, 'back', 0); UPDATE orders SET qty = 0 WHERE id = 9; COMMIT`)

		net := func(option string) string { return changes("net", "orders", from, maxLSN, option) }
		s.Expect(orderRow+net("all")+` ORDER BY id`, "2|NULL|1|new|0", "2|NULL|2|later|0",
			"4|NULL|4|old|1", "4|NULL|5|later|1", "4|NULL|6|back|0", "1|NULL|7|old|1", "1|NULL|8|old|0", "4|NULL|9|old|0")
		s.Expect(orderRow+net(" All With Mask ")+` ORDER BY id`, "2|NULL|1|new|0", "2|NULL|2|later|0",
			`4|\x04|4|old|1`, `4|\x06|5|later|1`, `4|\x07|6|back|0`, "1|NULL|7|old|1", "1|NULL|8|old|0", `4|\x04|9|old|0`)
		s.Expect(orderRow+net("all with merge")+` ORDER BY id`, "5|NULL|1|new|0", "5|NULL|2|later|0",
			"5|NULL|4|old|1", "5|NULL|5|later|1", "5|NULL|6|back|0", "1|NULL|7|old|1", "1|NULL|8|old|0", "5|NULL|9|old|0")
		s.Expect(`SELECT id`+net("all")+` WHERE __$start_lsn = `+earlier+` ORDER BY id`, "1", "4", "8")
	})
}

func TestKeyUpdateIsADeleteAndAnInsert(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *shop) {
		s.track(ordersTable, "orders")
		s.capture(`INSERT INTO orders VALUES (1, 'rye', 10)`)
		moved := s.capture(`UPDATE orders SET id = 2, qty = 11`)
		for _, option := range []string{"all", "all update old"} {
			s.Expect(orderRow+changes("all", "orders", moved, moved, option), `1|\x07|1|rye|10`, `2|\x07|2|rye|11`)
		}
		s.Expect(`SELECT count(*), count(DISTINCT __$seqval) FROM cdc.orders_CT WHERE __$start_lsn = `+moved, "2|1")
		s.Expect(orderRow+changes("net", "orders", moved, moved, "all")+` ORDER BY id`, "1|NULL|1|rye|10", "2|NULL|2|rye|11")
		s.Expect(orderRow+everything("net", "orders", "all"), "2|NULL|2|rye|11")
	})
}

func TestBadRangesAndOptions(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *shop) {
		s.track(ordersTable, "orders")
		s.Exec(stopJob)
		s.insertOrders(1, 2)
		s.Exec(scan)
		low, high := s.lsn(minLSN("orders")), s.lsn(maxLSN)
		for _, bounds := range [][2]string{
			{"NULL", high}, {low, "NULL"}, {previous(low), high}, {low, next(high)}, {high, previous(high)}, {next(high), high},
			{zeroLSN, high}, {minLSN("missing"), high}, {"0x00", high}, {low, "0xFFFFFFFFFFFFFFFFFFFF"},
		} {
			s.refusesRange(bounds[0], bounds[1], "0x"+strings.ToUpper(low[2:]), "0x"+strings.ToUpper(high[2:]))
		}
		for kind, options := range map[string][]string{"all": {"", "some", "all with mask", "all with merge"}, "net": {"", "some", "all update old"}} {
			for _, option := range options {
				s.Refuses(`SELECT id`+changes(kind, "orders", low, high, option), badRange)
			}
			s.Refuses(fmt.Sprintf(`SELECT id FROM cdc.fn_cdc_get_%s_changes_orders(%s, %s, NULL)`, kind, low, high), badRange)
			s.Refuses(fmt.Sprintf(`SELECT id FROM cdc.fn_cdc_get_%s_changes_orders(%s, %s)`, kind, low, high), badRange)
			s.Refuses(`SELECT id`+changes(kind, "missing", low, high, "all"), noSuchObject)
		}
	})
}

func TestMasksOfTenColumns(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *shop) {
		s.track(`CREATE TABLE wide (c1 int, c2 int PRIMARY KEY, c3 int, c4 int, c5 int, c6 int, c7 int, c8 int, c9 int, c10 int)`, "wide")
		s.Exec(s.enableCall("wide", "narrow", `@captured_column_list = 'c2, c9'`))
		s.capture(`INSERT INTO wide (c2) VALUES (1)`, `UPDATE wide SET c1 = 1`, `UPDATE wide SET c8 = 1, c1 = 1`, `UPDATE wide SET c9 = 1`,
			`UPDATE wide SET c10 = 1, c1 = NULL`, `DELETE FROM wide`)
		s.Expect(`SELECT __$update_mask, sys.fn_cdc_is_bit_set(1, __$update_mask), sys.fn_cdc_is_bit_set(8, __$update_mask),
				sys.fn_cdc_is_bit_set(sys.fn_cdc_get_column_ordinal('wide', 'c9'), __$update_mask),
				sys.fn_cdc_has_column_changed('wide', 'C10', __$update_mask)`+everything("all", "wide", "all"),
			`\x03ff|1|1|1|1`, `\x0001|1|0|0|0`, `\x0080|0|1|0|0`, `\x0100|0|0|1|0`, `\x0201|1|0|0|1`, `\x03ff|1|1|1|1`)
		s.Expect(`SELECT __$operation, __$update_mask`+everything("all", "narrow", "all"), `2|\x03`, `4|\x02`, `1|\x03`)
		s.Expect(`SELECT sys.fn_cdc_get_column_ordinal('narrow', 'c9'), sys.fn_cdc_get_column_ordinal('narrow', 'c1'),
			sys.fn_cdc_get_column_ordinal('missing', 'c9'), sys.fn_cdc_has_column_changed('narrow', 'c1', 0xFF)`, "2|NULL|NULL|NULL")
		s.Expect(`SELECT sys.fn_cdc_is_bit_set(0, 0xFF), sys.fn_cdc_is_bit_set(-1, 0xFF), sys.fn_cdc_is_bit_set(9, 0xFF)`, "0|0|0")
	})
}

func TestLSNAndTimeFunctions(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		s.track(ordersTable, "orders")
		s.Exec(stopJob)
		var lsns, times []string
		for id := range 3 {
			s.insertOrders(id, id)
			lsns = append(lsns, s.capture())
			times = append(times, s.value(`sys.fn_cdc_map_lsn_to_time(`+lsns[id]+`)`))
			s.Expect(`SELECT tran_end_time FROM cdc.lsn_time_mapping WHERE tran_begin_time <= tran_end_time AND start_lsn = `+lsns[id], times[id])
		}
		s.Expect(`SELECT count(*) FROM cdc.lsn_time_mapping WHERE tran_id <> 0x00`, "3")
		s.Expect(`SELECT max(start_lsn) FROM cdc.lsn_time_mapping`, s.value(maxLSN))
		s.Expect(`SELECT start_lsn FROM cdc.change_tables`, s.value(minLSN("ORDERS")))

		// Filler rows may lie between the commits, so the mapping itself says what each operator should find.
		for operator, reference := range map[string]string{
			"largest less than":              `max(start_lsn) FROM cdc.lsn_time_mapping WHERE tran_end_time <`,
			"largest less than or equal":     `max(start_lsn) FROM cdc.lsn_time_mapping WHERE tran_end_time <=`,
			"smallest greater than":          `min(start_lsn) FROM cdc.lsn_time_mapping WHERE tran_end_time >`,
			"smallest greater than or equal": `min(start_lsn) FROM cdc.lsn_time_mapping WHERE tran_end_time >=`,
		} {
			for _, time := range append([]string{"1990-01-01", "2999-01-01 00:00:00"}, times...) {
				s.Expect(fmt.Sprintf(`SELECT sys.fn_cdc_map_time_to_lsn('%s', '%s')`, operator, time), s.value(reference+` '`+time+`'`))
			}
		}
		for _, c := range [][2]string{
			{`sys.fn_cdc_map_time_to_lsn('largest less than or equal', sys.fn_cdc_map_lsn_to_time(` + lsns[1] + `))`, lsns[1]},
			{`sys.fn_cdc_map_time_to_lsn('nearest', '2000-01-01')`, "NULL"},
			{`sys.fn_cdc_map_time_to_lsn('largest less than', NULL)`, "NULL"},
			{`sys.fn_cdc_map_lsn_to_time(` + next(maxLSN) + `)`, "NULL"},
			{`sys.fn_cdc_map_lsn_to_time(NULL)`, "NULL"},
			{minLSN("missing"), zeroLSN},
			{next("0x0000FFFFFFFFFFFFFFFF"), "0x00010000000000000000"},
			{previous("0x00010000000000000000"), "0x0000ffffffffffffffff"},
			{next("0xFFFFFFFFFFFFFFFFFFFF"), zeroLSN},
			{previous(zeroLSN), "0xffffffffffffffffffff"},
			{next("0x01"), "0x01000000000000000001"},
			{next("NULL"), "NULL"},
			{previous("NULL"), "NULL"},
		} {
			if got := s.lsn(c[0]); got != c[1] {
				t.Errorf("%s is %s, want %s", c[0], got, c[1])
			}
		}

		// The server's own zone is far from UTC, and GETDATE has to agree with the mapping all the same.
		s.Exec(`SET dialect = 'tsql'`)
		s.Expect(`SELECT id`+changes("all", "orders",
			`sys.fn_cdc_map_time_to_lsn('smallest greater than or equal', DATEADD(hour, -1, GETDATE()))`,
			`sys.fn_cdc_map_time_to_lsn('largest less than or equal', GETDATE())`, "all"), "0", "1", "2")
	})
}

func TestCleanupChangeTable(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		const cleanup = `EXEC sys.sp_cdc_cleanup_change_table `
		s.track(ordersTable, "orders")
		s.Exec(s.enableCall("orders", "other") + `;` + stopJob)
		var lsns []string
		for id := range 4 {
			s.insertOrders(id, id)
			lsns = append(lsns, s.capture())
		}
		same := s.unchanged(`SELECT * FROM cdc.other_CT`, `SELECT `+minLSN("other"), `SELECT id`+everything("all", "other", "all"))
		s.fails(cleanup+`'orders'`, 201)
		s.fails(cleanup+`'orders', `+lsns[2]+`, 0`, 22850)
		s.fails(cleanup+`'orders', 0xFFFFFFFFFFFFFFFFFFFF, -1`, 22850)
		s.fails(cleanup+`'orders', `+s.lsn(next(maxLSN)), 22964)
		s.fails(cleanup+`'missing', `+lsns[2], 22920)
		s.succeeds(cleanup + `'orders', NULL`)
		s.Expect(countOrders, "4")

		s.Exec(`DECLARE @failed bit = 1, @mark binary(10) = ` + lsns[2])
		s.succeeds(cleanup + `@capture_instance = 'orders', @low_water_mark = @mark, @threshold = 1, @fCleanupFailed = @failed OUTPUT`)
		s.Expect(`SELECT @failed`, "0")
		expectCleaned := func() {
			t.Helper()
			expectRows(t, []string{s.lsn(minLSN("orders"))}, lsns[2])
			s.Expect(`SELECT id FROM cdc.orders_CT`, "2", "3")
			s.Expect(`SELECT id FROM cdc.orders_CT WHERE __$start_lsn <= `+lsns[2], "2")
			s.Expect(`SELECT id`+everything("all", "orders", "all"), "2", "3")
			s.refusesRange(lsns[1], maxLSN)
			same()
		}
		expectCleaned()
		s.fails(cleanup+`'orders', `+lsns[1], 22957)
		s.succeeds(cleanup + `'orders', ` + lsns[2])
		s.Kill()
		s.resume()
		expectCleaned()
	})
}

func TestCleanupKeepsWhatASubscriptionNeeds(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *shop) {
		s.track(ordersTable, "orders")
		s.subscribe()
		const catchUp = `EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';`
		s.Exec(`EXEC sys.sp_cdc_map_table 'FINANCE', 'orders';` + catchUp + `EXEC sys.sp_cdc_end_replication 'FINANCE'`)
		s.insertOrders(1, 5)
		s.Exec(`EXEC sys.sp_cdc_cleanup_change_table 'orders', ` + s.capture())
		s.Expect(`SELECT id FROM cdc.orders_CT`, "5")
		s.Exec(`EXEC sys.sp_cdc_disable_db;` + catchUp)
		s.Expect(`SELECT count(*) FROM reports.dbo.orders`, "5")
		s.Expect(`SELECT rows_copied, inserts FROM sys.cdc_table_mappings`, "0|5")
	})
}

func TestNetChangesCompareKeysAsTheirIndexDoes(t *testing.T) {
	const net = `SELECT __$operation, k`
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		s := embeddedShop(t)
		s.track(`SET dialect = 'tsql'; CREATE TABLE codes (k varchar(9) PRIMARY KEY); INSERT codes VALUES ('abc')`, "codes")
		s.capture(`UPDATE codes SET k = 'ABC'`)
		s.Expect(net+everything("net", "codes", "all"), "4|ABC")
	})
	t.Run("postgres", func(t *testing.T) {
		s := onPostgres(t)
		s.track(`CREATE EXTENSION citext; CREATE TABLE codes (k citext PRIMARY KEY); INSERT INTO codes VALUES ('abc');
			CREATE TABLE sums (k numeric PRIMARY KEY); INSERT INTO sums VALUES (1.0), (10)`, "codes", "sums")
		s.capture(`UPDATE codes SET k = 'ABC'`, `DELETE FROM sums; INSERT INTO sums VALUES (1.00)`)
		s.Expect(net+everything("net", "codes", "all"), "4|ABC")
		s.Expect(`SELECT __$operation`+everything("net", "sums", "all")+` ORDER BY 1`, "1", "4")
	})
}
