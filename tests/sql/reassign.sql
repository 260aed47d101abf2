source>   CREATE TABLE t (id int PRIMARY KEY, a text, b text, c text); INSERT INTO t VALUES (1, 'a', 'b', 'c');
          CREATE TABLE u (id int PRIMARY KEY, v int); CREATE TABLE k (a int, b int); INSERT INTO k VALUES (1, 2);
target>   CREATE TABLE t (id int PRIMARY KEY, a text, b text); CREATE TABLE k (a int);
include>  setup/subscribe.sql
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'public.*'; EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';

# A target that is altered behind the mapping's back stops the subscription, and the error names the cure.
target#   ALTER TABLE t DROP b, ADD "C" text, ADD own int;
source>   INSERT INTO t VALUES (2, 'a', 'b', 'c');
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50014: ...public.t...column b...dmreassigntable...

millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE';
----
ERROR 50014: ...sp_cdc_reassign_table...

# A new column that nothing fills refuses the whole call.
target#   ALTER TABLE u ADD must int NOT NULL;
millrace> EXEC sys.sp_cdc_reassign_table 'FINANCE', @all = 1, @mapping_type = 'adaptive_apply';
----
ERROR 50014: nothing fills column must of public.u...

millrace> SELECT target_column FROM sys.cdc_column_mappings WHERE source_table = 'public.t';
----
id
a
b

millrace> SELECT DISTINCT mapping_type FROM sys.cdc_table_mappings;
----
STANDARD

target#   ALTER TABLE u DROP must;
millrace> EXEC sys.sp_cdc_reassign_table 'FINANCE', 't, u';
----
NOTICE: public.t no longer has its column b mapped.
NOTICE: public.t now has its column C mapped.
NOTICE: public.t needs a refresh for the rows that it has already: run sp_cdc_flag_for_refresh.
NOTICE: The mapping of public.u to public.u stays as it was.

millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
target>   SELECT * FROM t ORDER BY id;
----
1|a|NULL|NULL
2|a|c|NULL

# It works while mirroring. A table without a key is found by all its values, so it is copied again.
target#   ALTER TABLE t ADD b text; ALTER TABLE k ADD b int;
millrace> EXEC sys.sp_cdc_reassign_table 'FINANCE', @all = 1;
----
NOTICE: public.k needs a refresh for that, and has been flagged.

source>   UPDATE t SET b = 'new' WHERE id = 1; UPDATE k SET a = 3;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
target>   SELECT id, b, "C" FROM t ORDER BY id;
----
1|new|c
2|NULL|c

compare>  k

target#   ALTER TABLE u ADD must int NOT NULL;
source>   INSERT INTO u VALUES (1, 1);
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50017: ...must...dmreassigntable...

target#   ALTER TABLE u DROP must;
millrace> EXEC sys.sp_cdc_reassign_table 'FINANCE';
----
ERROR 50001: ...either @source_table or @all = 1...

millrace> EXEC sys.sp_cdc_reassign_table 'FINANCE', 'u', 1;
----
ERROR 50001: ...either @source_table or @all = 1...

millrace> EXEC sys.sp_cdc_reassign_table 'FINANCE', 'u missing';
----
ERROR 50002: ...maps no table missing...

millrace> EXEC sys.sp_cdc_reassign_table 'FINANCE NONE', 'u';
----
ERROR 50002: ...no subscription named NONE...

# The story of -ma and -ms: the target drifts, Standard stops, Adaptive Apply heals it with no refresh.
source>   INSERT INTO u VALUES (2, 2), (3, 3), (9, 9);
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
target>   INSERT INTO u VALUES (4, -1); DELETE FROM u WHERE id IN (2, 3);
source>   INSERT INTO u VALUES (4, 4);
source>   UPDATE u SET v = 20 WHERE id = 2; DELETE FROM u WHERE id = 3;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50017: ...public.u...(id)=(4)...dmreassigntable -ma...

millrace> EXEC sys.sp_cdc_reassign_table 'FINANCE', 'u', @mapping_type = 'adaptive_apply';
----
NOTICE: public.u has gone from the mapping type STANDARD to ADAPTIVE_APPLY.

millrace> EXEC sys.sp_cdc_reassign_table 'FINANCE', 'u', @mapping_type = 'adaptive_apply'; EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
compare>  u
millrace> SELECT mapping_type, status, rows_copied FROM sys.cdc_table_mappings WHERE source_table = 'public.u';
----
ADAPTIVE_APPLY|ACTIVE|0

millrace> EXEC sys.sp_cdc_reassign_table 'FINANCE', @all = 1, @mapping_type = 'standard';
----
NOTICE: public.u has gone from the mapping type ADAPTIVE_APPLY to STANDARD.

target>   DELETE FROM u WHERE id = 9;
source>   UPDATE u SET v = 0;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50017: ...(id)=(9)...

# The other types cannot be switched, and one refusal leaves every subscription as it was.
millrace> EXEC sys.sp_cdc_add_subscription 'OTHER', 'shop', 'reports';
          EXEC sys.sp_cdc_map_table 'OTHER', 't', 'past.t', 'live_audit'; EXEC sys.sp_cdc_map_table 'OTHER', 'u', 'loose.u', 'adaptive_apply';
millrace> EXEC sys.sp_cdc_reassign_table 'FINANCE OTHER', 't', @mapping_type = 'adaptive_apply';
----
ERROR 50005: User attempted to change the mapping type for target table past.t from LIVE_AUDIT to ADAPTIVE_APPLY. This is not supported.

millrace> EXEC sys.sp_cdc_reassign_table 'OTHER', 't', @mapping_type = 'standard';
----
ERROR 50005: User attempted to change the mapping type for target table past.t from LIVE_AUDIT to STANDARD. This is not supported.

millrace> EXEC sys.sp_cdc_reassign_table 'OTHER', 'u', @mapping_type = 'standard';
----
ERROR 50005: User attempted to change the mapping type for target table loose.u from ADAPTIVE_APPLY to STANDARD, but the mapping type was not previously a standard mapping. This is not supported.

millrace> EXEC sys.sp_cdc_reassign_table 'finance,other', 'k u', @mapping_type = 'adaptive_apply';
millrace> SELECT subscription, source_table, mapping_type FROM sys.cdc_table_mappings;
----
FINANCE|public.k|ADAPTIVE_APPLY
FINANCE|public.t|STANDARD
FINANCE|public.u|ADAPTIVE_APPLY
OTHER|public.t|LIVE_AUDIT
OTHER|public.u|ADAPTIVE_APPLY

source>   CREATE TABLE s (id int PRIMARY KEY);
millrace> EXEC sys.sp_cdc_map_table 'OTHER', 's', 'past.s', 'soft_delete'; EXEC sys.sp_cdc_reassign_table 'OTHER', 's', @mapping_type = 'adaptive_apply';
----
ERROR 50005: User attempted to change the mapping type for target table past.s from SOFT_DELETE to ADAPTIVE_APPLY. This is not supported.

# A column's new type is read too. The call works from any database, and takes a whole schema.
target#   ALTER TABLE loose.u ALTER v TYPE bigint;
millrace> USE msdb; EXEC sys.sp_cdc_reassign_table 'OTHER', 'public.*';
          SELECT data_type FROM sys.cdc_column_mappings WHERE subscription = 'OTHER' AND source_table = 'public.u' AND target_column = 'v';
----
bigint
