source>   CREATE TABLE t (id int PRIMARY KEY, a int, u uuid, at timestamptz, span interval, n numeric, secret text);
          INSERT INTO t VALUES (1, 1, 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', now(), '1 day', 5, 'hush'), (2, 1, gen_random_uuid(), now(), '1 day', 5, 'hush');
include>  setup/subscribe.sql

# A UUID is compared as one.
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 't', @row_filter = 'u = "junk"';
----
ERROR 50001: ...is not a UUID...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 't', @row_filter = 'u IN ("A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11")';

# A created target gets a fitting column for each derived one.
millrace> EXEC sys.sp_cdc_add_derived_column 'FINANCE', 't', 'ctid', 'a';
----
ERROR 50001: public.t cannot have a column named ctid...

millrace> EXEC sys.sp_cdc_add_derived_column 'FINANCE', 't', 'd', '%VAR(v, a * 2)', 'smallint'; EXEC sys.sp_cdc_add_derived_column 'FINANCE', 't', 'e', '%VAR(v) + d';
          EXEC sys.sp_cdc_add_derived_column 'FINANCE', 't', 'clock', '%TOTIME(71500)'; EXEC sys.sp_cdc_add_derived_column 'FINANCE', 't', 'moment', 'at'; EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
target>   SELECT id, pg_typeof(d), e, clock, pg_typeof(clock), pg_typeof(moment) FROM t;
----
1|smallint|4|07:15:00|time without time zone|timestamp with time zone

source>   UPDATE t SET a = 100000;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50017: ...derived column d...(id = 1)...

millrace> EXEC sys.sp_cdc_change_derived_column 'FINANCE', 't', 'd', @data_type = 'bigint'; EXEC sys.sp_cdc_change_derived_column 'FINANCE', 't', 'e', 'd + 1'; EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
target>   SELECT d, pg_typeof(d), e FROM t;
----
200000|bigint|200001

# A column that the rows do not have yet is no conflict.
millrace> EXEC sys.sp_cdc_set_conflict_rule 'FINANCE', 't', 'largest_wins', @compare_column = 'span';
----
ERROR 50005: ...interval, whose order...

millrace> EXEC sys.sp_cdc_set_conflict_rule 'FINANCE', 't', 'target_wins'; EXEC sys.sp_cdc_add_derived_column 'FINANCE', 't', 'f', 'a * 10', @evaluation = 'both';
----
NOTICE: Until the next refresh, conflicts are not looked for in ...f.

source>   UPDATE t SET a = 2;
millrace> EXEC sys.sp_cdc_wait 'FINANCE'; EXEC sys.sp_cdc_change_mapping 'FINANCE', 't', @exclude_columns = 'secret'; SELECT count(*) FROM sys.cdc_conflicts;
----
0

# A value that was copied before its column was excluded reaches no message.
target#   ALTER TABLE t ADD CONSTRAINT small CHECK (a < 10);
source>   UPDATE t SET a = 11;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50017: ...cannot update...violates check constraint "small". Make the target take the row...

# A number that is kept as text is compared as a number. A change from before the rule cannot be judged by it.
source>   CREATE TABLE m (id int PRIMARY KEY, n numeric); INSERT INTO m VALUES (1, 5);
millrace> CREATE DATABASE here; USE here; EXEC sys.sp_cdc_add_subscription 'IN', 'shop', 'here'; EXEC sys.sp_cdc_map_table 'IN', 'm'; EXEC sys.sp_cdc_refresh 'IN';
source>   UPDATE m SET n = 6;
millrace> EXEC sys.sp_cdc_set_conflict_rule 'IN', 'm', 'largest_wins', @compare_column = 'n'; EXEC sys.sp_cdc_start_mirror 'IN'; EXEC sys.sp_cdc_wait 'IN';
----
ERROR 50013: ...without its whole before image...source_wins...

millrace> EXEC sys.sp_cdc_set_conflict_rule 'IN', 'm', 'source_wins'; EXEC sys.sp_cdc_start_mirror 'IN'; EXEC sys.sp_cdc_wait 'IN';
          EXEC sys.sp_cdc_set_conflict_rule 'IN', 'm', 'largest_wins', @compare_column = 'n'; UPDATE m SET n = '9';
source>   UPDATE m SET n = 10;
millrace> EXEC sys.sp_cdc_wait 'IN'; SELECT winner FROM sys.cdc_conflicts;
----
source
