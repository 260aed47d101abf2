SELECT
SELECT FROM people
TABLE nothing
VALUES (1, 'a'), (2.5, NULL) ORDER BY 1 DESC
SELECT * FROM (VALUES (1, 'a'), (2, 'b')) AS v(n) WHERE n > 1
SELECT id FROM people ORDER BY age, id
SELECT id FROM people ORDER BY age DESC, id
SELECT id FROM people ORDER BY age DESC NULLS LAST, balance NULLS FIRST, id DESC
SELECT id AS age FROM people ORDER BY age DESC
SELECT id AS age FROM people ORDER BY age + 0, id
SELECT id FROM people ORDER BY id DESC LIMIT 2 OFFSET 1
SELECT id FROM people ORDER BY id LIMIT ALL OFFSET 5
SELECT id FROM people ORDER BY id LIMIT (SELECT 2) OFFSET NULL
SELECT id FROM people LIMIT 0
SELECT age FROM people WHERE age > 0 ORDER BY age FETCH FIRST 1 ROW WITH TIES
SELECT city, age FROM people WHERE city >= 'Oslo' ORDER BY city, age
SELECT city FROM people ORDER BY city LIMIT 3
SELECT DISTINCT age, balance FROM people
SELECT DISTINCT ON (person) person, id, item FROM orders ORDER BY person, placed DESC, id
SELECT DISTINCT ON (lower(item)) id FROM orders ORDER BY lower(item), id DESC
SELECT count(DISTINCT item), count(DISTINCT price), sum(DISTINCT price), count(DISTINCT (item, price)) FROM orders
SELECT count(*) FILTER (WHERE active), sum(age) FILTER (WHERE age > 0), avg(age) FILTER (WHERE false) FROM people
SELECT item, count(*) FROM orders GROUP BY item HAVING count(*) > 1 AND sum(price) > 14
SELECT count(*) FROM orders HAVING min(id) > 1
SELECT 1 FROM nothing HAVING true
SELECT a, count(*) FROM nothing GROUP BY a
SELECT upper(item) AS kind, quantity > 1 AS many, count(*) FROM orders GROUP BY kind, 2
SELECT upper(item) || '!', max(id) FROM orders GROUP BY upper(item) ORDER BY max(id) DESC
SELECT p.id, p.name, count(o.id) FROM people p LEFT JOIN orders o ON o.person = p.id GROUP BY p.id
SELECT p.id, o.id FROM people p JOIN orders o ON o.person = p.id
SELECT p.id, o.id FROM people p LEFT JOIN orders o ON o.person = p.id AND o.quantity > 1 AND p.active
SELECT p.id FROM people p LEFT JOIN orders o ON o.person = p.id WHERE o.id IS NULL
SELECT p.id, o.id FROM people p RIGHT JOIN orders o ON o.person = p.id WHERE p.age IS DISTINCT FROM 34
SELECT p.id, o.id FROM people p FULL JOIN orders o ON o.person = p.id AND o.id > 1
SELECT * FROM (SELECT id, name FROM people) p FULL JOIN (SELECT id, item FROM orders) o USING (id)
SELECT * FROM (SELECT id, name FROM people) p NATURAL JOIN extras
SELECT id, people.id, orders.id FROM people RIGHT JOIN orders USING (id)
SELECT a.id, b.id, c.id FROM people a LEFT JOIN (people b JOIN people c ON c.boss = b.id) ON b.boss = a.id
SELECT a.id, b.one, coalesce(b.one, 0) FROM people a LEFT JOIN (SELECT 1 AS one, person FROM orders) b ON b.person = a.id
SELECT count(*) FROM people, orders, extras WHERE people.id < orders.id AND extras.id <> people.id
SELECT count(*) FROM people CROSS JOIN nothing
SELECT a.id, b.id FROM people a JOIN people b ON a.balance = b.balance AND a.code <> b.code OR a.name = upper(b.name)
SELECT p.id, o.id FROM people p JOIN orders o ON o.price = p.id OR o.weight = p.score
SELECT p.id, l.id FROM people p, LATERAL (SELECT id FROM orders WHERE person = p.id ORDER BY id DESC LIMIT 1) l
SELECT p.id, l.n FROM people p LEFT JOIN LATERAL generate_series(1, p.boss - 1) l(n) ON true
SELECT id, (SELECT sum(price) FROM orders WHERE person = p.id), EXISTS (SELECT FROM orders WHERE person = p.boss) FROM people p
SELECT id FROM people WHERE id NOT IN (SELECT person FROM orders)
SELECT id FROM people WHERE id NOT IN (SELECT person FROM orders WHERE person IS NOT NULL)
SELECT id, age IN (SELECT quantity FROM orders), age > ALL (SELECT a FROM nothing), id >= ANY (SELECT person FROM orders) FROM people
SELECT id FROM people WHERE (id, 'oats') IN (SELECT person, item FROM orders)
SELECT id FROM people p WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.person = p.id AND EXISTS (SELECT 1 FROM people q WHERE q.boss = o.person AND q.id > p.id + 2))
SELECT person, (SELECT name FROM people WHERE id = person) FROM orders o GROUP BY person
SELECT id FROM orders o WHERE price > (SELECT avg(price) FROM orders WHERE item = o.item)
SELECT id FROM people UNION SELECT price FROM orders
SELECT item FROM orders UNION ALL SELECT name FROM people ORDER BY 1 LIMIT 5
SELECT person FROM orders INTERSECT SELECT boss FROM people
SELECT person FROM orders INTERSECT ALL SELECT boss FROM people
SELECT person FROM orders EXCEPT ALL SELECT id FROM people
SELECT 1 UNION SELECT 2 INTERSECT SELECT 3 EXCEPT SELECT NULL
(SELECT id FROM people ORDER BY id LIMIT 2) UNION ALL (SELECT id FROM people ORDER BY id DESC LIMIT 1) ORDER BY id DESC
SELECT NULL UNION SELECT 'a' UNION VALUES ('b')
WITH big AS (SELECT * FROM orders WHERE price > 10), n(c) AS (SELECT count(*) FROM big) SELECT id, c FROM big, n
WITH people AS (SELECT id + 100 AS id FROM people) SELECT max(id) FROM people
WITH r AS MATERIALIZED (SELECT random() AS x) SELECT a.x = b.x FROM r a, r b
WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 100) SELECT sum(i) FROM n
WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i % 3 + 1 FROM n) SELECT * FROM n
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT * FROM n LIMIT 3
WITH RECURSIVE chain AS (SELECT id, name::text AS path FROM people WHERE boss IS NULL UNION ALL SELECT p.id, path || '/' || p.name FROM people p JOIN chain c ON p.boss = c.id) SELECT * FROM chain
SELECT id, (WITH mine AS (SELECT * FROM orders WHERE person = p.id) SELECT count(*) FROM mine) FROM people p
SELECT name, total FROM totals JOIN people ON id = person WHERE n > 1
SELECT dbo.people.id, people.* FROM dbo.people WHERE id = 1
SELECT g, g * 2 FROM generate_series(10, 1, -4) g
SELECT id, generate_series(1, boss) FROM people WHERE id < 5 ORDER BY 1, 2 LIMIT 3
SELECT x.a, x.b FROM people AS x(a, b) WHERE a = 1
SELECT id FROM people WHERE id IN (1, 1, 3, NULL) OR id = ANY(ARRAY[7, 7])
SELECT id FROM people WHERE id = ANY(ARRAY[7, 7, 2]) ORDER BY id DESC
SELECT id FROM people WHERE id > 2 AND id >= 4 AND id < 7 AND id <> 5
SELECT id FROM people WHERE city = 'Oslo' AND age IS NOT NULL AND age <= 34
SELECT id FROM people WHERE city < 'P'
SELECT id FROM people WHERE id = 1 FOR UPDATE
