-- mariadb.binlog and mysql.binlog are what each server logged for this script, from an empty shop.t,
-- with binlog_checksum = NONE, binlog_row_metadata = FULL and GTIDs. The table was made by:
--   CREATE TABLE t (id int PRIMARY KEY, n bigint unsigned, d decimal(9, 2), f double, b bit(9), v varchar(9), x binary(3), l blob,
--     e enum('a', 'b'), s set('a', 'b'), j json, y year, day date, at datetime(3), ts timestamp NULL, span time(2)) CHARSET utf8mb4
INSERT INTO t VALUES (1, 2, -3.25, 4.5, 6, 'rye', 'o', 'oat', 'b', 'a,b', '{"a": [1, 2.5, "x", null]}', 2025, '2025-01-31', '2025-01-31 23:59:00.5', '2025-02-01', '-1:02:03');
BEGIN; UPDATE t SET v = 'bran'; SAVEPOINT p; DELETE FROM t; ROLLBACK TO p; COMMIT;
XA START 'x'; INSERT INTO t (id) VALUES (2); XA END 'x'; XA PREPARE 'x'; XA COMMIT 'x';
/*!80020 SET binlog_transaction_compression = ON */;
/*M! SET GLOBAL log_bin_compress = ON, GLOBAL log_bin_compress_min_len = 10 */;
DELETE FROM t WHERE id = 1;
TRUNCATE t;
