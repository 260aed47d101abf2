SELECT name FROM people ORDER BY name
SELECT city FROM people ORDER BY city DESC
SELECT city FROM people ORDER BY city NULLS FIRST
SELECT id FROM people WHERE name = 'ann'
SELECT id FROM people WHERE city = 'Oslo'
SELECT id FROM people WHERE city > 'Oslo' AND city < 'p'
SELECT id FROM people WHERE code = 'ab '
SELECT DISTINCT code FROM people
SELECT code || '|', length(code), octet_length(code), code::text, code::varchar(1), upper(code), concat(code, '|'), code LIKE 'ab' FROM people
SELECT upper(name), lower(name), initcap(city), length(name), octet_length(name), reverse(name), ascii(name), md5(name) FROM people
SELECT name || city, name || age, age || name, name || NULL, concat(name, NULL, age, active), concat_ws('-', name, city, born) FROM people
SELECT id FROM people WHERE name LIKE 'A%' OR city LIKE '10\% o_f\_'
SELECT id FROM people WHERE name ILIKE 'a%' OR name ILIKE 'é%'
SELECT id FROM people WHERE name NOT ILIKE '%O%' AND city NOT LIKE '%#%%' ESCAPE '#'
SELECT id FROM people WHERE name LIKE ANY (ARRAY['A%', '%b']) OR name ILIKE ALL ('{%z%,%o%}')
SELECT id, name ~ '^[A-Z]', name ~* '^a', name !~ 'n+$', name !~* 'B', city ~ '\d+%', name ~ '^\w+$' FROM people
SELECT 'abc' SIMILAR TO 'a%', 'abc' SIMILAR TO '(a|b)_c', 'abc' NOT SIMILAR TO 'a', 'a.c' SIMILAR TO 'a.c', 'abc' SIMILAR TO 'a.c'
SELECT E'a\nb' ~ '^b', E'a\nb' ~ 'a.b', 'ab' ~ 'a|ab', substring('ab' from 'a|ab'), substring('foobar' from 'o(.)b'), 'x' OPERATOR(pg_catalog.~) '^(x)$' COLLATE pg_catalog.default
SELECT regexp_replace('a1b22', '\d+', '#'), regexp_replace('a1b22', '(\d)+', '<\1\&>', 'g'), regexp_replace('Abc', 'a', '$1', 'i')
SELECT regexp_match('a1b22', '([a-z])(\d+)'), regexp_match('a', 'b'), regexp_split_to_array('a, b,c', ',\s*'), regexp_count('aaa', 'a'), regexp_like('a', 'A', 'i')
SELECT regexp_matches('a1b22', '([a-z])(\d+)', 'g')
SELECT regexp_split_to_table('one two  three', '\s+')
SELECT substring('hello' from 2 for 3), substring('hello' from 0 for 3), substring('hello', -1), substr('héllo', 2, 1), substring('hello' for 2), substring('hello', 9)
SELECT left('hello', 2), left('hello', -2), right('hello', 2), right('hello', -2), position('l' in 'héllo'), strpos('a', ''), overlay('hello' placing 'XY' from 2 for 3)
SELECT trim('  a  '), trim(leading 'x' from 'xxaxx'), trim(trailing from ' a '), btrim('xyaxy', 'yx'), ltrim('  a'), rtrim('a..', '.')
SELECT lpad('a', 4, 'xy'), rpad('a', 4), lpad('hello', 2), lpad('a', 3, ''), repeat('ab', 2), repeat('a', -1), replace('aaa', 'a', 'bb'), replace('a', '', 'x'), translate('hello', 'el', 'i')
SELECT split_part('a,b,c', ',', 2), split_part('a,b,c', ',', -1), split_part('a', ',', 5), starts_with('ab', 'a'), chr(233), string_to_array('a,,b', ',', '')
SELECT format('%s %I %L %%', 1, 'a b', 'it''s'), format('%2$s %1$5s|%-3s|', 'a', 'b'), quote_ident('select'), quote_ident('a'), quote_literal(E'a\\b'), quote_nullable(NULL)
SELECT 'a' 'b' IS NULL -- fails
SELECT E'tab\there\x41\u00e9', U&'d\0061t', $$it's$$, $q$a$$b$q$, 'back\slash', ''
SELECT 'abcdef'::varchar(3), 'ab'::char(4), 'ab'::char, 12345::varchar(2), 'ab'::name, 'ab'::"char", CAST(1.50 AS text), 'a'::char(3) = 'a '
SELECT photo, length(photo), encode(photo, 'hex'), encode(photo, 'base64'), photo || '\x01', photo > '\x01', substring(photo from 2) FROM people
SELECT decode('00ff', 'hex'), 'a\001'::bytea, convert_from('\xc3a9', 'UTF8'), get_byte('\x0102', 1), sha256('a'), encode('\x00415c', 'escape')
SELECT string_agg(name, ', ' ORDER BY id DESC), string_agg(DISTINCT city, '' ORDER BY city), min(name), max(city), min(code) FROM people
SELECT token, token::text, token > '00000000-0000-0000-0000-000000000001' FROM extras
SELECT id FROM extras WHERE token = 'A0EEBC999C0B4EF8BB6D6BB9BD380A11'
SELECT 1 AS "Mixed Case", 2 AS UPPER, 3 "select", "name", "P".id, 'x', 1 + 1, upper('a'), 1::text, CASE WHEN true THEN 1 END, (SELECT 1 AS one) FROM people "P" WHERE id = 1
SELECT name FROM people ORDER BY name COLLATE "C" DESC
SELECT lower(city), count(*) FROM people GROUP BY 1
