# Each database has defaults that change how values are written and read. None may reach the data.
source>   CREATE TYPE mix AS (d date, z timestamptz, i interval, f float8, b bytea, s text);
          CREATE TABLE t (id int PRIMARY KEY, d date, z timestamptz, i interval, f float8, b bytea, x xml, a text[], m mix, c regclass);
          CREATE TABLE k (LIKE t);
          CREATE VIEW sample AS SELECT d, z, i, f, b, 'text <b/>'::xml, ARRAY[NULL, 'NULL', 'é\'], (d, z, i, f, b, 'é\')::mix, 'k'::regclass
          FROM (VALUES ('2024-02-03'::date, '2024-10-27 01:30+00'::timestamptz, '-1 day -2 hours'::interval, 0.1::float8 + 0.2, '\x005c'::bytea),
                       ('0044-03-15 BC', '2024-10-27 00:30+00', '-1 year 2 days', 1e-310, '\xff')) AS v (d, z, i, f, b);
          INSERT INTO t SELECT row_number() OVER (), * FROM sample; INSERT INTO k TABLE t;
source#   ALTER DATABASE {source_db} SET DateStyle = 'SQL, DMY';
          ALTER DATABASE {source_db} SET IntervalStyle = 'sql_standard';
          ALTER DATABASE {source_db} SET TimeZone = 'Europe/Dublin';
          ALTER DATABASE {source_db} SET extra_float_digits = -5;
          ALTER DATABASE {source_db} SET bytea_output = 'escape';
          ALTER DATABASE {source_db} SET client_encoding = 'LATIN1';
          ALTER DATABASE {source_db} SET standard_conforming_strings = off;
          ALTER DATABASE {source_db} SET quote_all_identifiers = on;
          ALTER ROLE {source_role} SET default_transaction_isolation = 'serializable';
target#   ALTER DATABASE {target_db} SET DateStyle = 'Postgres, MDY';
          ALTER DATABASE {target_db} SET IntervalStyle = 'iso_8601';
          ALTER DATABASE {target_db} SET TimeZone = 'Asia/Kolkata';
          ALTER DATABASE {target_db} SET extra_float_digits = 0;
          ALTER DATABASE {target_db} SET client_encoding = 'WIN1251';
          ALTER DATABASE {target_db} SET standard_conforming_strings = off;
          ALTER DATABASE {target_db} SET lc_monetary = 'POSIX';
          ALTER DATABASE {target_db} SET array_nulls = off;
          ALTER DATABASE {target_db} SET xmloption = 'document';
          ALTER DATABASE {target_db} SET transform_null_equals = on;
          ALTER ROLE {target_role} SET default_transaction_isolation = 'repeatable read';
include>  setup/mirror.sql

# A keyless update finds its row only if the stream gives the very values that the copy gave.
source>   UPDATE k SET id = id + 10; INSERT INTO t SELECT 10 + row_number() OVER (), * FROM sample; UPDATE t SET id = -id WHERE id < 10;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *

# A machine may have no locale that writes money differently, so a check reads the setting itself.
target#   ALTER TABLE t ADD CHECK (current_setting('lc_monetary') = 'C') NOT VALID;
source>   UPDATE t SET f = 0;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *
