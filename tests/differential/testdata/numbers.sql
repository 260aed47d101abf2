SELECT * FROM people
SELECT * FROM orders
SELECT * FROM extras
SELECT 7 / 2, -7 / 2, 7 % 3, -7 % 3, 7 / 2.0, 1 / 3.0, 2 ^ 10, 2.5 ^ 2, 10::float8 / 4, 1e3, .5, 5.
SELECT 2147483647, 2147483648, -2147483648, 9223372036854775807, 9223372036854775808, -9223372036854775808
SELECT 1::int2 + 1::int2, 1::int2 + 1, 1 + 1::int8, 1 + 1.0, 1 + 1::float4, 1::float4 + 1::float4, 1.0 + 1::float8
SELECT 5 & 3, 5 | 3, 5 # 3, ~5, 1 << 4, 256 >> 2, @ -5, |/ 16, - - 3, + 3
SELECT round(2.5), round(-2.5), round(2.5::float8), round(3.5::float8), round(1234.5678, 2), round(1234.5678, -2), round(5), round(5, 2)
SELECT trunc(2.7), trunc(-2.7), trunc(2.789, 1), ceil(-0.5), floor(-0.5), ceiling(1.2::float8), sign(-3), sign(0.0), abs(-2.50), abs(-3::int2)
SELECT mod(7, 3), mod(7.5, 2), div(7.5, 2), power(2, 0.5), power(2.0, 3), sqrt(2), sqrt(2.0), exp(1), exp(1.0), ln(10), ln(10.0), log(100), log(2, 8)
SELECT 1.10 * 2.200, 1.10 + 2.200, 100000000 / 3.0, 0.00001 / 3, 1 / 7.000000000000000000000, 12345678901234567890 / 7, 10 % 3.3
SELECT 2.5::int, 3.5::int, (-2.5)::int, 2.5::float8::int, 3.5::float8::int, '12'::int, ' 12 '::int2, true::int, 0::bool, 1.999::numeric(3,2)
SELECT 0.1::float8 + 0.2, 0.1::float4, 0.1::float4::float8, 0.1::float4::numeric, 1e15::float8, 1e14::float8, 1e-5::float8, 123456789::float4
SELECT 'NaN'::float8 = 'NaN', 'NaN'::float8 > 'Infinity', '-Infinity'::float8, 'NaN'::numeric + 1, ('Infinity'::numeric * 2)::text, -0.0::float8
SELECT greatest(1, NULL, 2.5), least('b', 'A'), coalesce(NULL, 1, 2.5), nullif(1, 1), nullif(1, 2.0), width_bucket(5.35, 0.024, 10.06, 5)
SELECT sum(id), avg(id), sum(quantity), avg(quantity), sum(price), avg(price), min(price), max(weight), count(item), count(*) FROM orders
SELECT sum(age), avg(age), sum(balance), avg(balance), avg(score), bool_and(active), bool_or(active), every(id > 0) FROM people
SELECT sum(a), avg(a), count(a), min(b), bool_or(a > 0), string_agg(b, ','), array_agg(a) FROM nothing
SELECT stddev(age), variance(age), stddev_pop(balance), var_pop(balance), var_samp(id), stddev_samp(id::float8) FROM people
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY price), percentile_disc(0.3) WITHIN GROUP (ORDER BY price), mode() WITHIN GROUP (ORDER BY item) FROM orders
SELECT percentile_cont(0.25) WITHIN GROUP (ORDER BY age DESC) FROM people
SELECT sum(exact), max(exact), avg(exact) FROM extras
SELECT id, balance / 3, balance * score, age / 2, age % 5, balance::int8, -balance FROM people WHERE id <> 2
SELECT id, price * quantity, weight * 2, weight + price, quantity / 2.0 FROM orders
SELECT id FROM orders WHERE id = 9007199254740992
SELECT id FROM orders WHERE id = 9007199254740992::float8
SELECT id FROM orders WHERE id > 2.5 AND id <= 5.0
SELECT id FROM orders WHERE id = 2.5 OR id IN (3, 4.0, 8.1)
SELECT id FROM people WHERE id < 3000000000 AND age > -40000
SELECT id FROM orders WHERE weight = 0.1
SELECT id FROM orders WHERE weight = 0.1::real OR price = 12.50000
SELECT true AND NULL, false AND NULL, true OR NULL, NOT NULL::bool, NULL IS UNKNOWN, 1 = 1 IS TRUE, NULL::bool IS NOT FALSE, true > false
SELECT 't'::bool, 'yes'::bool, 'OFF'::bool, ' 1'::bool, true::text, 'x' || true
SELECT id FROM people WHERE active = 't' OR active IS NULL
SELECT id FROM people WHERE NOT active
SELECT 1 IN (1, NULL), 2 IN (1, NULL), 2 NOT IN (1, NULL), NULL IN (1), 2 BETWEEN 3 AND 1, 2 BETWEEN SYMMETRIC 3 AND 1, 2 NOT BETWEEN 1 AND NULL
SELECT NULL IS DISTINCT FROM NULL, 1 IS DISTINCT FROM NULL, 1 IS NOT DISTINCT FROM 1.0, num_nulls(1, NULL), num_nonnulls(1, NULL)
SELECT CASE WHEN id > 3 THEN 1 WHEN id > 1 THEN 2.5 END, CASE age WHEN 34 THEN 'a' WHEN NULL THEN 'b' ELSE 'c' END FROM people
SELECT CASE WHEN age = 0 THEN 0 ELSE 100 / age END FROM people
SELECT to_char(1234.567, 'FM9,999.00'), to_char(-5, '999'), to_char(0.5, '0.99'), to_char(42, '0000'), to_char(12345, '99'), to_char(1.5, 'FM990.99')
SELECT pg_typeof(1 + 1.0), pg_typeof(sum(1)), pg_typeof(avg(1::float4)), pg_typeof('a'), pg_typeof(now()), pg_typeof(ARRAY[1])::text
SELECT to_hex(255), scale(1.230), trim_scale(1.2300), pi(), gcd(12, 18), lcm(4, 6)
SELECT lcm(0, 0), lcm(-4, 6), lcm(4::int8, -6), lcm(2147483647::int8, 2)
SELECT $1 + 1, $2::numeric / 3, $3 || 'x', $4 = true -- with: 41|1|a|yes
SELECT id FROM orders WHERE id > $1 AND price <= $2 AND item LIKE $3 ORDER BY id LIMIT $4 -- with: 1|99.999|%s|5
SELECT id FROM people WHERE id = ANY($1) AND born < $2 AND paid > $3 -- with: {1,2,4}|2001-01-01|2025-03-30 02:00+01
SELECT pg_size_pretty(10239::int8), pg_size_pretty(10240::int8), pg_size_pretty(15000000::int8), pg_size_pretty(-1099511627776000)
