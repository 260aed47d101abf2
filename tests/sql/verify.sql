source>   CREATE TABLE t (id int PRIMARY KEY, v text, n numeric(6,2), u int UNIQUE);
          INSERT INTO t SELECT i, 'v' || i, i, i FROM generate_series(1, 100) i;
          CREATE TABLE twins (a int, b text); INSERT INTO twins VALUES (1, 'x'), (1, 'x'), (1, 'x'), (2, NULL), (3, '');
          CREATE TABLE shaped (id int PRIMARY KEY, price numeric, name text); INSERT INTO shaped VALUES (1, 0.50, 'a'), (2, 20000, 'b'), (-3, 1, 'c');
          CREATE TABLE soft (id int PRIMARY KEY, v int); INSERT INTO soft VALUES (1, 1), (2, 2), (3, 3);
          CREATE TABLE audited (id int PRIMARY KEY);
target>   CREATE TABLE t (id bigint PRIMARY KEY, v varchar, n numeric(12,4), u int UNIQUE, own text DEFAULT 'kept');
          CREATE TABLE shaped (id int PRIMARY KEY, price numeric, twice numeric, at timestamptz);
include>  setup/subscribe.sql
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'public.t'; EXEC sys.sp_cdc_map_table 'FINANCE', 'public.twins';
          EXEC sys.sp_cdc_map_table 'FINANCE', 'public.shaped', @row_filter = 'id > 0';
          EXEC sys.sp_cdc_map_column 'FINANCE', 'public.shaped', 'twice', 'price * 2';
          EXEC sys.sp_cdc_map_column 'FINANCE', 'public.shaped', 'at', '&TIMSTAMP';
          EXEC sys.sp_cdc_map_table 'FINANCE', 'public.soft', @mapping_type = 'soft_delete';
          EXEC sys.sp_cdc_map_table 'FINANCE', 'public.audited', @mapping_type = 'live_audit';

millrace> DECLARE @rc int; EXEC @rc = sys.sp_cdc_verify 'FINANCE', 'public.t'; SELECT @rc;
----
NOTICE: public.t was not compared: it has yet to be copied.
public.t|NULL|NULL|NULL|NULL|NULL
1

# Wider types, a filter, expressions and flagged rows are no differences. Nor is what has yet to be applied.
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
source>   DELETE FROM soft WHERE id = 3; UPDATE shaped SET price = 7 WHERE id = 2;
millrace> EXEC sys.sp_cdc_verify 'FINANCE';
----
NOTICE: public.audited was not compared: it is mapped as live_audit...
public.audited|NULL|NULL|NULL|NULL|NULL
public.shaped|2|0|0|0|0
public.soft|2|0|0|0|0
public.t|100|0|0|0|0
public.twins|5|0|0|0|0

target>   DELETE FROM t WHERE id = 7; INSERT INTO t VALUES (5000000000, 'x', 0, 7); UPDATE t SET n = n + 0.0001, own = 'mine' WHERE id = 9;
          UPDATE t SET v = NULL WHERE id BETWEEN 11 AND 16;
          DELETE FROM twins WHERE ctid = (SELECT min(ctid) FROM twins WHERE a = 1); UPDATE twins SET b = NULL WHERE a = 3;
          UPDATE shaped SET twice = 0 WHERE id = 1; INSERT INTO shaped VALUES (-3, 1, 2);
          UPDATE soft SET is_deleted = NOT is_deleted WHERE id > 1;
          CREATE TABLE versions AS SELECT id, xmin::text AS version FROM t;
millrace> DECLARE @rc int; EXEC @rc = sys.sp_cdc_verify 'FINANCE', 'public.t'; SELECT @rc;
----
NOTICE: public.t lacks 1 row: (id = 7).
NOTICE: public.t has 1 row too many: (id = 5000000000).
NOTICE: public.t has other values in 7 rows: (id = 9), ..., and more.
public.t|100|1|1|7|0
1

millrace> DECLARE @rc int; EXEC @rc = sys.sp_cdc_verify 'FINANCE', 't, twins, shaped, soft', @repair = 1; SELECT @rc;
----
public.t|100|1|1|7|9
public.twins|5|2|1|0|3
public.shaped|2|0|1|1|2
public.soft|2|1|1|0|2
0

# Only those rows were written, and only in the mapped columns.
target>   SELECT count(*), min(own) FILTER (WHERE id = 9) FROM t JOIN versions USING (id) WHERE t.xmin::text <> version;
----
7|mine

target>   SELECT id, is_deleted FROM soft ORDER BY id;
----
1|f
2|f
3|t

# A subscription that is stopped can be compared until its source changes.
millrace> EXEC sys.sp_cdc_end_replication 'FINANCE'; EXEC sys.sp_cdc_verify 'FINANCE', 't, twins, shaped, soft';
----
public.t|100|0|0|0|0
public.twins|5|0|0|0|0
public.shaped|2|0|0|0|0
public.soft|2|0|0|0|0

target>   DELETE FROM t WHERE id = 1;
source>   UPDATE t SET v = 'new' WHERE id <= 2; INSERT INTO twins VALUES (4, 'later');
millrace> EXEC sys.sp_cdc_verify 'FINANCE';
----
ERROR 50019: ...its source has changed since...@repair = 1...

# A repair gets past the drift that stops a subscription.
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50017: ...

millrace> EXEC sys.sp_cdc_verify 'FINANCE', 'public.t', 1;
----
NOTICE: ...count as differences.
public.t|100|1|0|1|2

source>   UPDATE t SET u = -u WHERE id <= 3;
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_verify 'FINANCE', 't twins';
----
public.t|100|0|0|0|0
public.twins|6|0|0|0|0

millrace> EXEC sys.sp_cdc_verify 'FINANCE', 'nothing';
----
ERROR 50002: ...maps no table nothing...

# Where nothing keeps the target's key unique, a repair takes away only the rows that are too many.
source>   CREATE TABLE loose (id int PRIMARY KEY, v text); INSERT INTO loose VALUES (1, 'a'), (2, 'b'), (3, 'c');
target>   CREATE TABLE loose (id int, v text);
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'loose', @key_columns = 'id'; EXEC sys.sp_cdc_wait 'FINANCE';
target>   UPDATE loose SET v = 'x' WHERE id = 3; INSERT INTO loose VALUES (1, 'x'), (2, 'b'), (3, 'y');
millrace> EXEC sys.sp_cdc_verify 'FINANCE', 'loose', 1;
----
public.loose|3|0|3|1|4

compare>  loose

# No key finds a row whose key is NULL.
target>   INSERT INTO loose VALUES (NULL, 'x');
millrace> EXEC sys.sp_cdc_verify 'FINANCE', 'loose', 1;
----
public.loose|3|0|1|0|1

compare>  loose

# A source that is empty is looked at twice, and then believed.
source>   TRUNCATE loose;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
target>   INSERT INTO loose VALUES (1, 'x');
millrace> EXEC sys.sp_cdc_verify 'FINANCE', 'loose';
----
public.loose|0|0|1|0|0

# A row that the target will not take in any way stops the repair, which goes on once that is put right.
source>   INSERT INTO loose VALUES (1, 'a');
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
target>   DELETE FROM loose WHERE v = 'a'; ALTER TABLE loose ADD CONSTRAINT picky CHECK (v <> 'a');
millrace> EXEC sys.sp_cdc_verify 'FINANCE', 'loose', 1;
----
ERROR 50017: ...cannot repair public.loose...picky...Change the target table...

target>   ALTER TABLE loose DROP CONSTRAINT picky;
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
compare>  loose

# A whole schema can be named wherever a list of tables can.
millrace> EXEC sys.sp_cdc_change_mapping 'FINANCE', 'public.*', @on_invalid = 'null'; EXEC sys.sp_cdc_readd_table 'FINANCE', 'public.*'; EXEC sys.sp_cdc_verify 'FINANCE', 'public.*';
----
public.audited|NULL|NULL|NULL|NULL|NULL
public.loose|1|0|0|0|0
public.shaped|2|0|0|0|0
public.soft|2|0|0|0|0
public.t|100|0|0|0|0
public.twins|6|0|0|0|0

millrace> EXEC sys.sp_cdc_park_table 'FINANCE', 'public.*'; SELECT DISTINCT status, on_invalid FROM sys.cdc_table_mappings;
----
PARKED|null

millrace> EXEC sys.sp_cdc_mark_capture_point 'FINANCE', 'public.*'; SELECT DISTINCT status FROM sys.cdc_table_mappings;
----
ACTIVE
