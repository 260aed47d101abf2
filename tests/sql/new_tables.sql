source>   CREATE TABLE old (id int PRIMARY KEY); CREATE TABLE unwanted (id int PRIMARY KEY);
include>  setup/mirror.sql
millrace> EXEC sys.sp_cdc_unmap_table 'FINANCE', 'unwanted';

# A new table is mapped and copied, unless that would clear rows that someone has put on the target.
target>   CREATE TABLE taken (id int PRIMARY KEY); INSERT INTO taken VALUES (1);
source>   CREATE TABLE new (id int PRIMARY KEY); INSERT INTO new VALUES (1); CREATE TABLE taken (id int PRIMARY KEY);
millrace> EXEC sys.sp_cdc_wait 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE'; SELECT source_table, status FROM sys.cdc_table_mappings;
----
public.new|ACTIVE
public.old|ACTIVE

compare>  new
millrace> SELECT message FROM sys.cdc_events WHERE severity = 'WARNING';
----
the new table public.taken is not mapped: public.taken already holds rows on the target...

# With 'stop', an event names it.
millrace> EXEC sys.sp_cdc_change_subscription 'FINANCE', 'stop';
source>   CREATE TABLE later (id int PRIMARY KEY); DROP TABLE taken;
millrace> EXEC sys.sp_cdc_wait 'FINANCE'; SELECT severity, message FROM sys.cdc_events WHERE source_table = 'public.later';
----
WARNING|the new table public.later is not mapped...

millrace> EXEC sys.sp_cdc_end_replication 'FINANCE'; EXEC sys.sp_cdc_change_subscription 'FINANCE', 'follow'; EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
compare>  later

millrace> EXEC sys.sp_cdc_unmap_table 'FINANCE', 'public.*';
source>   CREATE TABLE last (id int PRIMARY KEY);
millrace> EXEC sys.sp_cdc_wait 'FINANCE'; SELECT count(*) FROM sys.cdc_table_mappings;
----
0
