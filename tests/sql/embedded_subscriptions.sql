# The mapping types and schema changes, where the source or the target is an embedded database.
millrace> CREATE DATABASE one; CREATE DATABASE two; USE one; SET dialect = 'mysql';
millrace> CREATE TABLE t (id int PRIMARY KEY, a varchar(3) NOT NULL, n int, gone int NOT NULL); INSERT INTO t VALUES (1, 'one', 1, 1), (2, 'two', 2, 2);
millrace> EXEC sys.sp_cdc_add_datastore 'reports', '{target_url}';
          EXEC sys.sp_cdc_add_subscription 'LIKE', 'one', 'two'; EXEC sys.sp_cdc_map_table 'LIKE', 't', @mapping_type = 'soft_delete'; EXEC sys.sp_cdc_start_mirror 'LIKE';
          EXEC sys.sp_cdc_add_subscription 'PAST', 'one', 'two'; EXEC sys.sp_cdc_map_table 'PAST', 't', 'past', 'live_audit'; EXEC sys.sp_cdc_start_mirror 'PAST';
          EXEC sys.sp_cdc_add_subscription 'OUT', 'one', 'reports'; EXEC sys.sp_cdc_map_table 'OUT', 'dbo.*'; EXEC sys.sp_cdc_start_mirror 'OUT';
          EXEC sys.sp_cdc_wait 'LIKE'; EXEC sys.sp_cdc_wait 'PAST'; EXEC sys.sp_cdc_wait 'OUT';
millrace> DELETE FROM t WHERE id = 2;
millrace> ALTER TABLE t ADD ok boolean NOT NULL DEFAULT true AFTER id;
millrace> ALTER TABLE t CHANGE a name varchar(10) NOT NULL;
millrace> ALTER TABLE t MODIFY n bigint;
millrace> ALTER TABLE t DROP gone;
millrace> INSERT INTO t VALUES (3, false, 'three', 5000000000);
millrace> RENAME TABLE t TO u;
millrace> EXEC sys.sp_cdc_wait 'LIKE'; EXEC sys.sp_cdc_wait 'PAST'; EXEC sys.sp_cdc_wait 'OUT'; SELECT count(*) FROM sys.cdc_events WHERE message LIKE 'copied%';
----
3

target>   SELECT * FROM u ORDER BY id;
----
1|one|1|1|t
3|three|5000000000|NULL|f

millrace> SELECT id, name, n, gone, ok, is_deleted FROM two.u ORDER BY id;
----
1|one|1|1|1|0
2|two|2|2|1|1
3|three|5000000000|NULL|0|0

millrace> SELECT audtype, id, name, ok FROM two.past ORDER BY audtime, id;
----
RR|1|one|NULL
RR|2|two|NULL
DL|2|two|NULL
PT|3|three|0

# A column whose values differ from row to row is copied.
millrace> ALTER TABLE u ADD twice int DEFAULT (id * 2);
millrace> EXEC sys.sp_cdc_wait 'LIKE'; EXEC sys.sp_cdc_wait 'OUT'; SELECT id, twice, is_deleted FROM two.u ORDER BY id;
----
1|2|0
2|NULL|1
3|6|0

# A narrower type empties a plain target first. One that keeps history stays as wide as it was.
millrace> UPDATE u SET name = 'x'; ALTER TABLE u MODIFY name varchar(2);
millrace> EXEC sys.sp_cdc_wait 'LIKE'; EXEC sys.sp_cdc_wait 'OUT'; SELECT name FROM two.u ORDER BY id;
----
x
two
x

target>   SELECT id, name, twice, (SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'u'::regclass AND attname = 'name') FROM u ORDER BY id;
----
1|x|2|character varying(2)
3|x|6|character varying(2)

# An embedded target's foreign keys order the refresh, and follow a rename.
millrace> CREATE TABLE child (id int PRIMARY KEY, p int); CREATE TABLE parent (id int PRIMARY KEY); USE two;
          CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child (id int PRIMARY KEY, p int, FOREIGN KEY (p) REFERENCES parent (id)); USE one;
millrace> EXEC sys.sp_cdc_add_subscription 'KEYS', 'one', 'two'; EXEC sys.sp_cdc_map_table 'KEYS', 'child'; EXEC sys.sp_cdc_map_table 'KEYS', 'parent';
          EXEC sys.sp_cdc_start_mirror 'KEYS'; EXEC sys.sp_cdc_wait 'KEYS';
millrace> RENAME TABLE parent TO root; EXEC sys.sp_cdc_wait 'KEYS'; SELECT source_table FROM sys.cdc_refresh_order WHERE subscription = 'KEYS';
----
dbo.root
dbo.child
