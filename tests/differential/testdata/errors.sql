SELECT 1 / 0 -- fails
SELECT 1.0 / 0 -- fails
SELECT id % (age - 34) FROM people -- fails
SELECT 2147483647 + 1 -- fails
SELECT quantity * 2 FROM orders -- fails
SELECT age + 1::int2 FROM people -- fails
SELECT 9223372036854775807 + 1 -- fails
SELECT -2147483648 / -1 -- fails
SELECT 1e308::float8 * 10 -- fails
SELECT 1000::numeric(3,1) -- fails
SELECT 'x'::int -- fails
SELECT '1.5'::int -- fails
SELECT 'maybe'::bool -- fails
SELECT '2025-02-30'::date -- fails
SELECT 'soon'::timestamp -- fails
SELECT '{'::jsonb -- fails
SELECT '{1'::int[] -- fails
SELECT 'x'::uuid -- fails
SELECT sqrt(-1) -- fails
SELECT ln(0) -- fails
SELECT substring('a' from 1 for -1) -- fails
SELECT 'a' ~ '(' -- fails
SELECT now() AT TIME ZONE 'Nowhere/Land' -- fails
SELECT id FROM people WHERE name = 1 -- fails
SELECT id FROM people WHERE id = 'one' -- fails
SELECT id FROM people WHERE age -- fails
SELECT name + 1 FROM people -- fails
SELECT sum(name) FROM people -- fails
SELECT round(score, 2) FROM people -- fails
SELECT born::int FROM people -- fails
SELECT CASE WHEN true THEN 1 ELSE name END FROM people -- fails
SELECT 1 UNION SELECT name FROM people -- fails
SELECT nowhere FROM people -- fails
SELECT * FROM nowhere -- fails
SELECT q.id FROM people -- fails
SELECT id FROM people, orders -- fails
SELECT * FROM people, people -- fails
SELECT name, count(*) FROM people -- fails
SELECT name FROM people GROUP BY city -- fails
SELECT id FROM people WHERE count(*) > 1 -- fails
SELECT sum(count(*)) FROM people -- fails
SELECT id FROM people WHERE rank() OVER () = 1 -- fails
SELECT id FROM people ORDER BY 2 -- fails
SELECT DISTINCT city FROM people ORDER BY id -- fails
SELECT DISTINCT ON (city) id FROM people ORDER BY id -- fails
SELECT (SELECT id FROM people) -- fails
SELECT id FROM people LIMIT -1 -- fails
SELECT raw FROM extras ORDER BY raw -- fails
SELEC 1 -- fails
SELECT 'open -- fails
SELECT lcm(2147483647, 2) -- fails
