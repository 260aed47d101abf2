# The copy and the stream give a parent its own rows, and a child's rows to the child.
source>   CREATE TABLE parent (id int PRIMARY KEY, v int);
          CREATE TABLE child (extra text) INHERITS (parent);
          CREATE TABLE outsider () INHERITS (parent);
          INSERT INTO parent VALUES (1, 0); INSERT INTO child VALUES (1, 0, 'same key'); INSERT INTO outsider VALUES (1, 0);
include>  setup/subscribe.sql
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'parent'; EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';

# The keyless children are not published with it, which would make this update fail.
source>   UPDATE parent SET v = 1;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
target>   SELECT * FROM parent;
----
1|1

# Nor does a change to the target's parent reach the target's children.
target#   CREATE TABLE child (extra text) INHERITS (parent); ALTER TABLE child OWNER TO {target_role};
          CREATE TABLE local () INHERITS (parent); INSERT INTO local VALUES (1, -1), (2, -1);
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'child'; EXEC sys.sp_cdc_wait 'FINANCE';
source>   UPDATE ONLY parent SET v = 2; INSERT INTO parent VALUES (2, 2);
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
source>   DELETE FROM parent WHERE id = 2; UPDATE child SET v = 3;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  parent child
millrace> EXEC sys.sp_cdc_flag_for_refresh 'FINANCE', 'parent'; EXEC sys.sp_cdc_wait 'FINANCE';
compare>  parent child
source>   TRUNCATE ONLY parent;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
target>   SELECT tableoid::regclass, id, v FROM parent ORDER BY v, id;
----
local|1|-1
local|2|-1
child|1|3
