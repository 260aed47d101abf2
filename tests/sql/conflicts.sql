source>   CREATE TABLE s (id int PRIMARY KEY, v numeric(5,1), note text); INSERT INTO s SELECT n, 10 FROM generate_series(1, 6) n;
          CREATE TABLE t (LIKE s INCLUDING ALL); CREATE TABLE l (LIKE s INCLUDING ALL); CREATE TABLE m (LIKE s INCLUDING ALL); CREATE TABLE k (v int);
          INSERT INTO t TABLE s; INSERT INTO l TABLE s; INSERT INTO m TABLE s;
target>   CREATE TABLE s (id bigint PRIMARY KEY, v numeric(9,3), note text, twice numeric);
include>  setup/subscribe.sql
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'public.*'; EXEC sys.sp_cdc_add_derived_column 'FINANCE', 's', 'twice', 'v * 2';
millrace> EXEC sys.sp_cdc_set_conflict_rule 'FINANCE', 'k', 'source_wins';
----
ERROR 50001: a conflict rule needs a key...

millrace> EXEC sys.sp_cdc_set_conflict_rule 'FINANCE', 's', 'largest_wins';
----
ERROR 50001: ...@compare_column...

millrace> EXEC sys.sp_cdc_set_conflict_rule 'FINANCE', 's', 'source_wins', 'v twice';
----
ERROR 50001: the conflict rule compares column twice...'both'...

millrace> EXEC sys.sp_cdc_set_conflict_rule 'FINANCE', 's', 'source_wins'; EXEC sys.sp_cdc_set_conflict_rule 'FINANCE', 't', 'target_wins', 'v';
          EXEC sys.sp_cdc_set_conflict_rule 'FINANCE', 'l', 'largest_wins', @compare_column = 'v'; EXEC sys.sp_cdc_set_conflict_rule 'FINANCE', 'm', 'smallest_wins', @compare_column = 'v'; EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';

# Each table meets the same: 1 is untouched, 2 and 3 were changed, 4 and 5 are missing, 6 has another note, and 7 is there already.
target>   DO $$ DECLARE t text; BEGIN FOREACH t IN ARRAY '{s,t,l,m}'::text[] LOOP EXECUTE replace(
              'UPDATE @ SET v = 30 WHERE id = 2; UPDATE @ SET v = 9 WHERE id = 3; DELETE FROM @ WHERE id IN (4, 5);
              UPDATE @ SET note = ''x'' WHERE id = 6; INSERT INTO @ VALUES (7, 20)', '@', t); END LOOP; END $$;
source>   DO $$ DECLARE t text; BEGIN FOREACH t IN ARRAY '{s,t,l,m}'::text[] LOOP EXECUTE replace(
              'UPDATE @ SET v = 20 WHERE id IN (1, 2, 4, 6); DELETE FROM @ WHERE id IN (3, 5); INSERT INTO @ VALUES (7, 20, ''tie'')', '@', t); END LOOP; END $$;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
target>   SELECT name, string_agg(concat(id, '=', v::int, note), ' ' ORDER BY id)
          FROM (SELECT 's' AS name, id, v, note FROM s UNION SELECT 't', * FROM t UNION SELECT 'l', * FROM l UNION SELECT 'm', * FROM m) x GROUP BY 1 ORDER BY 1;
----
l|1=20 2=30 4=20 6=20 7=20
m|1=20 2=20 3=9 6=10x 7=20
s|1=20 2=20 4=20 6=20 7=20tie
t|1=20 2=30 3=9 6=20 7=20

millrace> SELECT source_table, rule, count(*) FROM sys.cdc_conflicts GROUP BY source_table, rule ORDER BY 1;
----
public.l|largest_wins|6
public.m|smallest_wins|6
public.s|source_wins|6
public.t|target_wins|5

millrace> SELECT conflict, source_row, target_row, winning_row FROM sys.cdc_conflicts WHERE source_table = 'public.l' AND operation = 'update' AND source_row NOT LIKE '%"6"%';
----
images differ|{"id": "2", "v": "20.0", "note": null}|{"id": "2", "v": "30.0", "note": null}|{"id": "2", "v": "30.0", "note": null}
key missing|{"id": "4", "v": "20.0", "note": null}|NULL|{"id": "4", "v": "20.0", "note": null}

# A conflict in a transaction that does not commit is not on record, and is there once when it does.
target#   ALTER TABLE k ADD CONSTRAINT closed CHECK (false); INSERT INTO s VALUES (8);
source>   INSERT INTO s VALUES (8); INSERT INTO k VALUES (1);
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50017: ...public.k...

target#   ALTER TABLE k DROP CONSTRAINT closed;
millrace> SELECT count(*) FROM sys.cdc_conflicts;
----
23

millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE'; SELECT count(*) FROM sys.cdc_conflicts;
----
24

# Without a rule it is an error again, and the other mapping types take none.
millrace> EXEC sys.sp_cdc_set_conflict_rule 'FINANCE', 't', 'none';
source>   INSERT INTO t VALUES (3);
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50017: ...public.t...

millrace> EXEC sys.sp_cdc_reassign_table 'FINANCE', 't', @mapping_type = 'adaptive_apply'; EXEC sys.sp_cdc_set_conflict_rule 'FINANCE', 't', 'source_wins';
----
ERROR 50005: ...Standard...

# A derived column that is evaluated for both images shows a conflict by itself.
millrace> EXEC sys.sp_cdc_change_derived_column 'FINANCE', 's', 'twice', @evaluation = 'both'; EXEC sys.sp_cdc_set_conflict_rule 'FINANCE', 's', 'target_wins', 'twice';
          EXEC sys.sp_cdc_flag_for_refresh 'FINANCE', 's'; EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
target>   UPDATE s SET twice = 0 WHERE id = 2;
source>   UPDATE s SET v = 21 WHERE id IN (1, 2);
millrace> EXEC sys.sp_cdc_wait 'FINANCE'; SELECT conflict, winner FROM sys.cdc_conflicts WHERE source_table = 'public.s' AND rule = 'target_wins' AND conflict_time > '2020-01-01';
----
images differ|target

target>   SELECT id, twice::int FROM s WHERE id < 3 ORDER BY id;
----
1|42
2|0
