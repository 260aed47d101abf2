source>   CREATE TABLE k (a int, b text);
          INSERT INTO k VALUES (1, NULL), (1, NULL), (1, NULL), (NULL, NULL), (NULL, NULL), (1, ''), (2, 'x'), (2, 'x');
source#   CREATE EXTENSION citext;
target#   CREATE EXTENSION citext;
source>   CREATE TABLE alike (n numeric, f float8, i interval, c citext, p bpchar, j jsonb, a numeric[], r numrange, b box);
          INSERT INTO alike (n) VALUES (1.0), (1.00), (1);
          INSERT INTO alike (f) VALUES ('0'), ('-0');
          INSERT INTO alike (i) VALUES ('1 day'), ('24 hours');
          INSERT INTO alike (c) VALUES ('a'), ('A');
          INSERT INTO alike (p) VALUES ('a'), ('a ');
          INSERT INTO alike (j) VALUES ('1.0'), ('1.00');
          INSERT INTO alike (a) VALUES ('{1.0}'), ('{1.00}');
          INSERT INTO alike (r) VALUES ('[1.0,2)'), ('[1.00,2)');
          INSERT INTO alike (b) VALUES ('(2,2),(0,0)'), ('(4,1),(0,0)');
source>   CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
          CREATE TABLE collated (s text COLLATE any_case); INSERT INTO collated VALUES ('a'), ('A');
target>   CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
source>   CREATE TYPE pair AS (x int, y int);
          CREATE TABLE nulls (p pair); INSERT INTO nulls VALUES (NULL), ('(,)'), ('(1,)');
include>  setup/mirror.sql

# One change touches one of several identical rows, and NULL matches NULL.
source>   DELETE FROM k WHERE ctid IN ('(0,1)', '(0,4)'); UPDATE k SET b = 'y' WHERE ctid = '(0,7)';
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  k
source>   UPDATE k SET a = a; UPDATE k SET a = a + 1; INSERT INTO k SELECT * FROM k; DELETE FROM k WHERE a = 2 AND b IS NULL;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  k

# Of rows that are equal, the identical one goes. Each is the later of its kind, which a match by = would miss.
source>   DELETE FROM alike WHERE n::text = '1.00' OR f::text = '-0' OR i::text = '24:00:00' OR c::text = 'A' OR octet_length(p) = 2
            OR j::text = '1.00' OR a::text = '{1.00}' OR r::text = '[1.00,2)' OR b::text = '(4,1),(0,0)';
          DELETE FROM nulls WHERE p::text = '(,)'; DELETE FROM collated WHERE ascii(s) = 65;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
target>   SELECT count(*) FROM alike;
----
10

compare>  *

# An update to an equal value is still a change.
source>   UPDATE alike SET n = n * 1.000, c = upper(c), f = -f;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *
