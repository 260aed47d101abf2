-- A query on each line. One that PostgreSQL refuses ends with "-- fails".

-- Filters
SELECT * FROM sys.jobs ORDER BY name
SELECT name FROM sys.jobs WHERE state = 'MIRRORING' AND NOT (lag < 1 OR problem IS NOT NULL)
SELECT name FROM sys.jobs WHERE state IN ('FAILED', 'INACTIVE') ORDER BY 1
SELECT name FROM sys.jobs WHERE state NOT IN ('FAILED', NULL)
SELECT name FROM sys.jobs WHERE problem NOT IN ('ended') ORDER BY 1
SELECT name FROM sys.jobs WHERE bytes IN (5, 9007199254740992) ORDER BY 1
SELECT name FROM sys.jobs WHERE bytes = '9007199254740992'
SELECT name FROM sys.jobs WHERE bytes > 4.5 AND bytes < 5.4 ORDER BY 1
SELECT name FROM sys.jobs WHERE lag BETWEEN 0.25 AND 3 ORDER BY 1
SELECT name FROM sys.jobs WHERE lag NOT BETWEEN 1 AND 3 ORDER BY 1
SELECT name FROM sys.jobs WHERE lag IS NULL OR busy <> 0 ORDER BY 1
SELECT name FROM sys.jobs WHERE busy > -1 AND busy != 1000 ORDER BY 1
SELECT name FROM sys.jobs WHERE name LIKE '%a_e%' ORDER BY 1
SELECT name FROM sys.jobs WHERE problem LIKE '100\%%c:\\%' OR problem NOT LIKE '%'
SELECT name FROM sys.jobs WHERE problem LIKE '%!%%\%' ESCAPE '!'
SELECT name FROM sys.jobs WHERE state ILIKE 'mirr%' AND name NOT ILIKE 'H_'
SELECT name FROM sys.jobs WHERE (lag > 1) = 't' ORDER BY 1
SELECT name FROM sys.jobs WHERE (lag > 1) IS NOT TRUE ORDER BY 1
SELECT 'a' = 'A', 'a' LIKE 'A', 'a' ILIKE 'A', 'a' = 'a ', 'B' < 'a', 'a' IN ('A'), NULL = NULL, NOT NULL
SELECT name FROM sys.jobs WHERE name = 1 -- fails
SELECT name FROM sys.jobs WHERE bytes = 'many' -- fails
SELECT name FROM sys.jobs WHERE bytes LIKE '5' -- fails
SELECT name FROM sys.jobs WHERE name IN (SELECT bytes FROM sys.jobs) -- fails
SELECT name FROM sys.jobs WHERE at > 'soon' -- fails
SELECT port FROM sys.jobs -- fails
SELECT 1 XOR 2 -- fails
SELECT 7 DIV 2 -- fails

-- Names
SELECT "name" AS "Job Name", State AS Status, precision, j.lag rank, bytes AS order FROM sys."jobs" AS j WHERE "j".name = 'hr'
SELECT NAME, J.* FROM SYS.JOBS J WHERE name = 'hr'
SELECT 1, 'x', upper('x'), (1 + 1), CASE WHEN true THEN 1 END, 1::text, CAST(1 AS bigint), coalesce(1, 2), EXISTS (SELECT 1)

-- Order and paging
SELECT name, lag FROM sys.jobs ORDER BY lag
SELECT name, lag FROM sys.jobs ORDER BY lag DESC
SELECT name FROM sys.jobs ORDER BY problem, name DESC
SELECT name FROM sys.jobs ORDER BY at DESC LIMIT 2
SELECT name FROM sys.jobs ORDER BY bytes * lag LIMIT 3
SELECT name, lag AS l FROM sys.jobs ORDER BY l DESC NULLS LAST LIMIT 2
SELECT name, lag FROM sys.jobs ORDER BY 2 NULLS FIRST
SELECT name FROM sys.jobs ORDER BY problem DESC NULLS LAST, lag DESC NULLS LAST
SELECT name FROM sys.jobs ORDER BY problem NULLS LAST, at DESC NULLS FIRST
SELECT DISTINCT problem FROM sys.jobs ORDER BY problem NULLS FIRST
SELECT name FROM sys.jobs ORDER BY name OFFSET 3
SELECT name FROM sys.jobs ORDER BY name OFFSET 1 LIMIT 2
SELECT name FROM sys.jobs ORDER BY name LIMIT ALL OFFSET 2
SELECT name FROM sys.jobs ORDER BY name OFFSET 1 ROW FETCH FIRST ROW ONLY
SELECT name FROM sys.jobs LIMIT 0
SELECT name FROM sys.jobs LIMIT 1, 2 -- fails

-- Aggregates
SELECT count(*), count(lag), count(DISTINCT state), min(name), max(at), max(lag), min(bytes) FROM sys.jobs
SELECT sum(bytes), sum(lag), sum(busy), sum(DISTINCT bytes), sum(bytes * 0.5) FROM sys.jobs
SELECT avg(bytes), avg(lag), avg(busy), avg(DISTINCT precision) FROM sys.jobs
SELECT count(*), sum(bytes), max(name), avg(lag) FROM sys.jobs WHERE false
SELECT sum(bytes + precision) / 1024, sum(busy) / 3, 100 * sum(CASE WHEN busy = 1 THEN 1 ELSE 0 END) / count(*) FROM sys.jobs
SELECT state, count(*) AS n, sum(bytes) FROM sys.jobs GROUP BY state ORDER BY n DESC, state
SELECT state, count(*) FROM sys.jobs GROUP BY 1 HAVING count(*) > 1
SELECT state FROM sys.jobs GROUP BY state HAVING sum(bytes) > 5 AND max(lag) IS NOT NULL ORDER BY sum(bytes) DESC
SELECT state, avg(lag) FROM sys.jobs GROUP BY state HAVING avg(lag) > 1 ORDER BY avg(lag) DESC
SELECT state, max(lag) FROM sys.jobs GROUP BY state ORDER BY max(lag) DESC NULLS LAST
SELECT state, max(lag) FROM sys.jobs GROUP BY state ORDER BY 2
SELECT busy, sum(DISTINCT bytes) FROM sys.jobs GROUP BY busy ORDER BY busy
SELECT lower(state), count(*) FROM sys.jobs GROUP BY lower(state) ORDER BY lower(state)
SELECT at::date AS day, count(*) FROM sys.jobs GROUP BY day ORDER BY day
SELECT lag > 1 AS slow, count(*) FROM sys.jobs GROUP BY 1 ORDER BY 1
SELECT coalesce(sum(bytes), 0), round(avg(bytes), 2), max(lag)::int, count(*)::text FROM sys.jobs WHERE busy = 1
SELECT max(name || 'a'), max(name || 'A'), count(CASE WHEN 'a' = 'A' THEN 1 END), count(CASE WHEN 'a' = 'a' THEN 1 END) FROM sys.jobs
SELECT name || 'X' AS n, count(*) FROM sys.jobs GROUP BY name || 'X' ORDER BY 1
SELECT DISTINCT state FROM sys.jobs ORDER BY state DESC
SELECT name, count(*) FROM sys.jobs -- fails
SELECT name FROM sys.jobs GROUP BY state -- fails
SELECT sum(name) FROM sys.jobs -- fails

-- Joins and subqueries
SELECT a.name, b.name FROM sys.jobs a JOIN sys.jobs b ON a.state = b.state AND a.name < b.name
SELECT a.name, b.name FROM sys.jobs a LEFT JOIN sys.jobs b ON b.bytes = a.precision AND b.busy = 1 ORDER BY 2, 1
SELECT a.name, count(b.name) FROM sys.jobs a LEFT JOIN sys.jobs b ON a.problem = b.problem GROUP BY a.name ORDER BY 1
SELECT a.name FROM sys.jobs a RIGHT JOIN sys.jobs b ON a.lag = b.lag WHERE a.name IS NULL
SELECT state, count(*) FROM sys.jobs a JOIN sys.jobs b USING (state) GROUP BY state ORDER BY 1
SELECT name FROM sys.jobs WHERE lag = (SELECT max(lag) FROM sys.jobs)
SELECT name FROM sys.jobs WHERE bytes IN (SELECT precision FROM sys.jobs) ORDER BY 1
SELECT name FROM sys.jobs WHERE name NOT IN (SELECT problem FROM sys.jobs)
SELECT name FROM sys.jobs a WHERE NOT EXISTS (SELECT 1 FROM sys.jobs b WHERE b.lag > a.lag) ORDER BY 1
SELECT name, (SELECT count(*) FROM sys.jobs b WHERE b.state = a.state) AS alike FROM sys.jobs a ORDER BY 1
SELECT name FROM (SELECT name, lag FROM sys.jobs ORDER BY lag DESC LIMIT 2) worst ORDER BY name
WITH busy AS (SELECT * FROM sys.jobs WHERE busy = 1) SELECT max(bytes) FROM busy
SELECT problem FROM sys.jobs UNION SELECT name FROM sys.jobs WHERE busy = 1 ORDER BY 1
SELECT count(*) AS n FROM sys.jobs UNION ALL SELECT 1 ORDER BY n
SELECT bytes FROM sys.jobs EXCEPT SELECT 5 ORDER BY 1
SELECT (SELECT name FROM sys.jobs) -- fails

-- Arithmetic
SELECT 5 / 2, -5 / 2, 5 % 3, -5 % 3, 2 + 3 * 4, 1 - 2, - (1 + 1), 200 * 200, 1 + '2', 1 + NULL
SELECT 5 / 2.0, 1 / 3.0, 20000 / 3.0, 0.00001 / 7, 1.50 * 2.0, 1.5 + 1, 5.5 % 2, 0 / 1.0
SELECT bytes + 1, bytes / 1024, bytes / 1024.0, busy - 1, lag * 2, lag / 4 FROM sys.jobs ORDER BY name
SELECT round(bytes / 1024.0, 1), round(lag), round(lag::numeric, 1), abs(-lag), abs(-bytes) FROM sys.jobs ORDER BY name
SELECT round(2.5), round(-2.5), round(1234.5, -2), round(5), round(5, 1), abs(-1.50)
SELECT 1 / 0 -- fails
SELECT bytes % (busy - busy) FROM sys.jobs -- fails
SELECT 2147483647 + 1 -- fails
SELECT bytes * bytes FROM sys.jobs -- fails
SELECT name + 1 FROM sys.jobs -- fails

-- Casts
SELECT bytes::text, lag::int, lag::text, CAST(lag AS numeric(4, 1)), at::date, at::text, busy::int::boolean FROM sys.jobs ORDER BY name
SELECT '12'::int + 1, ' 12 '::bigint, 2.5::int, (-2.5)::int, -1::int, '1.50'::numeric, '1e3'::float8, 'abcdef'::varchar(3)
SELECT 'yes'::bool, true::int, false::text, '\x01ab'::bytea, 'ab'::bytea, NULL::int, 1::double precision / 4
SELECT '2025-01-31T10:00:00'::timestamp without time zone, date '2025-01-31', 1.005::numeric(5, 2), 12::pg_catalog.int4
SELECT '1.5'::int -- fails
SELECT ''::int -- fails
SELECT 40000::smallint -- fails
SELECT 1000::numeric(3, 0) -- fails
SELECT name::int FROM sys.jobs -- fails
SELECT '2025-02-30'::date -- fails
SELECT CAST(1) -- fails

-- Text, choices and times
SELECT name || ': ' || bytes + 1, name || problem, concat(name, problem, 1), length(name), left(name, 3) FROM sys.jobs ORDER BY 1
SELECT length('crème'), upper('abc'), trim('  a '), E'a\tb', 'c:\', 'it''s', $$a'b$$
SELECT coalesce(problem, 'none'), coalesce(lag, 0), coalesce(bytes, 0.5), nullif(bytes, 5), nullif(state, 'FAILED') FROM sys.jobs ORDER BY name
SELECT CASE WHEN lag > 10 THEN 'slow' WHEN lag > 1 THEN 'fair' END, CASE state WHEN 'FAILED' THEN 1.5 ELSE bytes END AS n FROM sys.jobs ORDER BY name
SELECT CASE WHEN busy = 0 THEN 0 ELSE bytes / busy END FROM sys.jobs ORDER BY name
SELECT coalesce(lag, 'none') FROM sys.jobs -- fails
SELECT name FROM sys.jobs WHERE at >= '2025-01-31 23:59' AND at < timestamp '2025-02-01 00:00:01.6' ORDER BY at
SELECT name FROM sys.jobs WHERE at::date = '2025-01-31' OR at > date '2025-02-01' ORDER BY at
SELECT at + interval '1 day 30 minutes', at - '2 hours'::interval FROM sys.jobs ORDER BY name
SELECT count(*) FROM sys.jobs WHERE at < now() - interval '5 minutes' AND at < current_timestamp AND at < current_date
