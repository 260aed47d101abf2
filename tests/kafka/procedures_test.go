package kafka_test

import (
	"strings"
	"testing"
)

func TestProceduresOnATopic(t *testing.T) {
	t.Parallel()
	f, source := newShop(t, ordersTable+`; CREATE TABLE past (id int, item text); CREATE TABLE rates (n int); INSERT INTO rates VALUES (7)`)
	const past, rates = "FEED.public.past", "FEED.public.rates"
	f.Exec(`EXEC sp_cdc_map_table 'FEED', 'orders', @history_table = 'past'; EXEC sp_cdc_map_table 'FEED', 'rates', @method = 'refresh';
		EXEC sp_cdc_set_refresh_order 'FEED', 1, 'rates orders';` + start)
	f.expect(orders, "r {id:1} {id:1,item:rye}")
	f.Expect(`SELECT source_table FROM sys.cdc_events WHERE message LIKE 'copied%' ORDER BY event_id`, "public.rates", "public.orders", "public.past")
	source.Exec(`INSERT INTO past TABLE orders; INSERT INTO rates VALUES (8)`)
	f.expect(past, "c {id:1,item:rye}")
	f.expect(rates, "r {n:7}")

	// A topic cannot be altered beforehand, and need not be.
	f.Exec(`EXEC sp_cdc_park_table 'FEED', 'orders'`)
	source.Exec(`ALTER TABLE orders ADD n int`, `INSERT INTO orders VALUES (2, 'unsent', 0)`)
	f.Exec(`EXEC sp_cdc_mark_capture_point 'FEED', 'orders'; EXEC sp_cdc_reassign_table 'FEED', 'orders'`)
	source.Exec(`INSERT INTO orders VALUES (3, 'oat', 1)`)
	f.expect(orders, "c {id:3} {id:3,item:oat,n:1}")

	source.Exec(`ALTER TABLE orders DROP CONSTRAINT orders_pkey, ADD PRIMARY KEY (item)`, `UPDATE orders SET n = 2 WHERE id = 3`)
	f.Refuses(wait, definitionChanged, "primary key", "sp_cdc_readd_table", "under the new key")
	f.Exec(`EXEC sp_cdc_readd_table 'FEED', 'orders'`)
	f.expect(orders, "u {item:oat} {id:3,item:oat,n:2}")

	if said := f.Exec(`EXEC sp_cdc_change_mapping 'FEED', 'orders', @key_columns = 'item'`).Notices; !strings.Contains(strings.Join(said, " "), "under the old key") {
		t.Errorf("a change of key said %q", said)
	}

	f.Exec(`EXEC sp_cdc_check_datastore 'bus'; EXEC sp_cdc_change_datastore 'bus', 'kafka://` + f.broker + `?schemas=false&compression=lz4'`)
	source.Exec(`DELETE FROM orders WHERE id = 1`)
	f.expect(orders, "d {item:rye}", "tombstone {item:rye}")

	f.Exec(`EXEC sp_cdc_change_datastore 'bus', 'kafka://` + startFake(t).Addr() + `'`)
	f.Refuses(wait, gap, "sp_cdc_flag_for_refresh")
	f.Exec(`EXEC sp_cdc_drop_subscription 'FEED'; EXEC sp_cdc_drop_datastore 'bus'`)
	f.Expect(`SELECT name FROM sys.cdc_datastores`, "shop")
}
