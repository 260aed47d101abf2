# Keys that Go would order differently from the server neither repeat nor lose a row.
source#   CREATE EXTENSION citext;
target#   CREATE EXTENSION citext;
source>   CREATE TABLE composite (a int, b text, PRIMARY KEY (b, a));
          CREATE TABLE bits (id varbit PRIMARY KEY, v int);
          CREATE TABLE any_case (id citext PRIMARY KEY, v int);
          CREATE TABLE cased (id text PRIMARY KEY, v int);
          CREATE TABLE joined (a text, b text, v int, PRIMARY KEY (a, b));
          INSERT INTO composite SELECT n - 5000, (n % 7)::text FROM generate_series(1, 10000) n;
          INSERT INTO bits SELECT n::bit(14), 0 FROM generate_series(1, 3000) n;
          INSERT INTO any_case SELECT CASE n % 2 WHEN 0 THEN upper(md5(n::text)) ELSE md5(n::text) END, 0 FROM generate_series(1, 3000) n;
          INSERT INTO cased VALUES ('a', 0), ('A', 0), ('a ', 0), ('á', 0), (U&'a\0301', 0), ('', 0);
          INSERT INTO joined VALUES ('a', 'bc', 0), ('ab', 'c', 0), ('abc', '', 0), ('', 'abc', 0);
include>  setup/mirror.sql

# Nor are keys that are nearly alike taken for one another.
source>   UPDATE composite SET a = a + 100000 WHERE a % 5 = 0; DELETE FROM bits WHERE get_bit(id, 13) = 1;
          UPDATE any_case SET id = upper(id) WHERE id < '1'; UPDATE any_case SET v = 1 WHERE id < '2';
          UPDATE cased SET v = ascii(id) + octet_length(id); DELETE FROM cased WHERE id = 'A';
          UPDATE joined SET v = length(a) + 1; DELETE FROM joined WHERE a = 'ab';
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *
