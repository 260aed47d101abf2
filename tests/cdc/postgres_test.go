package cdc_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"millrace/tests/rig"
)

const (
	fullIdentities  = `SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relreplident = 'f' ORDER BY 1`
	publishedTables = `SELECT tablename FROM pg_publication_tables ORDER BY 1`
	ourSlot         = ` FROM pg_replication_slots WHERE database = current_database()`
)

func (s *shop) expectNothingLeft() {
	s.t.Helper()
	s.pg.Expect(`SELECT slot_name` + ourSlot + ` UNION ALL SELECT pubname FROM pg_publication`)
	s.pg.Expect(fullIdentities)
}

// resumeLSN is where to go on from, as told by the error for the whole range of orders: the last LSN that it names.
func (s *shop) resumeLSN() string {
	s.t.Helper()
	text := s.Refuses(`SELECT id`+everything("all", "orders", "all"), badRange)
	lsns := regexp.MustCompile(`0x[0-9A-F]{20}`).FindAllString(text, -1)
	if len(lsns) == 0 {
		s.t.Fatalf("no LSN to go on from in: %s", text)
	}
	return lsns[len(lsns)-1]
}

func TestReplicaIdentityIsFullWhileCaptured(t *testing.T) {
	s := onPostgres(t)
	s.track(ordersTable + `;
		CREATE TABLE was_full (id int); ALTER TABLE was_full REPLICA IDENTITY FULL;
		CREATE TABLE was_nothing (id int PRIMARY KEY); ALTER TABLE was_nothing REPLICA IDENTITY NOTHING;
		CREATE TABLE was_indexed (id int NOT NULL UNIQUE); ALTER TABLE was_indexed REPLICA IDENTITY USING INDEX was_indexed_id_key;
		CREATE PUBLICATION theirs FOR TABLE orders`)
	const identities = `SELECT relname, relreplident FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' ORDER BY 1`
	before := s.pg.Query(identities)
	for _, table := range []string{"orders", "was_nothing", "was_indexed"} {
		expectMentions(t, s.succeeds(s.enableCall(table, table)), "REPLICA IDENTITY FULL", table)
	}
	if notices := s.succeeds(s.enableCall("was_full", "was_full")) + s.succeeds(s.enableCall("orders", "v2")); strings.Contains(notices, "REPLICA") {
		t.Errorf("no identity changed, but the notices are: %s", notices)
	}
	s.Exec(s.disableCall("orders", "orders"))
	s.pg.Expect(fullIdentities, "orders", "was_full", "was_indexed", "was_nothing")
	s.Exec(s.disableCall("orders", "v2"))
	s.pg.Expect(fullIdentities, "was_full", "was_indexed", "was_nothing")

	s.Kill()
	s.resume()
	s.Exec(`EXEC sys.sp_cdc_disable_db`)
	s.pg.Expect(identities, before...)
	s.pg.Expect(`SELECT slot_name`+ourSlot+` UNION ALL SELECT pubname FROM pg_publication`, "theirs")
	s.write(`DELETE FROM was_nothing; DELETE FROM was_indexed`)

	// DROP ROLE would name anything that the login still owned.
	s.pg.Super.Exec(s.pg.Expand(`REVOKE ALL ON DATABASE {database} FROM {source_role}; DROP ROLE {source_role}`))
}

func TestInstanceAndMappingShareATable(t *testing.T) {
	s := onPostgres(t)
	const level = `EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';`
	s.track(ordersTable + `; CREATE TABLE heap (v int); INSERT INTO orders VALUES (1, 'rye', 1); INSERT INTO heap VALUES (1)`)
	s.subscribe()
	s.Exec(`EXEC sys.sp_cdc_map_table 'FINANCE', 'public.*';` + level)
	s.pg.Expect(fullIdentities, "heap")
	s.write(`UPDATE orders SET qty = 2`)
	s.Exec(s.enableCall("orders", "orders") + `;` + s.enableCall("heap", "heap"))
	s.capture(`UPDATE orders SET qty = 3`)
	s.Expect(orderRow+` FROM cdc.orders_CT`, `3|\x04|1|rye|2`, `4|\x04|1|rye|3`)

	// The mapping of a keyed table does not need whole rows, but that of a keyless one does.
	s.Exec(s.disableCall("orders", "all") + `;` + s.disableCall("heap", "all"))
	s.pg.Expect(fullIdentities, "heap")
	s.write(`UPDATE orders SET qty = 4; UPDATE heap SET v = 4`)
	s.Exec(level)
	s.Expect(`SELECT qty, v FROM reports.dbo.orders, reports.dbo.heap`, "4|4")

	// Now the instances outlast the mappings.
	s.Exec(s.enableCall("orders", "orders") + `;` + s.enableCall("heap", "heap") + `;
		EXEC sys.sp_cdc_end_replication 'FINANCE'; EXEC sys.sp_cdc_drop_subscription 'FINANCE'`)
	s.pg.Expect(fullIdentities, "heap", "orders")
	s.capture(`DELETE FROM orders; DELETE FROM heap`)
	s.Expect(orderRow+everything("all", "orders", "all"), `1|\x07|1|rye|4`)
	s.Expect(`SELECT __$operation, v`+everything("all", "heap", "all"), "1|4")
	s.Exec(s.disableCall("orders", "all") + `;` + s.disableCall("heap", "all"))
	s.expectNothingLeft()
}

func TestToastedValuesAreWhole(t *testing.T) {
	s := onPostgres(t)
	big, other := strings.Repeat("rye ", 5000), strings.Repeat("oat ", 5000)
	s.track(`CREATE TABLE notes (id int PRIMARY KEY, body text, n int); ALTER TABLE notes ALTER body SET STORAGE EXTERNAL;
		INSERT INTO notes VALUES (1, '`+big+`', 0)`, "notes")
	untouched := s.capture(`UPDATE notes SET n = 1`)
	s.capture(`UPDATE notes SET id = 2`, `UPDATE notes SET body = '`+other+`'`, `UPDATE notes SET body = body || ''`, `DELETE FROM notes`)
	short := func(query string) []string {
		rows := strings.Join(s.Query(`SELECT __$operation, __$update_mask, id, body`+query), "\n")
		return strings.Split(strings.NewReplacer(big, "big", other, "other").Replace(rows), "\n")
	}
	expectRows(t, short(everything("all", "notes", "all")), `4|\x04|1|big`, `1|\x07|1|big`, `2|\x07|2|big`, `4|\x02|2|other`, `1|\x07|2|other`)
	expectRows(t, short(` FROM cdc.notes_CT WHERE __$operation = 3 AND id = 2`), `3|\x02|2|big`)
	expectRows(t, short(changes("net", "notes", untouched, untouched, "all with mask")), `4|\x04|1|big`)
}

func TestPartitionsAreCapturedAsTheirRoot(t *testing.T) {
	s := onPostgres(t)
	s.track(ordersTable+` PARTITION BY RANGE (id);
		CREATE TABLE low PARTITION OF orders FOR VALUES FROM (0) TO (10);
		CREATE TABLE high (qty int, item varchar(20), id int NOT NULL);
		ALTER TABLE orders ATTACH PARTITION high FOR VALUES FROM (10) TO (20)`, "orders")
	s.capture(`INSERT INTO orders VALUES (1, 'rye', 1), (11, 'oat', 1)`, `UPDATE high SET qty = 2`, `UPDATE orders SET id = 12 WHERE id = 1`)
	s.Expect(orderRow+everything("all", "orders", "all update old"),
		`2|\x07|1|rye|1`, `2|\x07|11|oat|1`, `3|\x04|11|oat|1`, `4|\x04|11|oat|2`, `1|\x07|1|rye|1`, `2|\x07|12|rye|1`)

	// A new partition does not inherit its root's replica identity.
	from := next(s.capture(`CREATE TABLE later PARTITION OF orders FOR VALUES FROM (20) TO (30); INSERT INTO orders VALUES (21, 'spelt', 1)`))
	s.capture(`UPDATE orders SET qty = 2 WHERE id = 21`, `DELETE FROM later`)
	s.Expect(orderRow+changes("all", "orders", from, maxLSN, "all update old"), `3|\x04|21|spelt|1`, `4|\x04|21|spelt|2`, `1|\x07|21|spelt|2`)
	s.Exec(`EXEC sys.sp_cdc_disable_db`)
	s.expectNothingLeft()
}

func TestLostSlotIsAGap(t *testing.T) {
	s := onPostgres(t)
	s.track(ordersTable, "orders")
	before := s.capture(`INSERT INTO orders VALUES (1, 'rye', 1)`)
	s.Stop()
	s.pg.Await(`SELECT active`+ourSlot, "f")
	s.write(`INSERT INTO orders VALUES (2, 'missed', 1)`)
	s.pg.Super.Exec(`SELECT pg_drop_replication_slot(slot_name)` + ourSlot)
	s.resume()

	// Asking again does not jump over the gap.
	s.fails(scan, gap, "sp_cdc_start_job")
	s.fails(scan, gap)
	s.Expect(`SELECT DISTINCT error_number FROM sys.dm_cdc_errors`, fmt.Sprint(gap))
	s.Expect(`SELECT id`+everything("all", "orders", "all"), "1")

	s.succeeds(startJob)
	after := s.capture(`INSERT INTO orders VALUES (3, 'oat', 1)`)
	expectBreak := func() {
		t.Helper()
		s.Expect(`SELECT id FROM cdc.orders_CT`, "1", "3")
		s.refusesRange(before, after)
		s.refusesRange(next(before), after)
		s.Expect(`SELECT id`+changes("all", "orders", minLSN("orders"), before, "all"), "1")
		s.Expect(`SELECT id`+changes("all", "orders", s.resumeLSN(), maxLSN, "all"), "3")
	}
	expectBreak()
	s.Kill()
	s.resume()
	s.Exec(scan)
	expectBreak()

	s.capture(`UPDATE orders SET qty = 2 WHERE id = 2`)
	s.Expect(orderRow+changes("all", "orders", next(after), maxLSN, "all update old"), `3|\x04|2|missed|1`, `4|\x04|2|missed|2`)
	s.Exec(`EXEC sys.sp_cdc_disable_db`)
	s.expectNothingLeft()
}

func TestChangesAreReadableWhileTheSourceIsDown(t *testing.T) {
	t.Parallel()
	s := attach(t, rig.StartPostgres(t).NewDatabase(t))
	s.track(ordersTable, "orders")
	s.capture(`INSERT INTO orders VALUES (1, 'rye', 1)`)
	s.Kill()
	s.write(`INSERT INTO orders VALUES (2, 'oat', 1)`)
	s.pg.Server.Crash(t)
	s.resume()
	s.Expect(`SELECT id`+everything("all", "orders", "all"), "1")
	s.Expect(instances, "orders")

	s.pg.Server.Start(t)
	s.write(`INSERT INTO orders VALUES (3, 'spelt', 1)`)
	rig.Await(t, func() error { _, err := s.Try(scan); return err })
	s.Expect(`SELECT id`+everything("all", "orders", "all"), "1", "2", "3")
}

func TestWaitingForOneSourceHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	s := attach(t, rig.StartPostgres(t).NewDatabase(t))
	s.track(ordersTable + `; CREATE TABLE busy (id int)`)
	open := s.pg.Connect()
	open.Exec(`BEGIN; INSERT INTO busy VALUES (1)`)
	enabled := s.Begin(`USE shop;` + s.enableCall("orders", "orders"))
	s.pg.Await(`SELECT count(*)`+ourSlot, "1")

	s.Exec(`CREATE DATABASE other; USE other; CREATE TABLE t (id int); EXEC sys.sp_cdc_enable_db;
		EXEC sys.sp_cdc_enable_table 'dbo', 't', @role_name = NULL;` + stopJob)
	open.Exec(`COMMIT`)
	if err := enabled(); err != nil {
		t.Fatal(err)
	}
}
