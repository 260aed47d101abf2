SELECT id, row_number() OVER (ORDER BY id DESC), rank() OVER (ORDER BY price), dense_rank() OVER (ORDER BY price DESC), count(*) OVER () FROM orders
SELECT id, percent_rank() OVER w, cume_dist() OVER w, ntile(3) OVER (ORDER BY id) FROM orders WINDOW w AS (ORDER BY price)
SELECT id, sum(price) OVER (PARTITION BY item), sum(price) OVER (ORDER BY price), sum(price) OVER (ORDER BY id ROWS UNBOUNDED PRECEDING) FROM orders
SELECT id, lag(price) OVER w, lead(item, 2) OVER w, lag(quantity, 1, -1) OVER w, lag(id, -1) OVER w FROM orders WINDOW w AS (ORDER BY id)
SELECT id, first_value(item) OVER w, last_value(price) OVER w, nth_value(id, 2) OVER w FROM orders WINDOW w AS (PARTITION BY person ORDER BY id)
SELECT id, avg(price) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING), max(price) OVER (ORDER BY id ROWS BETWEEN 2 FOLLOWING AND UNBOUNDED FOLLOWING) FROM orders
SELECT id, count(*) OVER (ORDER BY price RANGE BETWEEN 6 PRECEDING AND CURRENT ROW), count(*) OVER (ORDER BY price DESC RANGE BETWEEN CURRENT ROW AND 5.5 FOLLOWING) FROM orders
SELECT id, count(*) OVER (ORDER BY placed RANGE BETWEEN interval '2 hours' PRECEDING AND CURRENT ROW) FROM orders
SELECT id, sum(id) OVER (ORDER BY price GROUPS BETWEEN 1 PRECEDING AND 1 FOLLOWING) FROM orders
SELECT id, count(*) FILTER (WHERE quantity > 1) OVER (ORDER BY id), string_agg(item, '+') OVER (ORDER BY id), array_agg(id) OVER (w ORDER BY id) FROM orders WINDOW w AS (PARTITION BY person)
SELECT item, sum(price), round(100 * sum(price) / sum(sum(price)) OVER (), 1), rank() OVER (ORDER BY count(*) DESC) FROM orders GROUP BY item
SELECT * FROM (SELECT id, row_number() OVER (PARTITION BY person ORDER BY placed DESC) AS n FROM orders) t WHERE n = 1
SELECT * FROM (SELECT id, count(*) OVER () FROM orders) t WHERE id < 3
SELECT DISTINCT person, count(*) OVER (PARTITION BY person) FROM orders
SELECT id FROM orders ORDER BY row_number() OVER (ORDER BY id DESC) LIMIT 2
SELECT id, placed - lag(placed) OVER (ORDER BY placed) FROM orders
SELECT sum(a) OVER () FROM nothing
