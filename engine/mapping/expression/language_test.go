package expression

import "testing"

func TestNumbers(t *testing.T) {
	check(t, `
		1 + 2 * 3 - -4 => 11
		0.1 + 0.2 = 0.3 => 1
		price * [Order Total] => -25.00000
		free * 2 + 1e-3 => 24691357802469135780246913578024691357802469135780246913578024691357.001
		free > 9 => 1
		huge + 1 => 18446744073709551616
		bits + active => 259
		big + id => error: beyond the range of bigint
		-big - qty => error: beyond the range of bigint
		big * qty => error: beyond the range of bigint
		ABS(-big - 1) => error: beyond the range of bigint
		(-big - 1) DIV -id => error: beyond the range of bigint
		qty / 2 || '' => 2.5
		2 / (qty - 2) => 0.66666666666666666667
		-qty DIV 2 => -2
		[Order Total] % 2 => -0.500
		price / (id - 1) => error: division by zero
		qty % 0 => error: division by zero
		ratio / 0 => error: division by zero
		[Order Total] * 0 => 0.000
		ratio = 0.1 => 1
		ratio * 1e308 * 1e308 => error: beyond the range of a float
		ROUND([Order Total]) => -3
		ROUND(price / 3, 2) => 3.33
		ROUND(1250, -2) => 1300
		ROUND(price, qty) => 10.00
		ROUND(ratio * 3, 2) => 0.3
		ROUND(0.004, 1) => 0.0
		TRUNCATE(-2.59, 1) => -2.5
		FLOOR([Order Total]) || CEIL([Order Total]) || CEIL(0.001) || CEIL(-0.1) => -3-210
		POWER(1.1, qty) => 1.61051
		POWER(2, -2) => 0.25
		POWER(qty, big) => error: more than 1000 digits
		POWER(4, 0.5) + SQRT(9) => 5
		SQRT(-qty) => error: SQRT has no result
		LN(id - 1) => error: logarithm
		SIGN([Order Total]) => -1
		qty & 4 | 2 => 6
		'12' + 1 => 13
		custno * 1 => error: «  4 2 » is not a number
		first + last => error: + does not join text
		nan > free AND nan = 'NaN' => 1
		NULLIF(nan, 'NaN') + 1 => NULL
		nan + 1 => error: NaN is not a finite number
		1e1001 => error: more than 1000 digits`)
}

func TestLogic(t *testing.T) {
	check(t, `
		paid AND NOT qty < 5 => 1
		active AND active = 2 AND paid = 1 => 1
		CONCAT_WS(',', NULL AND FALSE, NULL OR TRUE, NULL AND TRUE, FALSE OR NULL, NOT NULL) => false,true
		id = 0 AND 1 / (id - 1) > 0 => 0
		first = 'zoë' OR first = 'Zoë ' OR first = 'Zoe' => 0
		country = 'US' AND size = 'm' => 1
		nothing = nothing => NULL
		nothing IS NULL AND first IS NOT NULL AND paid IS NOT FALSE => 1
		nothing IS DISTINCT FROM first AND nothing <=> NULL => 1
		qty IN (1, 5.0) => 1
		qty NOT IN (1, NULL) => NULL
		price BETWEEN 1 AND 10 AND qty NOT BETWEEN NULL AND 4 => 1
		CASE WHEN id = 1 THEN price ELSE 1 / (id - 1) END || '' => 10.00
		CASE qty WHEN 1 THEN 'one' WHEN 5 THEN 'five' END => five
		CASE nothing WHEN NULL THEN 1 END => NULL
		COALESCE(nothing, first) => Zoë
		COALESCE(qty, 'none') => error: «none» is not a number
		IF(paid, first, qty) => error: does not go with
		NULLIF(qty, 5.0) => NULL
		NULLIF(qty, 5.5) => 5
		GREATEST(qty, price, NULL) => 10.00
		LEAST(first, last) => O'Neil
		first = 5 => error: is not a number`)
}

func TestText(t *testing.T) {
	check(t, `
		first || ' ' || qty + 1 || ' ' || paid || ' ' || born || ' ' || seen => Zoë 6 true 2024-01-31 2024-02-29 13:05:09.25
		'it''s \n' /* a comment */ -- another => it's \n
		UPPER(first) || lower(last) => ZOËo'neil
		INITCAP('mary-lou ÉMILE') => Mary-Lou Émile
		SUBSTRING(first FROM 3 FOR 5) || SUBSTR(last, -3) || LEFT(first, 1) || RIGHT(first, 1) => ëeilZë
		SUBSTRING(first, 2, big) => oë
		SUBSTRING(first, id - 1, 2) => error: cannot start at 0
		LEFT(first, -id) => error: cannot be negative
		TRIM(custno) || TRIM(LEADING '0' FROM '0070') || TRIM(TRAILING FROM custno) => 4 270  4 2
		LPAD(first, 6, 'éx') || RPAD(qty, 3, '.') => éxéZoë5..
		LPAD(last, 2, '0') => error: longer than the 2 characters
		LPAD(first, big, 'x') => error: longer than 16 MiB
		REPEAT(first, 2) => ZoëZoë
		REPEAT(first, big) => error: longer than 16 MiB
		REPLACE(REPEAT(first, 10000), 'o', REPEAT(last, 10000)) => error: longer than 16 MiB
		REPEAT(first, 4000000) || REPEAT(first, 4000000) => error: longer than 16 MiB
		REPLACE(last, '''', '') || TRANSLATE(first, 'ëo', 'e') || REVERSE(first) => ONeilZeëoZ
		POSITION('N' IN last) || LOCATE('n', last) || STRPOS('ëa', 'a') => 302
		LENGTH(first) || OCTET_LENGTH(first) || LENGTH(raw) => 342
		SPLIT_PART('a,b,c', ',', 2) || SPLIT_PART('a,b,c', ',', -1) || SUBSTRING_INDEX('a,b,c', ',', 2) => bca,b
		CHR(ASCII('ë')) => ë
		MD5('abc') => 900150983cd24fb0d6963f7d28e17f72
		MD5(raw) => d07d34efac6328007ad67c7e0a985e00
		LEFT(SHA2('abc', 256), 8) || LEFT(SHA1('abc'), 4) || CRC32('abc') => ba7816bfa999891568578
		SHA2(first, 7) => error: SHA2 has no result
		HEX(raw) || HEX(255) || TO_BASE64(UNHEX('00ff')) => 00FFFFAP8=
		UNHEX(first) => error: UNHEX has no result
		first || raw => error: expected text, not binary data
		first LIKE 'Z__' AND first NOT LIKE 'z%' AND first ILIKE 'zOË' AND '5%' LIKE '_!%' ESCAPE '!' => 1
		last ~ '^O' AND last !~ 'n' AND last ~* 'n' AND last REGEXP 'l$' => 1
		last ~ '(' => error: missing closing )
		REGEXP_REPLACE('a1b22', '(\d+)', '<\1$1>') => a<11>b<2222>
		REGEXP_REPLACE('aAa', 'A', '-', 'i') => -Aa
		REGEXP_SUBSTR(last, '[a-z]+') => eil`)
}

func TestDates(t *testing.T) {
	check(t, `
		born + 30 => 2024-03-01
		born + INTERVAL 1 MONTH => 2024-02-29
		born + INTERVAL '1 day 2 hours' => 2024-02-01 02:00:00
		born + '2 days'::interval => 2024-02-02
		seen - qty * INTERVAL '1' YEAR => 2019-02-28 13:05:09.250000
		DATE_SUB(born, INTERVAL qty DAY) => 2024-01-26
		TIMESTAMPADD(WEEK, 1, born) => 2024-02-07
		opens + INTERVAL 90 MINUTE => 10:00:00.000000
		born + INTERVAL 8000 YEAR => error: outside the years 1 to 9999
		born + big => error: outside the years 1 to 9999
		born - DATE '1024-01-31' => 365243
		DATEDIFF(seen, born) || ' ' || TIMESTAMPDIFF(HOUR, born, seen) || ' ' || TIMESTAMPDIFF(YEAR, '2000-02-01', born) => 29 709 23
		seen - born => error: Use TIMESTAMPDIFF
		EXTRACT(YEAR FROM seen) * 100 + MONTH(seen) => 202402
		CONCAT_WS(' ', QUARTER(seen), DAY(seen), DAYOFWEEK(seen), DATE_PART('dow', seen), HOUR(opens), SECOND(seen), DAYNAME(seen)) => 1 29 5 4 8 9 Thursday
		YEAR(DATE '0001-01-01') => 1
		EXTRACT(EPOCH FROM seen) => 1709211909.250000
		FROM_UNIXTIME(1709211909.25) = seen => 1
		DATE_TRUNC('week', seen) || ' ' || DATE_TRUNC('quarter', seen) => 2024-02-26 00:00:00 2024-01-01 00:00:00
		LAST_DAY(seen) => 2024-02-29
		MAKE_DATE(2023, 2, qty + 24) => error: 2023-02-29 is not a valid date
		seen > '2024-02-29T14:00:00+01:00' AND born < '2024-01-31 00:00:01' AND born < seen => 1
		born > '2023-02-30' => error: not a valid date
		COALESCE(born, '2000-01-01') => 2024-01-31
		GREATEST(born, '2025-01-01') => 2025-01-01
		expires > NOW() AND zero < '0001-01-01' => 1
		NULLIF(expires, 'infinity') => NULL
		YEAR(expires) => error: infinity is outside the years
		YEAR(zero) => error: 0000-00-00 is outside the years
		lap || '' => -100:00:00.5
		DATE_FORMAT(seen, '%Y/%m/%d %H:%i %% %M') => 2024/02/29 13:05 % February
		TO_CHAR(seen, 'DD MON YYYY"T"HH24:MI:SS.MS') => 29 FEB 2024T13:05:09.250
		TO_CHAR(seen, 'YYYY Q') => error: no supported field at «Q»
		STR_TO_DATE('1/2/2024', '%d/%m/%Y') => 2024-02-01
		STR_TO_DATE('30/2/2024', '%d/%m/%Y') => error: not a valid date
		TO_DATE('20240105', 'YYYYMMDD') => 2024-01-05
		TO_TIMESTAMP('2024-01-05 7:08:09.5', 'YYYY-MM-DD HH24:MI:SS.US') => 2024-01-05 07:08:09.500000`)
}

func TestCast(t *testing.T) {
	check(t, `
		CAST([Order Total] AS int) => -3
		CAST('1.235' AS decimal(5, 2)) => 1.24
		CAST(' 42 ' AS SIGNED) => 42
		CAST('1.5' AS int) => error: not a whole number
		CAST(last AS int) => error: is not a number
		CAST('12abc' AS decimal) => error: is not a number
		CAST(big AS int) => error: out of range
		CAST(-qty AS UNSIGNED) => error: out of range
		CAST(price AS decimal(3,2)) => error: out of range
		CAST(last AS char(3)) => error: it has 6 characters
		CAST(price AS CHAR) => 10.00
		CONVERT(qty, varchar(5)) => 5
		big::numeric + 1 => 9223372036854775808
		(1 / 3)::double precision => 0.3333333333333333
		(1 / 3)::real => 0.33333334
		seen::date => 2024-02-29
		seen::timestamp(0) with time zone => 2024-02-29 13:05:09
		seen::time(1) => 13:05:09.300000
		'yes'::boolean AND qty::boolean => 1
		first::date => error: not a valid date
		raw::text => error: not valid UTF-8
		born::int => error: a date cannot be converted to an integer
		first::uuid => error: not a UUID
		id::widget => error: there is no data type`)
}

func TestJSON(t *testing.T) {
	check(t, `
		doc->'a'->'b'->>1 => 2.50
		doc->'a'->'b'->>-1 => x
		doc->>'$.a.b[2]' => x
		JSON_UNQUOTE(JSON_EXTRACT(doc, '$.n')) => 12345678901234567890.123
		(doc->>'n')::numeric + 1 => 12345678901234567891.123
		(doc->'a'->'b'->0)::int => 1
		COALESCE(doc->>'z', doc->>'gone', JSON_VALUE(doc, '$.gone'), doc->>3) => NULL
		JSON_LENGTH(doc->'a'->'b') => 3
		JSON_EXTRACT(doc, 'a') => error: Path must start with '$'
		last->>'a' => error: not a JSON document
		doc = doc => error: JSON cannot be compared
		JSON_OBJECT('p', price, 'who', JSON_ARRAY(first, nothing, paid, born)) || '' => {"p": 10.00, "who": ["Zoë", null, true, "2024-01-31"]}`)
}
