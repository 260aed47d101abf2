source>   CREATE TABLE a (id serial PRIMARY KEY); CREATE TABLE b (v int); CREATE TABLE bystander (v int);
          INSERT INTO a VALUES (1), (2); INSERT INTO b VALUES (1); INSERT INTO bystander VALUES (1);
          CREATE SCHEMA other; CREATE TABLE other.unmapped (v int);
millrace> EXEC sys.sp_cdc_add_datastore 'shop', '{source_url}'; EXEC sys.sp_cdc_add_datastore 'reports', '{target_url}';

# A truncation is a change like any other, so it does not stop even this subscription.
millrace> EXEC sys.sp_cdc_add_subscription 'FINANCE', 'shop', 'reports', @on_ddl = 'stop';
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'public.*'; EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';

# It takes its place among the rows, for several tables at once.
source>   INSERT INTO a VALUES (3); UPDATE b SET v = 2; INSERT INTO bystander VALUES (2);
          TRUNCATE a, b, other.unmapped RESTART IDENTITY;
          INSERT INTO a VALUES (1), (3); INSERT INTO b VALUES (3);
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  a b bystander

millrace> EXEC sys.sp_cdc_end_replication 'FINANCE';
source>   TRUNCATE a;
source>   INSERT INTO a VALUES (1), (4);
source>   TRUNCATE a; INSERT INTO a VALUES (4); TRUNCATE a; INSERT INTO a VALUES (5);
source>   UPDATE a SET id = 6; TRUNCATE b;
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
compare>  a b bystander

# CASCADE reaches no table that only the target has.
target#   CREATE TABLE local (a int REFERENCES a); INSERT INTO local VALUES (6);
source>   TRUNCATE a CASCADE;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
target#   SELECT (SELECT count(*) FROM a), (SELECT count(*) FROM local);
----
0|1
