source>   CREATE TABLE t (id int, region text, v int, PRIMARY KEY (id, region)) PARTITION BY LIST (region);
          CREATE TABLE north PARTITION OF t FOR VALUES IN ('n');
          CREATE TABLE south PARTITION OF t FOR VALUES IN ('s') PARTITION BY HASH (id);
          CREATE TABLE south0 PARTITION OF south FOR VALUES WITH (MODULUS 2, REMAINDER 0);
          CREATE TABLE south1 PARTITION OF south FOR VALUES WITH (MODULUS 2, REMAINDER 1);
          CREATE TABLE east (v int, gone int, region text NOT NULL, id int NOT NULL); ALTER TABLE east DROP gone;
          ALTER TABLE t ATTACH PARTITION east FOR VALUES IN ('e');
          ALTER TABLE north REPLICA IDENTITY FULL;
          INSERT INTO t SELECT n, r, 0 FROM generate_series(1, 4) n, unnest('{n,s,e}'::text[]) r;
source>   CREATE TABLE k (n int, v text) PARTITION BY RANGE (n);
          CREATE TABLE k0 PARTITION OF k FOR VALUES FROM (0) TO (10);
          CREATE TABLE k1 PARTITION OF k FOR VALUES FROM (10) TO (20);
          INSERT INTO k VALUES (1, 'a'), (1, 'a'), (11, NULL), (11, NULL);
          CREATE TABLE bare (id int PRIMARY KEY) PARTITION BY LIST (id);

# The target of k is partitioned in another way, and rows in its partitions share positions.
target>   CREATE TABLE k (n int, v text) PARTITION BY LIST (v);
          CREATE TABLE k_a PARTITION OF k FOR VALUES IN ('a'); CREATE TABLE k_rest PARTITION OF k DEFAULT;
include>  setup/mirror.sql

# Only the roots are mapped, and a created target is a plain table.
millrace> SELECT source_table FROM sys.cdc_table_mappings ORDER BY source_table;
----
public.bare
public.k
public.t

target>   SELECT relkind FROM pg_class WHERE relname = 't';
----
r

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'south0';
----
ERROR 50001: ...south0...partition...

# Rows change in place, through a leaf, and from one partition to another.
source>   UPDATE t SET v = 1; UPDATE east SET v = 2 WHERE id = 1; INSERT INTO south VALUES (5, 's', 3); DELETE FROM north WHERE id = 1;
          UPDATE t SET id = id + 10, region = 'e' WHERE region = 's'; UPDATE t SET id = 20 WHERE id = 2 AND region = 'n';
          DELETE FROM k0 WHERE ctid = '(0,1)'; UPDATE k1 SET v = 'a' WHERE ctid = '(0,2)'; UPDATE k SET n = 2 WHERE v IS NULL;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *

# New partitions are followed, keyless ones too.
source>   CREATE TABLE west PARTITION OF t FOR VALUES IN ('w'); INSERT INTO t VALUES (1, 'w', 0), (2, 'w', 0); UPDATE west SET v = 1;
          CREATE TABLE bare1 PARTITION OF bare DEFAULT; INSERT INTO bare VALUES (1);
source>   CREATE TABLE k2 PARTITION OF k FOR VALUES FROM (20) TO (30); INSERT INTO k VALUES (21, 'b'), (21, 'b'), (22, 'c');
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *
source>   DELETE FROM k2 WHERE ctid = '(0,1)'; UPDATE k SET v = 'd' WHERE n = 22; DELETE FROM west WHERE id = 1;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *

# The application can change a keyless partition's rows before Millrace has seen the partition.
source>   CREATE TABLE k3 PARTITION OF k FOR VALUES FROM (30) TO (40); INSERT INTO k VALUES (31, 'e'), (32, 'e');
          UPDATE k SET v = 'f' WHERE n = 31; DELETE FROM k WHERE n = 32;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *

source>   TRUNCATE t, k; INSERT INTO t VALUES (1, 'n', 9);
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *
