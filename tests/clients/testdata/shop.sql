CREATE TABLE customers (
    id integer PRIMARY KEY,
    name varchar(40) NOT NULL,
    email varchar(80),
    vip boolean NOT NULL DEFAULT false,
    since date,
    CONSTRAINT customers_email_key UNIQUE (email)
);
CREATE TABLE orders (
    id bigint PRIMARY KEY,
    customer integer NOT NULL,
    item text,
    quantity smallint DEFAULT 1,
    price numeric(10,2),
    weight double precision,
    placed timestamp,
    label bytea,
    state varchar(10) DEFAULT 'new',
    CONSTRAINT orders_quantity_check CHECK (quantity > 0)
);
CREATE INDEX orders_by_customer ON orders (customer, placed);
ALTER TABLE orders ADD CONSTRAINT orders_customer_fkey FOREIGN KEY (customer) REFERENCES customers (id) ON DELETE CASCADE;
CREATE VIEW big_orders AS SELECT id, item, price FROM orders WHERE price > 10;
CREATE SCHEMA archive;
CREATE TABLE archive.lines (line integer, order_id bigint, note text, PRIMARY KEY (order_id, line));

INSERT INTO customers VALUES (1, 'Mill', 'mill@example.com', true, '2024-02-29'), (2, 'Bäckerei', NULL, false, NULL);
INSERT INTO orders VALUES
    (1, 1, 'oats', 2, 12.50, 0.25, '2025-01-31 09:15:00', '\x00ff', 'new'),
    (2, 1, 'rye, "dark"', 1, 7.00, 1e20, '2025-01-31 09:45:30.5', NULL, 'sent'),
    (3, 2, E'two\nlines\tand a \\', 5, 99.99, NULL, '2025-01-31 11:00:00', '\x', 'sent'),
    (4, 2, '', 1, NULL, -1.5, NULL, NULL, NULL),
    (5, 2, '\.', 3, 0.10, 3, '2025-02-01 00:00:00', '\x5c', 'NULL');
