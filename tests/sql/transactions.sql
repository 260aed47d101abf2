# With so little memory, the source spills or streams each of these transactions before it ends.
source#   ALTER ROLE {source_role} SET logical_decoding_work_mem = '64kB';
source>   CREATE TABLE k (step text, n int);
include>  setup/mirror.sql

source>   BEGIN; INSERT INTO k SELECT 'aborted', generate_series(1, 3000); TRUNCATE k; ROLLBACK;
source>   BEGIN;
          INSERT INTO k SELECT 'before', generate_series(1, 3000);
          SAVEPOINT outer_part;
            INSERT INTO k SELECT 'undone', generate_series(1, 3000);
            SAVEPOINT inner_part; DELETE FROM k WHERE step = 'before'; RELEASE inner_part;
          ROLLBACK TO outer_part;
          SAVEPOINT kept; INSERT INTO k SELECT 'released', generate_series(1, 3000); RELEASE kept;
          SAVEPOINT ddl; ALTER TABLE k ADD undone int; INSERT INTO k VALUES ('undone', 1, 1); ROLLBACK TO ddl;
          INSERT INTO k VALUES ('after', 1);
          COMMIT;

# More subtransactions than a backend keeps track of, half of which fail.
source>   DO $$ BEGIN
            FOR n IN 1..200 LOOP
              BEGIN INSERT INTO k VALUES ('loop', n); PERFORM 1 / (n % 2); EXCEPTION WHEN division_by_zero THEN END;
            END LOOP;
          END $$;

# What is not a change to a mapped table passes without harm.
source>   CREATE SCHEMA other; CREATE TABLE other.t AS SELECT 1 AS v; CREATE SEQUENCE other.s; INSERT INTO k VALUES ('beside DDL', nextval('other.s'));
source>   DO $$ BEGIN
            PERFORM pg_logical_emit_message(true, 'another program', 'hello'), pg_logical_emit_message(false, 'another program', '\x00ff'::bytea);
          END $$;
source#   DO $$ BEGIN
            PERFORM pg_replication_origin_create('{source_db}');
            PERFORM pg_replication_origin_session_setup('{source_db}');
          END $$;
source#   INSERT INTO k VALUES ('from upstream', 1);
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
target>   SELECT step, count(*) FROM k GROUP BY 1 ORDER BY 1;
----
after|1
before|3000
beside DDL|1
from upstream|1
loop|100
released|3000

compare>  k
source#   DO $$ BEGIN PERFORM pg_replication_origin_session_reset(); PERFORM pg_replication_origin_drop('{source_db}'); END $$;
