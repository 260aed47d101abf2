# The source's constraints can be looser than they look, or become so.
source>   CREATE DOMAIN positive AS int;
          CREATE TABLE t (id int PRIMARY KEY, n positive, v text NOT NULL); INSERT INTO t VALUES (1, -1, 'old');
source>   ALTER DOMAIN positive ADD CHECK (VALUE > 0) NOT VALID;

# A row from before a check that was never validated is copied all the same.
include>  setup/mirror.sql
source>   UPDATE t SET v = 'new';
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *

# A NOT NULL that the source drops is dropped on the target too.
source>   ALTER TABLE t ALTER v DROP NOT NULL; INSERT INTO t VALUES (702, 2, NULL);
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *
