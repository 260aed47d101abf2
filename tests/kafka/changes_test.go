package kafka_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"millrace/tests/rig"
)

const (
	ordersTable = `CREATE TABLE orders (id int PRIMARY KEY, item text); INSERT INTO orders VALUES (1, 'rye')`
	mapAll      = `EXEC sp_cdc_map_table 'FEED', 'public.*';`
	flag        = `EXEC sp_cdc_flag_for_refresh 'FEED', 'public.*';`
)

func TestEachKindOfChange(t *testing.T) {
	t.Parallel()
	f, source := newShop(t, ordersTable+`; CREATE TABLE visits (page text); CREATE TABLE "late bills" (id int PRIMARY KEY)`)
	f.Exec(mapAll + start)
	f.expect(orders, "r {id:1} {id:1,item:rye}")
	f.Expect(`SELECT target_table FROM sys.cdc_table_mappings`, "FEED.public.late_bills", orders, "FEED.public.visits")
	f.Expect(`SELECT kind FROM sys.cdc_datastores WHERE name = 'bus'`, "kafka")

	// Nothing is folded away.
	source.Exec(`BEGIN; INSERT INTO orders VALUES (2, 'oat'); UPDATE orders SET item = NULL WHERE id = 2; UPDATE orders SET id = 3 WHERE id = 2;
		DELETE FROM orders WHERE id = 3; TRUNCATE orders; INSERT INTO orders VALUES (4, 'malt'); COMMIT`)
	f.expect(orders, "c {id:2} {id:2,item:oat}", "u {id:2} {id:2,item:null}", "d {id:2}", "tombstone {id:2}", "c {id:3} {id:3,item:null}",
		"d {id:3}", "tombstone {id:3}", "t", "c {id:4} {id:4,item:malt}")
	f.Expect(`SELECT rows_copied, inserts, updates, deletes FROM sys.cdc_table_mappings WHERE source_table = 'public.orders'`, "1|2|2|1")

	source.Exec(`INSERT INTO visits VALUES ('a'); UPDATE visits SET page = 'b'; DELETE FROM visits`)
	f.expect("FEED.public.visits", "c {page:a}", "u {page:b}", "d")

	source.Exec(`ALTER TABLE orders ADD note text, ADD n int, ALTER note SET STORAGE EXTERNAL`, `INSERT INTO orders VALUES (5, 'hop', repeat('x', 3000), 0)`)
	f.Exec(wait)
	f.seen[orders]++
	source.Exec(`UPDATE orders SET n = 1 WHERE id = 5`)
	f.expect(orders, "u {id:5} {id:5,item:hop,note:__debezium_unavailable_value,n:1}")
}

func TestALaterRefreshBeginsWithATruncation(t *testing.T) {
	t.Parallel()
	f, _ := newShop(t, ordersTable+`; CREATE TABLE empty (id int PRIMARY KEY)`)
	f.Exec(mapAll + start)
	f.expect(orders, "r {id:1} {id:1,item:rye}")
	f.expect("FEED.public.empty")
	f.Restart()
	f.Exec(flag)
	f.expect(orders, "t", "r {id:1} {id:1,item:rye}")
	f.expect("FEED.public.empty", "t")

	f.Exec(end + `EXEC sp_cdc_drop_subscription 'FEED'; EXEC sp_cdc_add_subscription 'FEED', 'shop', 'bus';` + mapAll + `EXEC sp_cdc_refresh 'FEED'`)
	f.expectNow(orders, "t", "r {id:1} {id:1,item:rye}")
}

func TestPartitions(t *testing.T) {
	t.Parallel()
	source := rig.SharedPostgres(t).NewDatabase(t)
	source.Exec(`CREATE TABLE orders (id int PRIMARY KEY); CREATE TABLE visits (n int); INSERT INTO orders SELECT generate_series(1, 60); INSERT INTO visits TABLE orders`)
	f := newFeed(t, source.SourceURL(), startFake(t).Addr(), "partitions=3&compression=zstd")
	f.Exec(mapAll + start + wait)
	f.configure(orders, "cleanup.policy", "compact")
	f.Exec(flag + wait)

	ops, java := map[int32]string{}, kgo.StickyKeyPartitioner(nil).ForTopic(orders)
	for _, r := range f.topics.Read(orders) {
		var value struct {
			Schema  struct{ Name string }
			Payload bare
		}
		must(t, json.Unmarshal(r.Value, &value))
		if ops[r.Partition] += value.Payload.Op; value.Schema.Name != orders+".Envelope" {
			t.Fatalf("a record's schema is %q", value.Schema.Name)
		}
		if key := string(r.Key); value.Payload.Op == "t" && key != `{"schema":null,"payload":null}` || value.Payload.Op != "t" && java.Partition(r, 3) != int(r.Partition) {
			t.Errorf("partition %d has the key %s", r.Partition, key)
		}
	}
	for partition := range int32(3) {
		if all := ops[partition]; len(all) < 3 || all[len(all)/2] != 't' {
			t.Errorf("partition %d has %s, and not one truncation between two copies", partition, all)
		}
	}
	if slices.ContainsFunc(f.topics.Read("FEED.public.visits"), func(r *kgo.Record) bool { return r.Partition != 0 && isRead(r) }) {
		t.Error("the rows of a table without a key are in several partitions, and so in no order")
	}
}

func isRead(r *kgo.Record) bool {
	var value struct{ Payload bare }
	return json.Unmarshal(r.Value, &value) == nil && value.Payload.Op == "r"
}

func TestFiltersAndDerivedColumns(t *testing.T) {
	t.Parallel()
	f, source := newShop(t, `CREATE TABLE orders (id int PRIMARY KEY, code text NOT NULL, item text, secret text NOT NULL DEFAULT 's', twice int GENERATED ALWAYS AS (2 * id) STORED);
		INSERT INTO orders VALUES (1, 'a', 'rye'), (2, 'b', 'test')`)
	f.Exec(`EXEC sp_cdc_map_table 'FEED', 'orders', 'eu.shop.orders-v1', @key_columns = 'code', @exclude_columns = 'secret', @row_filter = 'item <> ''test''';
		EXEC sp_cdc_add_derived_column 'FEED', 'orders', 'loud', 'UPPER(item)'; EXEC sp_cdc_map_column 'FEED', 'orders', 'id', 'id + 100';` + start)
	const topic = "eu.shop.orders-v1"
	f.expect(topic, "r {code:a} {code:a,item:rye,id:101,loud:RYE}")
	source.Exec(`UPDATE orders SET item = 'oat' WHERE id = 2`, `UPDATE orders SET item = 'test' WHERE id = 1`, `UPDATE orders SET code = 'c' WHERE id = 2`)
	f.expect(topic, "c {code:b} {code:b,item:oat,id:102,loud:OAT}", "d {code:a}", "tombstone {code:a}",
		"d {code:b}", "tombstone {code:b}", "c {code:c} {code:c,item:oat,id:102,loud:OAT}")

	f.Exec(`EXEC sp_cdc_add_derived_column 'FEED', 'orders', 'size', 'CHAR_LENGTH(item)'; EXEC sp_cdc_drop_derived_column 'FEED', 'orders', 'loud';
		EXEC sp_cdc_map_column 'FEED', 'orders', 'id', NULL; EXEC sp_cdc_change_mapping 'FEED', 'orders', @exclude_columns = ''`)
	source.Exec(`UPDATE orders SET item = 'malt' WHERE id = 2`)
	f.expect(topic, "u {code:c} {code:c,item:malt,secret:s,size:4}")
}

func TestSchemaChangesAreFollowed(t *testing.T) {
	t.Parallel()
	f, source := newShop(t, ordersTable)
	f.Exec(`EXEC sp_cdc_map_table 'FEED', 'public.*', 'shop-*';` + start)
	const topic = "shop-orders"
	f.expect(topic, "r {id:1} {id:1,item:rye}")
	for i, step := range []struct{ ddl, table, row string }{
		{`ALTER TABLE orders ADD size int DEFAULT 1`, "orders", "item:null,size:1"},
		{`ALTER TABLE orders RENAME item TO grain`, "orders", "grain:null,size:1"},
		{`ALTER TABLE orders DROP grain`, "orders", "size:1"},
		{`ALTER TABLE orders RENAME TO sales`, "sales", "size:1"},
	} {
		source.Exec(step.ddl, fmt.Sprintf(`INSERT INTO %s (id) VALUES (%d)`, step.table, i+2))
		f.expect(topic, fmt.Sprintf("c {id:%d} {id:%[1]d,%s}", i+2, step.row))
	}
	source.Exec(`DELETE FROM sales WHERE id > 1`, `CREATE TABLE bills (id int PRIMARY KEY); INSERT INTO bills VALUES (7)`)
	f.expect("shop-bills", "r {id:7} {id:7}")
	f.seen[topic] += 8
	source.Exec(`ALTER TABLE sales ALTER size TYPE text USING 'L'`)
	f.expect(topic, "t", "r {id:1} {id:1,size:L}")
}

// The definition in the middle is in the source's catalog no longer when its row is read.
func TestWholeRowsKeepTheirKeyBetweenSchemaChanges(t *testing.T) {
	t.Parallel()
	f, source := newShop(t, ordersTable+`; ALTER TABLE orders REPLICA IDENTITY FULL`)
	f.Exec(mapAll + start)
	f.expect(orders, "r {id:1} {id:1,item:rye}")
	source.Exec(`BEGIN; ALTER TABLE orders ADD a int; UPDATE orders SET a = 1; DELETE FROM orders; ALTER TABLE orders ADD b int; INSERT INTO orders VALUES (2); COMMIT`)
	f.expect(orders, "u {id:1} {id:1,item:rye,a:1,b:null}", "d {id:1}", "tombstone {id:1}", "c {id:2} {id:2,item:null,a:null,b:null}")
}

func TestOtherSources(t *testing.T) {
	t.Parallel()
	source := rig.SharedMySQL(t, rig.MariaDB).NewDatabase(t)
	source.Exec(`CREATE TABLE orders (id int PRIMARY KEY, item varchar(9), due date); INSERT INTO orders VALUES (1, 'rye', '1970-01-03');
		CREATE TABLE parts (id int PRIMARY KEY, of_order int, FOREIGN KEY (of_order) REFERENCES orders (id) ON DELETE CASCADE)`)
	f := newFeed(t, source.SourceURL(), startFake(t).Addr(), "schemas=false")
	f.Exec(`EXEC sp_cdc_map_table 'FEED', 'orders', 'orders'`)
	f.Refuses(`EXEC sp_cdc_map_table 'FEED', 'parts'`, notSupported, "a topic does not tell which rows", "@method = 'refresh'")
	f.Exec(start)
	f.expect("orders", "r {id:1} {id:1,item:rye,due:2}")
	source.Exec(`SET sql_mode = ''; UPDATE orders SET item = 'oat'; INSERT INTO orders VALUES (2, 'hop', '2020-00-00')`)
	f.Refuses(wait, rowRejected, "due", "@on_invalid")
	f.Exec(`EXEC sp_cdc_change_mapping 'FEED', 'orders', @on_invalid = 'null';` + start)
	f.expect("orders", "u {id:1} {id:1,item:oat,due:2}", "c {id:2} {id:2,item:hop,due:null}")
	f.Await(`SELECT COUNT(*) FROM sys.cdc_events WHERE message LIKE '1 value%became NULL'`, "1")

	f.Exec(`CREATE DATABASE own; USE own; CREATE TABLE notes (id int PRIMARY KEY, body varchar(9)); INSERT INTO notes VALUES (1, 'a');
		EXEC sp_cdc_add_subscription 'OWN', 'own', 'bus'; EXEC sp_cdc_map_table 'OWN', 'notes'; EXEC sp_cdc_start_mirror 'OWN'; EXEC sp_cdc_wait 'OWN';
		UPDATE notes SET body = 'b'; EXEC sp_cdc_wait 'OWN'`)
	f.expect("OWN.dbo.notes", "r {id:1} {id:1,body:a}", "u {id:1} {id:1,body:b}")

	// A topic has no rows to do a cascade to. One that came and went has the table copied again, and one that stays is refused.
	source.Exec(`CREATE TABLE labels (id int PRIMARY KEY, of_order int); INSERT INTO labels VALUES (1, 1), (2, 2)`)
	f.Exec(`EXEC sp_cdc_map_table 'FEED', 'labels', 'labels'`)
	f.expect("labels", "r {id:1} {id:1,of_order:1}", "r {id:2} {id:2,of_order:2}")
	f.Exec(`EXEC sp_cdc_end_replication 'FEED'`)
	const addCascade = `ALTER TABLE labels ADD CONSTRAINT late FOREIGN KEY (of_order) REFERENCES orders (id) ON DELETE CASCADE;`
	source.Exec(addCascade + `DELETE FROM orders WHERE id = 1; ALTER TABLE labels DROP FOREIGN KEY late`)
	f.Exec(start)
	f.expect("labels", "t", "r {id:2} {id:2,of_order:2}")
	source.Exec(addCascade + `DELETE FROM orders`)
	f.Refuses(wait, notSupported, "a topic does not tell which rows")
}

func TestWhatATopicCannotDo(t *testing.T) {
	t.Parallel()
	f, _ := newShop(t, ordersTable+`; CREATE TABLE visits (page text)`)
	f.Refuses(`EXEC sp_cdc_add_subscription 'BACK', 'bus', 'shop'`, notSupported, "only be a target")
	f.Refuses(`USE bus; EXEC sp_cdc_enable_db`, notSupported, "only be a target")
	f.Refuses(`EXEC sp_cdc_map_table 'FEED', 'orders', @mapping_type = 'soft_delete'`, notSupported, "standard")
	for _, topic := range []string{"two words", "millrace_bookmarks", "__consumer_offsets", "..", "é"} {
		f.Refuses(`EXEC sp_cdc_map_table 'FEED', 'orders', `+rig.Literal(topic), invalidArgument, "cannot be the topic")
	}
	f.Refuses(`EXEC sp_cdc_map_table 'FEED', 'public.*', 'all'`, invalidArgument, "cannot all go to all")
	f.Exec(`EXEC sp_cdc_map_table 'FEED', 'orders'`)
	f.Refuses(`EXEC sp_cdc_map_table 'FEED', 'visits', '`+orders+`'`, alreadyExists, "already the target")
	f.topics.Create(1, "latest")
	f.configure("latest", "cleanup.policy", "compact")
	f.Refuses(`EXEC sp_cdc_map_table 'FEED', 'visits', 'latest'`, targetNotReady, "compacted", "@key_columns")
	f.Refuses(`EXEC sp_cdc_set_conflict_rule 'FEED', 'orders', 'source_wins'`, notSupported, "no conflict rule")
	f.Refuses(`EXEC sp_cdc_reassign_table 'FEED', 'orders', @mapping_type = 'adaptive_apply'`, notSupported, "standard")
	f.Exec(start + wait)
	f.Refuses(`EXEC sp_cdc_cutover 'FEED'`, notSupported, "no rows")
	f.Expect(`EXEC sp_cdc_verify 'FEED', @repair = 1`, "public.orders|NULL|NULL|NULL|NULL|NULL")
	f.Expect(`SELECT COUNT(*) FROM sys.tables`, "0")
	f.Expect(state, "MIRRORING")
}
