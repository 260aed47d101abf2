CREATE TABLE t (id int PRIMARY KEY, at timestamptz, note text DEFAULT 'none', n numeric(5,2))
INSERT INTO t (id, at) SELECT g, timestamptz '2025-03-29 23:00+00' + g * interval '1 hour' FROM generate_series(1, 6) g RETURNING *
SET TIME ZONE 'Europe/Oslo'
SHOW TimeZone
SELECT at, at::date, at::timestamp, at + interval '1 day', at + interval '24 hours', date_trunc('day', at), extract(hour from at), to_char(at, 'HH24 TZ') FROM t
INSERT INTO t VALUES (7, '2025-07-01 12:00')
SELECT id FROM t WHERE at = timestamp '2025-07-01 12:00' OR at < '2025-03-30 01:30'
RESET TimeZone
SET TimeZone = 'UTC'
SELECT at FROM t WHERE id = 7
-- Settings
SELECT set_config('my.flag', 'on', false), current_setting('my.flag'), current_setting('my.other', true)
SELECT current_setting('my.other') -- fails
SET extra_float_digits = 0
SELECT 0.1::float8 + 0.2
SET extra_float_digits TO DEFAULT
SHOW standard_conforming_strings
SHOW transaction isolation level
SET statement_timeout = '50ms'
SELECT pg_sleep(30) -- fails
RESET statement_timeout
-- Transactions
BEGIN
SET LOCAL application_name = 'inside'
SET my.flag = 'undone'
UPDATE t SET note = 'changed' WHERE id < 3
SAVEPOINT s
DELETE FROM t
SELECT 1 / 0 -- fails
SELECT 1 -- fails
ROLLBACK TO s
SELECT id, note, current_setting('application_name') FROM t
ROLLBACK
SELECT id, note, current_setting('my.flag') FROM t
BEGIN READ ONLY
DELETE FROM t -- fails
COMMIT
-- Cursors
DECLARE c CURSOR FOR SELECT 1 -- fails
BEGIN
DECLARE c CURSOR FOR SELECT id FROM t ORDER BY id
DECLARE held NO SCROLL CURSOR WITH HOLD FOR SELECT id FROM t ORDER BY id DESC
FETCH 2 FROM c
DELETE FROM t WHERE id = 4
MOVE FORWARD 1 IN c
FETCH NEXT FROM c
SELECT name, is_holdable FROM pg_cursors WHERE name <> ''
FETCH ALL c
FETCH c
CLOSE c
COMMIT
FETCH 4 held
FETCH c -- fails
CLOSE ALL
-- Writes
INSERT INTO t (id, n) VALUES (1, 1), (8, 2.345) ON CONFLICT DO NOTHING RETURNING id, n
INSERT INTO t (id, n) VALUES (1, 5), (9, 6) ON CONFLICT (id) DO UPDATE SET n = coalesce(t.n, 0) + excluded.n, note = DEFAULT RETURNING id, n
INSERT INTO t (id) VALUES (1), (1) ON CONFLICT (id) DO UPDATE SET n = 0 -- fails
UPDATE t SET n = v.n, (note, at) = ('pair', NULL) FROM (VALUES (2, 1.5), (3, 2.5)) v(id, n) WHERE v.id = t.id RETURNING t.id, v.n
UPDATE t SET id = id + 100 WHERE id > 6
UPDATE t SET n = (SELECT sum(n) FROM t) WHERE n IS NOT NULL
INSERT INTO t SELECT id + 1000 FROM t
DELETE FROM t USING t u WHERE t.id = u.id + 1000 AND u.n IS NULL
INSERT INTO t (id, n) VALUES (50, 1), (51, 1000) -- fails
WITH few AS (SELECT id FROM t ORDER BY id LIMIT 1) DELETE FROM t WHERE id IN (TABLE few) RETURNING *
SELECT * FROM t
CREATE TABLE kinds (a int[], b interval, c numeric, d jsonb, e numeric(4,1) CHECK (e > 1.04), f text[])
INSERT INTO kinds VALUES ('{1,NULL}', '1 day 2 hours', 1.25, '{"n": 0.1000000000000000055511151231257827, "z": 1.50}', 1.05, ARRAY['a b'])
INSERT INTO kinds (e) VALUES (1.049) -- fails
SELECT *, a[1], b * 2 FROM kinds
CREATE TABLE copied AS SELECT id, n * 2 AS twice, at FROM t
SELECT * FROM copied
-- Schemas
CREATE SCHEMA other
CREATE TABLE other.t (id text)
SET search_path = other, dbo
SELECT count(*), current_schema(), current_schemas(false) FROM t
CREATE VIEW seen AS SELECT count(*) FROM t, copied
SET search_path = dbo
SELECT * FROM other.seen
SELECT * FROM seen -- fails
