SELECT item, count(*) FROM orders GROUP BY ROLLUP (item) -- refused: ROLLUP
WITH gone AS (DELETE FROM nothing RETURNING a) SELECT * FROM gone -- refused: other than SELECT
SELECT sum(id) OVER (ORDER BY id ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW) FROM orders -- refused: EXCLUDE
SELECT sin(1) -- refused: the function sin
SELECT 'aa' ~ '(a)\1' -- refused: \1
SELECT 'ab' ~ 'a(?=b)' -- refused: (?
SELECT '1.1.1.1'::inet -- refused: inet
SELECT 1::money -- refused: money
SELECT * FROM orders TABLESAMPLE SYSTEM (10) -- refused: TABLESAMPLE
SELECT name FROM people ORDER BY name COLLATE "en-x-icu" -- refused: en-x-icu
SELECT current_time -- refused: current_time
SELECT (SELECT max(o.id)) FROM orders o -- refused: an aggregate of an outer query
CREATE TEMP TABLE u (a int) -- refused: a temporary table
CREATE SEQUENCE s -- refused: CREATE SEQUENCE
CREATE TABLE u (a int CHECK (a / 2 = 1)) -- refused: / in a CHECK
CREATE TABLE u (a int REFERENCES people DEFERRABLE) -- refused: DEFERRABLE
CREATE TABLE u (a int) PARTITION BY RANGE (a) -- refused: PARTITION
CREATE TABLE u (a int, b int GENERATED ALWAYS AS (a) STORED) -- refused: a generated column
CREATE INDEX ON people (age) WHERE age > 0 -- refused: WHERE
DROP TABLE orders CASCADE -- refused: CASCADE
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 1' -- refused: CREATE FUNCTION
SELECT regexp_replace('abc', '', '-', 'g') -- refused: can match nothing
