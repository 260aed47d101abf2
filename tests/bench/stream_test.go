package bench_test

import (
	"fmt"
	"testing"

	"github.com/dustin/go-humanize"
)

// backlog is a workload that is written while no follower runs.
type backlog struct {
	name, title  string
	schema, fill string
	// reset comes before each round.
	reset        []string
	transactions int
	body         string
}

func count(n int) string { return humanize.Comma(int64(n)) }

// pick is SQL for a random number from 1 to n.
func pick(n int) string { return fmt.Sprintf("1 + floor(random() * %d)::int", n) }

// tpcb has pgbench's tables and transaction, at its scale 10.
func tpcb(transactions int) backlog {
	accounts := scaled(1_000_000)
	return backlog{
		name: "tpcb", title: count(transactions) + " TPC-B transactions", transactions: transactions,
		schema: `CREATE TABLE branches (bid int PRIMARY KEY, bbalance int, filler char(88));
			CREATE TABLE tellers (tid int PRIMARY KEY, bid int, tbalance int, filler char(84));
			CREATE TABLE accounts (aid int PRIMARY KEY, bid int, abalance int, filler char(84));
			CREATE TABLE history (tid int, bid int, aid int, delta int, mtime timestamp, filler char(22))`,
		fill: fmt.Sprintf(`INSERT INTO branches SELECT n, 0 FROM generate_series(1, 10) n;
			INSERT INTO tellers SELECT n, 1 + n %% 10, 0 FROM generate_series(1, 100) n;
			INSERT INTO accounts SELECT n, 1 + n %% 10, 0, '' FROM generate_series(1, %d) n;
			SET enable_seqscan = off`, accounts),
		reset: []string{`TRUNCATE history`},
		body: fmt.Sprintf(`DECLARE a int = %s; t int = %s; b int = %s; d int = %s - 5000; BEGIN
			UPDATE accounts SET abalance = abalance + d WHERE aid = a;
			UPDATE tellers SET tbalance = tbalance + d WHERE tid = t;
			UPDATE branches SET bbalance = bbalance + d WHERE bid = b;
			INSERT INTO history VALUES (t, b, a, d, now()); END`, pick(accounts), pick(100), pick(10), pick(10_000)),
	}
}

const (
	salesTable = `CREATE TABLE sales (id bigint PRIMARY KEY, customer int, item text, note text, quantity int, price numeric(10,2), paid boolean, placed timestamptz)`
	salesRows  = `INSERT INTO sales SELECT n, n % 9973, 'item ' || n % 1000, md5(n::text), n % 7, n % 100000 / 100.0, n % 2 = 0,
		timestamptz '2026-01-01' + n * interval '1 s' FROM generate_series`
)

func scatteredUpdates() backlog {
	rows, transactions := scaled(1_000_000), scaled(30_000)
	return backlog{
		name: "updates", title: count(transactions*10) + " scattered updates", transactions: transactions,
		schema: salesTable, fill: fmt.Sprintf(`%s(1, %d) n`, salesRows, rows),
		body: fmt.Sprintf(`FOR j IN 1..10 LOOP DECLARE k int = %s; BEGIN
			UPDATE sales SET quantity = quantity + 1, placed = now() WHERE id = k; END; END LOOP`, pick(rows)),
	}
}

func inserts() backlog {
	transactions := scaled(1000)
	return backlog{
		name: "inserts", title: count(transactions*1000) + " inserts", transactions: transactions,
		schema: salesTable, reset: []string{`TRUNCATE sales`}, body: salesRows + `(i * 1000, i * 1000 + 999) n`,
	}
}

// constrained has transactions of six changes. A customer joins with two orders, and an order is changed and another deleted.
// One customer changes address, and now and then the newcomer takes the address that this frees.
func constrained() backlog {
	customers, transactions := scaled(200_000), scaled(50_000)
	return backlog{
		name: "constraints", title: count(transactions*6) + " changes under a foreign key and unique indexes", transactions: transactions,
		schema: `CREATE TABLE customers (id int PRIMARY KEY, email text NOT NULL UNIQUE, name text, joined timestamptz);
			CREATE TABLE orders (id int PRIMARY KEY, customer int NOT NULL REFERENCES customers, reference text NOT NULL UNIQUE, status text, total numeric(10,2))`,
		fill: fmt.Sprintf(`INSERT INTO customers SELECT n, md5(n::text) || '@example.com', 'name ' || n, now() FROM generate_series(1, %d) n;
			INSERT INTO orders SELECT n, (n + 1) / 2, md5(n::text), 'new', n %% 1000 FROM generate_series(1, 2 * %[1]d) n`, customers),
		body: fmt.Sprintf(`DECLARE c int = (SELECT max(id) + 1 FROM customers); mover int = %s; changed int = %s; freed text; BEGIN
			SELECT email INTO freed FROM customers WHERE id = mover;
			UPDATE customers SET email = md5(random()::text) || '@example.org' WHERE id = mover;
			INSERT INTO customers VALUES (c, CASE WHEN i %% 100 = 0 THEN freed ELSE md5(c::text) || '@example.com' END, 'name ' || c, now());
			INSERT INTO orders SELECT n, c, md5(n::text), 'new', n %% 1000 FROM generate_series(2 * c - 1, 2 * c) n;
			UPDATE orders SET status = 'paid', total = total + 1 WHERE id = 2 * changed;
			DELETE FROM orders WHERE id = 2 * (c - %d) - 1; END`, pick(customers), pick(customers), customers),
	}
}

// BenchmarkStream times catching up from PostgreSQL to PostgreSQL, from starting the follower until its target shows the last row.
func BenchmarkStream(b *testing.B) {
	for _, w := range []backlog{tpcb(scaled(100_000)), scatteredUpdates(), inserts(), constrained()} {
		b.Run(w.name, func(b *testing.B) {
			s := newStage(b, w.schema, w.fill)
			s.addPeers()
			s.addMillrace()
			compare(b, w.title, func() {
				s.settle(w.reset...)
				s.write(w.transactions, w.body)
			}, s.sides(s.catchUp)...)
		})
	}
}
