source>   CREATE TABLE t (id int PRIMARY KEY, v text NOT NULL, big text); ALTER TABLE t ALTER big SET STORAGE EXTERNAL;
          CREATE TABLE a (LIKE t INCLUDING ALL); CREATE TABLE s (LIKE t INCLUDING ALL); CREATE TABLE k (v text);
          INSERT INTO t SELECT n, 'old', repeat(n::text, 9000) FROM generate_series(1, 4) n;
          INSERT INTO a SELECT * FROM t WHERE id = 1; INSERT INTO s SELECT * FROM t; INSERT INTO k VALUES ('x'), ('x'), ('y');
target>   CREATE TABLE keyed (id int PRIMARY KEY, v text);
include>  setup/subscribe.sql
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'k', @mapping_type = 'soft_delete';
----
ERROR 50001: soft_delete needs a key...@key_columns...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 's', 'keyed', 'soft_delete';
----
ERROR 50014: public.keyed has no column is_deleted...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'a', 'keyed', 'live_audit';
----
ERROR 50014: public.keyed cannot be an audit table...keyed_pkey...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 't', @mapping_type = 'adaptive_apply'; EXEC sys.sp_cdc_map_table 'FINANCE', 'k', @mapping_type = 'ADAPTIVE_APPLY';
          EXEC sys.sp_cdc_map_table 'FINANCE', 'a', @mapping_type = 'live_audit'; EXEC sys.sp_cdc_map_table 'FINANCE', 's', @mapping_type = 'soft_delete'; EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';

# Adaptive Apply. An update does not log a large value that it leaves alone, so a missing row gets that from the source.
target>   DELETE FROM t WHERE id IN (1, 4); INSERT INTO t VALUES (5, 'stray', 'stray'), (6, 'stray', 'stray'); DELETE FROM k WHERE v = 'y';
source>   UPDATE t SET v = 'new' WHERE id < 3; UPDATE t SET id = 6 WHERE id = 3; DELETE FROM t WHERE id = 4; INSERT INTO t VALUES (5, 'five');
          UPDATE k SET v = 'z' WHERE v = 'y'; DELETE FROM k WHERE ctid = '(0,1)';
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  t k

# LiveAudit appends each image in order, with the commit's time. A refresh never clears it.
target#   ALTER TABLE a ADD n serial;
target#   GRANT USAGE ON SEQUENCE a_n_seq TO {target_role};
source>   INSERT INTO a VALUES (2, 'two'); UPDATE a SET v = 'new' WHERE id = 1; DELETE FROM a WHERE id = 2;
source>   TRUNCATE a; INSERT INTO a VALUES (3, 'three');
millrace> EXEC sys.sp_cdc_wait 'FINANCE'; EXEC sys.sp_cdc_flag_for_refresh 'FINANCE', 'a'; EXEC sys.sp_cdc_wait 'FINANCE';
target>   SELECT audtype, id, v, length(big), auduser, audtime BETWEEN now() - interval '5 min' AND now() FROM a ORDER BY n;
----
RR|1|old|9000|NULL|t
PT|2|two|NULL|NULL|t
UB|1|old|9000|NULL|t
UP|1|new|9000|NULL|t
DL|2|two|NULL|NULL|t
CR|NULL|NULL|NULL|NULL|t
PT|3|three|NULL|NULL|t
RS|NULL|NULL|NULL|NULL|t
RR|3|three|NULL|NULL|t

millrace> SELECT target_column, expression FROM sys.cdc_column_mappings WHERE expression LIKE '&%';
----
audtype|&ENTTYP
audtime|&TIMSTAMP
auduser|&USER
is_deleted|&ENTTYP = 'DL'

# Soft delete keeps a deleted row's values, and an insert revives it.
source>   DELETE FROM s WHERE id < 3; INSERT INTO s VALUES (2, 'again'), (5, 'brief'); DELETE FROM s WHERE id = 5;
source>   UPDATE s SET id = 7 WHERE id = 3;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
target>   SELECT id, v, length(big), is_deleted FROM s ORDER BY id;
----
1|old|9000|t
2|again|NULL|f
4|old|9000|f
5|brief|NULL|t
7|old|9000|f

# Neither a refresh nor a truncation removes its rows.
millrace> EXEC sys.sp_cdc_park_table 'FINANCE', 's';
source>   DELETE FROM s WHERE id = 4; INSERT INTO s VALUES (1, 'back'), (8, 'new');
millrace> EXEC sys.sp_cdc_flag_for_refresh 'FINANCE', 's'; EXEC sys.sp_cdc_wait 'FINANCE';
target>   SELECT id, v, is_deleted FROM s ORDER BY id;
----
1|back|f
2|again|f
4|old|t
5|brief|t
7|old|f
8|new|f

source>   TRUNCATE s, t; INSERT INTO s VALUES (2, 'last'); INSERT INTO t VALUES (2, 'last');
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
target>   SELECT count(*), string_agg(v, '') FILTER (WHERE NOT is_deleted) FROM s;
----
6|last

compare>  t

# The source logs whole rows only while the audit needs them.
source>   SELECT relname FROM pg_class WHERE relreplident = 'f' ORDER BY 1;
----
a
k

millrace> EXEC sys.sp_cdc_unmap_table 'FINANCE', 'a';
source>   SELECT relname FROM pg_class WHERE relreplident = 'f';
----
k
