# Nothing keeps @key_columns unique on the source. Rows that share a key for a moment must not be taken for one.
source>   CREATE TABLE versions (id int, v text); INSERT INTO versions VALUES (1, 'old');
          CREATE TABLE ranks (id int, v text); INSERT INTO ranks VALUES (1, 'a'), (2, 'b');
target>   CREATE TABLE versions (id int PRIMARY KEY, v text); CREATE TABLE ranks (id int, v text);
include>  setup/subscribe.sql
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'versions', @key_columns = 'id'; EXEC sys.sp_cdc_map_table 'FINANCE', 'ranks', @key_columns = 'id';
          EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';

source>   BEGIN; INSERT INTO versions VALUES (1, 'new'); DELETE FROM versions WHERE v = 'old'; COMMIT;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50017: ...public.versions...(id)=(1)...

millrace> EXEC sys.sp_cdc_flag_for_refresh 'FINANCE', 'versions'; EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *

source>   UPDATE ranks SET id = id + 1;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50017: ...public.ranks...(id)=(2)...2 such rows...
