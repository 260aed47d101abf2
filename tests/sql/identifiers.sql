source>   CREATE SCHEMA "Odd Schema";
          CREATE TYPE "Odd Schema"."it's a ""type""" AS ENUM ('a');
          CREATE TABLE "Odd Schema"."a.b" ("select" int PRIMARY KEY, "x""; --" text, "$1" "Odd Schema"."it's a ""type""", "%s" int, "é😀" int);
          CREATE TABLE "Odd Schema"."it's \ ""quoted""" ("V" int, v int, "t.v" int, t int, "?" int);
          CREATE TABLE "Odd Schema"."*" (v int);
          CREATE TABLE "Order" (id int PRIMARY KEY); CREATE TABLE "order" (id int PRIMARY KEY); CREATE TABLE "Mixed" (id int PRIMARY KEY);
          CREATE TABLE a23456789_123456789_123456789_123456789_123456789_123456789_123 (id int PRIMARY KEY);
          CREATE TABLE a23456789_123456789_123456789_123456789_123456789_123456789_12x (id int PRIMARY KEY);
          INSERT INTO "Odd Schema"."a.b" VALUES (1, 'x', 'a', 1, 1), (2, 'y', NULL, 2, 2);
          INSERT INTO "Odd Schema"."it's \ ""quoted""" VALUES (1, 2, 3, 4, 5), (2, 1, 3, 4, 5);
          INSERT INTO "Order" VALUES (1); INSERT INTO "order" VALUES (2);
include>  setup/subscribe.sql

# A name matches in any case, unless it is quoted or that would be ambiguous.
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', '"mixed"';
----
ERROR 50002: ...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'ORDER';
----
ERROR 50001: ...Order...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 'PUBLIC.MIXED'; EXEC sys.sp_cdc_map_table 'FINANCE', '"Order"';
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', '"Odd Schema"."a.b"'; EXEC sys.sp_cdc_map_table 'FINANCE', '"Odd Schema"."*"';
millrace> SELECT target_table FROM sys.cdc_table_mappings ORDER BY target_table;
----
Odd Schema.*
Odd Schema.a.b
public.Mixed
public.Order

# The server would cut a longer name, and so give two tables the same one.
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', '"order"', 'a23456789_123456789_123456789_123456789_123456789_123456789_1234';
----
ERROR 50006: ...63...

millrace> EXEC sys.sp_cdc_map_table 'FINANCE', '"Odd Schema".*'; EXEC sys.sp_cdc_map_table 'FINANCE', 'public.*';
millrace> EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *

source>   UPDATE "Odd Schema"."a.b" SET "x""; --" = 'z', "select" = 3 WHERE "select" = 1; DELETE FROM "Odd Schema"."a.b" WHERE "%s" = 2;
          INSERT INTO "Odd Schema"."a.b" VALUES (4, '', 'a', 4, 4);
          UPDATE "Odd Schema"."it's \ ""quoted""" SET t = 0 WHERE "V" = 1; DELETE FROM "Odd Schema"."it's \ ""quoted""" WHERE v = 1;
          TRUNCATE "Order"; INSERT INTO "order" VALUES (3);
          INSERT INTO a23456789_123456789_123456789_123456789_123456789_123456789_12x VALUES (1);
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *

millrace> EXEC sys.sp_cdc_end_replication 'FINANCE'; EXEC sys.sp_cdc_drop_subscription 'FINANCE';
source>   SELECT relname FROM pg_class WHERE relreplident = 'f';
