CREATE TABLE people (
    id integer PRIMARY KEY, name varchar(20) NOT NULL, city text, code char(4), age smallint, balance numeric(12,2), score double precision,
    active boolean, born date, seen timestamp, paid timestamptz, boss integer, photo bytea
);
CREATE INDEX ON people (city, age);
INSERT INTO people VALUES
    (1, 'Ann', 'Oslo', 'ab', 34, 1200.50, 0.5, true, '1990-02-28', '2025-01-31 23:59:59.5', '2025-03-30 00:30:00+00', NULL, '\x00ff'),
    (2, 'ann', 'oslo', 'AB', 34, -0.01, 1e20, false, '2000-02-29', '2025-02-01 00:00:00', '2025-03-30 01:30:00+00', 1, '\x'),
    (3, 'Bob', 'Oslo ', 'ab  ', NULL, 0, NULL, NULL, NULL, NULL, NULL, 1, NULL),
    (4, 'Émile', 'Zürich', NULL, -7, 9999999999.99, -1.25, true, '1969-12-31', '1999-12-31 12:00:00', '2024-10-27 01:15:00+00', 2, '\x41'),
    (5, 'zoë', NULL, 'z', 0, NULL, 0, false, '2024-12-30', '2024-12-30 08:05:03.123456', '2025-07-01 12:00:00+05:30', 2, '\x5c'),
    (6, '', '', '', 32767, 33.33, 3, true, '2021-01-03', '2021-01-03 00:00:01', '1985-04-12 23:20:50.52+00', 4, NULL),
    (7, 'O''Neil', '10% off_', 'x y', 51, 33.33, 2.5, NULL, '1990-02-28', '2025-01-31 09:00:00', '2025-01-31 09:00:00-08', 9, '\x0102');

CREATE TABLE orders (id bigint PRIMARY KEY, person integer, item text, quantity integer, price numeric(8,3), weight real, placed timestamp);
CREATE INDEX ON orders (person);
INSERT INTO orders VALUES
    (1, 1, 'oats', 2, 12.5, 0.1, '2025-01-31 09:15:00'), (2, 1, 'Rye', 7, 0.333, 1.5, '2025-01-31 09:45:30'),
    (3, 2, 'oats', -3, 99.999, NULL, '2025-01-31 11:00:00'), (4, 2, NULL, 0, NULL, 2, NULL),
    (5, 4, 'rye', 2147483647, 0.001, 0.25, '2025-02-01 00:00:00'), (6, NULL, 'oats', NULL, 12.5, 8, '2025-02-01 00:59:59.999999'),
    (9007199254740993, 8, 'barley', 2, 7, 3, '2024-02-29 18:00:00'), (8, 4, 'barley', 5, 7, 3, '2024-12-31 23:00:00');

CREATE TABLE extras (id integer PRIMARY KEY, token uuid, doc jsonb, raw json, at time, exact numeric);
INSERT INTO extras VALUES
    (1, 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"b": [1, 2.50, null], "a": {"k": "v"}, "big": 9007199254740993}', '[1, "two"]', '08:30:00', 1.5),
    (2, '00000000-0000-0000-0000-000000000001', '[true, "x"]', '{"a": 1}', '23:59:59.999999', -123456789012345678901234567890),
    (3, NULL, NULL, NULL, NULL, NULL);

CREATE TABLE nothing (a integer, b text);
CREATE VIEW totals AS SELECT person, count(*) AS n, sum(price * quantity) AS total FROM orders GROUP BY person;
