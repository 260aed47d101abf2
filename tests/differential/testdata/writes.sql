-- One statement a line. Each succeeds or fails as in PostgreSQL, with the same rows.
CREATE TABLE customers (id serial PRIMARY KEY, name text NOT NULL UNIQUE, vip boolean DEFAULT 'f', joined timestamptz DEFAULT now(), note text DEFAULT 'none')
CREATE TABLE IF NOT EXISTS dbo.orders (id bigint GENERATED ALWAYS AS IDENTITY, customer int NOT NULL REFERENCES customers ON DELETE CASCADE, total numeric(8, 2) DEFAULT -1.5 CONSTRAINT sane CHECK (total BETWEEN -2 AND 1000), parent bigint REFERENCES orders, CONSTRAINT orders_pkey PRIMARY KEY (id))
INSERT INTO customers (name) VALUES ('Ann'), ('ann') RETURNING id, name, vip, note
INSERT INTO customers VALUES (0, 'Zed', 't')
INSERT INTO customers (name, vip, note) VALUES ('it''s \', true, DEFAULT)
SELECT id, name, vip, note, joined <= now() AS past FROM customers WHERE name <> 'ann' ORDER BY id
SELECT name FROM customers WHERE name = 'Ann' AND NOT vip
INSERT INTO orders (customer, total) VALUES (1, 10.005), (2, DEFAULT), (2, '7')
INSERT INTO orders (customer, total) VALUES (1, 1001) -- fails
INSERT INTO orders (customer, parent) VALUES (1, 99) -- fails
UPDATE orders AS o SET total = o.total * 2 WHERE customer IN (SELECT id FROM customers WHERE name = 'Ann')
SELECT * FROM orders ORDER BY id
DELETE FROM customers c WHERE c.id = 2
SELECT id FROM orders
CREATE TABLE kinds (a smallint, b int, c real, d double precision, e varchar(5), f bytea DEFAULT '\x01ff', g date DEFAULT current_date, h timestamp(3) without time zone, i uuid DEFAULT gen_random_uuid(), j jsonb, "Select" character varying)
INSERT INTO kinds DEFAULT VALUES
INSERT INTO kinds VALUES (2.5, 7 / 2, 0.5, 1e3, 12, '\x00', '2025-01-31', '2025-01-31 23:59:00.25', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"a": 1}', 'x')
SELECT a, b, c, d, e, f, h, j::text, "Select" FROM kinds ORDER BY a
SELECT count(*) FROM kinds WHERE g = current_date AND length(i::text) = 36
UPDATE kinds SET a = b, b = a, f = '\xabcd', e = NULL WHERE a = 3
UPDATE kinds SET a = a + 1, b = a, f = DEFAULT WHERE h = '2025-01-31 23:59:00.25'
SELECT a, b, e, f FROM kinds ORDER BY a DESC
SELECT count(*) FROM kinds WHERE h = '2025-01-31 23:59:00.2501' OR g = timestamp '2025-01-31 00:00:01' OR a = 100000 OR b = 3.4
INSERT INTO kinds (a) VALUES (true) -- fails
INSERT INTO kinds (e) VALUES ('too long') -- fails
UPDATE kinds SET b = 1 / 0 -- fails
CREATE UNIQUE INDEX kinds_a ON kinds USING btree (a DESC)
CREATE INDEX IF NOT EXISTS by_text ON kinds ("Select")
CREATE UNIQUE INDEX ON customers (note) -- fails
CREATE UNIQUE INDEX ON kinds ("Select")
INSERT INTO kinds ("Select") VALUES ('x') -- fails
SELECT a FROM kinds WHERE "Select" = 'x'
UPDATE kinds SET a = 40000, b = 1 -- fails
SELECT a FROM kinds ORDER BY a
SELECT a AS x FROM kinds ORDER BY x DESC LIMIT 1
SELECT a FROM kinds WHERE a > -100000 AND a NOT IN (1, 2)
DROP INDEX kinds_a
DROP INDEX IF EXISTS public.kinds_a
ALTER TABLE kinds ADD COLUMN k int NOT NULL DEFAULT 4, DROP COLUMN j, ADD l text
ALTER TABLE kinds ADD m int CHECK (m > 0)
ALTER TABLE kinds ADD n int REFERENCES customers
ALTER TABLE kinds RENAME k TO kept
ALTER TABLE kinds ALTER COLUMN kept TYPE bigint
INSERT INTO kinds (a, kept) VALUES (9, NULL) -- fails
INSERT INTO kinds (a, m) VALUES (9, 0) -- fails
INSERT INTO kinds (a, n) VALUES (9, 77) -- fails
ALTER TABLE kinds ALTER kept DROP NOT NULL, ALTER l SET DEFAULT 'el'
INSERT INTO kinds (a) VALUES (10)
INSERT INTO kinds (a, kept) VALUES (11, NULL), (12, 5000000000)
ALTER TABLE kinds ALTER kept SET NOT NULL -- fails
ALTER TABLE kinds ALTER kept TYPE int -- fails
ALTER TABLE kinds ALTER kept DROP DEFAULT
ALTER TABLE kinds RENAME TO sorts
SELECT a, kept, l FROM sorts ORDER BY a
ALTER TABLE orders DROP CONSTRAINT sane
ALTER TABLE orders ADD CONSTRAINT once UNIQUE (customer)
INSERT INTO orders (customer, total) VALUES (1, 5000) -- fails
ALTER TABLE orders DROP CONSTRAINT once
CREATE TABLE totals AS SELECT customer, total / 2 > 1 AS large FROM orders
INSERT INTO totals SELECT id, vip FROM customers WHERE id = 0
SELECT * FROM totals ORDER BY 1
TRUNCATE totals
SELECT count(*) FROM totals
DROP TABLE IF EXISTS totals, nothing
ALTER TABLE sorts ADD needed int NOT NULL -- fails
CREATE TABLE shifts (starts time, name text)
INSERT INTO shifts VALUES ('09:00', 'crème'), ('17:30:00', NULL)
SELECT substring(name, 0, 4), substring(name, 3, 9) FROM shifts WHERE starts BETWEEN '08:00' AND '09:00:00' OR starts IN ('23:00')
SELECT sum(CASE WHEN name = 'crème' THEN 1 ELSE 10 END) AS a, sum(CASE WHEN name = 'Crème' THEN 1 ELSE 10 END) AS b FROM shifts
CREATE INDEX ON sorts (h)
SELECT count(*) FROM sorts WHERE h > '2025-01-31 23:59:00.2499'
CREATE TABLE keyed (id int PRIMARY KEY, v int)
INSERT INTO keyed VALUES (1, 2)
ALTER TABLE keyed DROP COLUMN id
SELECT * FROM keyed
CREATE TABLE paired (a serial, b int, v int, PRIMARY KEY (a, b))
INSERT INTO paired (b, v) VALUES (1, 2), (1, 3)
ALTER TABLE paired DROP COLUMN a
INSERT INTO paired VALUES (1, 4)
SELECT * FROM paired ORDER BY v
CREATE TABLE couples (a int, b int, day date, UNIQUE (a, b))
ALTER TABLE couples DROP COLUMN b
INSERT INTO couples VALUES (1, '2020-03-04'), (1, NULL)
ALTER TABLE couples ALTER day TYPE text
SELECT * FROM couples ORDER BY day
CREATE VIEW dated AS SELECT a FROM couples WHERE day IS NOT NULL
TRUNCATE dated -- fails
DROP TABLE dated -- fails
SELECT count(*) FROM couples
