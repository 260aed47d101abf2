SELECT ARRAY[1, 2.5], ARRAY['a b', NULL, '', 'NULL', 'q"\'], ARRAY[[1, 2], [3, 4]], '{}'::int[], ARRAY[]::text[], '{1, 2}'::int2[], ARRAY[date '2025-01-01']
SELECT (ARRAY[1, 2, 3])[2], (ARRAY[1, 2, 3])[9], (ARRAY[1, 2, 3])[2:], (ARRAY[[1, 2], [3, 4]])[2][1], ('1 2'::int2vector)[0]
SELECT 1 = ANY('{1,2}'), 3 = ANY(ARRAY[1, NULL]), 3 <> ALL('{1,2}'), 1 = ANY('{}'), NULL = ALL('{}'::int[]), 1 < ANY(NULL::int[])
SELECT ARRAY[1] || 2, 0 || ARRAY[1], ARRAY[1] || ARRAY[2], array_append(NULL::int[], 1), ARRAY[1, 2] @> ARRAY[2], ARRAY[1] <@ ARRAY[2], ARRAY[1, 2] && ARRAY[2], ARRAY[1, 2] < ARRAY[1, 3]
SELECT array_length(ARRAY[1], 1), array_length('{}'::int[], 1), cardinality(ARRAY[[1], [2]]), array_upper(ARRAY[5, 6], 1), array_position(ARRAY['a', 'b'], 'b'), array_remove(ARRAY[1, NULL], NULL), array_to_string(ARRAY[1, NULL, 2], ',', '*')
SELECT array_agg(age ORDER BY id), array_agg(DISTINCT city), array_agg(name ORDER BY name DESC) FILTER (WHERE active) FROM people
SELECT id, ARRAY(SELECT item FROM orders WHERE person = people.id ORDER BY id) FROM people
SELECT unnest(ARRAY[1, 2, 3]), unnest(ARRAY['a', 'b']), generate_subscripts(ARRAY[7], 1)
SELECT * FROM unnest(ARRAY[1, 2], ARRAY['a']) WITH ORDINALITY AS u(n, s, i)
SELECT id, letter FROM people, unnest(string_to_array(name, NULL)) letter WHERE id < 4
SELECT (information_schema._pg_expandarray(ARRAY[5, 6])).n, (information_schema._pg_expandarray(ARRAY[5, 6])).x
SELECT (1, 2) = (1, 2), (1, NULL) = (1, 2), (1, 2) < (1, 3), (1, NULL) <> (2, 2), (1, NULL) IS NULL, (1, NULL) IS NOT NULL, (1, 'a') IN ((1, 'a'), (2, 'b'))
SELECT id FROM orders WHERE (person, id) > (2, 3) ORDER BY person, id
SELECT ROW(1, 'a b', NULL)::text, o::text FROM orders o WHERE id = 1
SELECT doc -> 'a', doc -> 'a' ->> 'k', doc -> 'b' -> 1, doc ->> 'big', doc -> 0, doc #> '{b,-1}', doc #>> '{a,k}', raw -> 1, raw ->> 'a', jsonb_typeof(doc) FROM extras
SELECT id FROM extras WHERE doc @> '{"a": {"k": "v"}}' OR doc ? 'x'
SELECT '{"b":1,"a":1.0,"b":2e2}'::jsonb, '{"b":1, "a":2}'::json, '"\u00e9"'::jsonb, '[1]'::jsonb = '[1.0]', ('{"n": 5}'::jsonb -> 'n')::int, jsonb_array_length('[1,2]')
SELECT json_build_object('a', 1, 'b', 'x', 'c', NULL), jsonb_build_object('k', ARRAY[1]), json_build_array(1, true), to_json('a"b'::text), to_jsonb(1.50), to_json(timestamp '2025-01-31 10:00')
SELECT row_to_json(o), to_jsonb(o) FROM orders o
SELECT json_agg(item ORDER BY id), jsonb_agg(price ORDER BY id), json_object_agg(id, item ORDER BY id) FROM orders
SELECT * FROM jsonb_each('{"a": 1, "b": [2]}')
SELECT jsonb_array_elements_text('[1, "a", null]'), jsonb_object_keys('{"x": 1}')
