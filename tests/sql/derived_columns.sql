source>   CREATE TABLE t (id int PRIMARY KEY, first text, last varchar(20), price numeric(8,2), qty int, card text, big text);
          ALTER TABLE t ALTER big SET STORAGE EXTERNAL; CREATE TABLE other (amount numeric(12,3));
          INSERT INTO t VALUES (1, 'ann', 'lee', 0.10, 3, '4111-1111', repeat('x', 9000));
target>   CREATE TABLE t (id int PRIMARY KEY, name text, total numeric, size int, tail text, origin text, was int, qty int);
include>  setup/subscribe.sql
millrace> EXEC sys.sp_cdc_map_table 'FINANCE', 't', @exclude_columns = 'card';

# An expression is verified before it is saved, and can be verified by itself.
millrace> EXEC sys.sp_cdc_verify_expression 'FINANCE', 't', 'price * qty';
----
decimal|NULL|...|2

millrace> EXEC sys.sp_cdc_verify_expression 'FINANCE', 't', '%UPPER(frist)';
----
ERROR 50001: ...frist...character 8...

millrace> EXEC sys.sp_cdc_add_derived_column 'FINANCE', 't', 'name', '%GETCOL(a, b)';
----
ERROR 50005: ...%GETCOL...

millrace> EXEC sys.sp_cdc_add_derived_column 'FINANCE', 't', 'name', 'first', 'date';
----
ERROR 50001: ...date...

millrace> EXEC sys.sp_cdc_add_derived_column 'FINANCE', 't', 'Price', '1';
----
ERROR 50003: ...already has a column price...

millrace> EXEC sys.sp_cdc_add_derived_column 'FINANCE', 't', 'name', '%CONCAT(%PROPER(first), " ", UPPER(last))', 'varchar', 12, @description = 'For letters';
          EXEC sys.sp_cdc_add_derived_column 'FINANCE', 't', 'total', 'price * qty', @copy_column = 'public.other.amount', @evaluation = 'both';
          EXEC sys.sp_cdc_add_derived_column 'FINANCE', 't', 'size', 'LENGTH(big) + qty', @copy_column = 'qty';
          EXEC sys.sp_cdc_add_derived_column 'FINANCE', 't', 'last4', 'CAST(RIGHT(card, 4) AS int)';
----
NOTICE: public.t has no column last4...

millrace> EXEC sys.sp_cdc_add_derived_column 'FINANCE', 't', 'NAME', '1';
----
ERROR 50003: ...already has a column name...

millrace> SELECT name, data_type, length, sys.cdc_derived_columns.precision, scale, evaluation, description FROM sys.cdc_derived_columns;
----
name|varchar|12|NULL|NULL|after|For letters
total|numeric|NULL|12|3|both|NULL
size|integer|NULL|10|0|after|NULL
last4|...|NULL|...|0|after|NULL

# A target column takes a rename, a constant or an expression. The copy and the stream agree.
millrace> EXEC sys.sp_cdc_map_column 'FINANCE', 't', 'tail', '"#" || last4'; EXEC sys.sp_cdc_map_column 'FINANCE', 't', 'origin', '&SYSTEM'; EXEC sys.sp_cdc_map_column 'FINANCE', 't', 'was', '%BEFORE(qty)';
          EXEC sys.sp_cdc_map_column 'FINANCE', 't', 'qty', NULL; EXEC sys.sp_cdc_reassign_table 'FINANCE', 't'; EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
source>   INSERT INTO t SELECT 2, first, last, price, qty, card, big FROM t; INSERT INTO t (id) VALUES (3);
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
target>   SELECT * FROM t ORDER BY id;
----
1|Ann LEE|0.300|9003|#1111|shop|NULL|NULL
2|Ann LEE|0.300|9003|#1111|shop|NULL|NULL
3|NULL|NULL|NULL|NULL|shop|NULL|NULL

# An update that leaves a large value alone does not log it, so the source was set up to.
source>   UPDATE t SET qty = 4 WHERE id = 1;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
target>   SELECT size, was FROM t WHERE id = 1;
----
9004|3

# A result that does not fit stops it with the row's key. Once the expression is changed, nothing is lost.
source>   UPDATE t SET first = 'bartholomew' WHERE id = 2; DELETE FROM t WHERE id = 3;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50017: ...derived column name for the row (id = 2) of public.t...

millrace> EXEC sys.sp_cdc_change_derived_column 'FINANCE', 't', 'name', 'LEFT(first, 4)'; EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
----
NOTICE: public.t needs a refresh for the rows that it has already...

target>   SELECT id, name FROM t ORDER BY id;
----
1|Ann LEE
2|bart

# An excluded column's value reaches no message.
source>   UPDATE t SET card = 'secret' WHERE id = 1;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50017: ...last4 for the row (id = 1)...not shown...

millrace> SELECT count(*) FROM sys.cdc_events WHERE message LIKE '%cret%';
----
0

millrace> EXEC sys.sp_cdc_map_column 'FINANCE', 't', 'tail', 'card';
----
ERROR 50001: column card of public.t is excluded...

millrace> EXEC sys.sp_cdc_drop_derived_column 'FINANCE', 't', 'last4';
----
ERROR 50004: ...used by the expression for column tail...

millrace> EXEC sys.sp_cdc_map_column 'FINANCE', 't', 'tail', 'last'; EXEC sys.sp_cdc_drop_derived_column 'FINANCE', 't', 'last4'; EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';

# Expressions follow a rename. A column that one of them reads cannot just go.
source>   ALTER TABLE t RENAME first TO "given name"; UPDATE t SET "given name" = 'cy' WHERE id = 1;
millrace> EXEC sys.sp_cdc_wait 'FINANCE'; SELECT expression FROM sys.cdc_derived_columns WHERE name = 'name';
----
LEFT([given name], 4)

source>   ALTER TABLE t DROP price;
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
----
ERROR 50016: ...column price was dropped, and derived column total reads that...

millrace> EXEC sys.sp_cdc_drop_derived_column 'FINANCE', 't', 'total'; EXEC sys.sp_cdc_start_mirror 'FINANCE'; EXEC sys.sp_cdc_wait 'FINANCE';
target>   SELECT name, total, tail FROM t WHERE id = 1;
----
cy|0.400|lee

# A copied column lends its length too. A change keeps what it does not name.
millrace> EXEC sys.sp_cdc_end_replication 'FINANCE'; EXEC sys.sp_cdc_add_derived_column 'FINANCE', 't', 'family', 'last', @copy_column = 'last', @description = 'Kept', @evaluation = 'both';
          EXEC sys.sp_cdc_change_derived_column 'FINANCE', 't', 'family', 'UPPER(last)';
          EXEC sys.sp_cdc_add_derived_column 'FINANCE', 't', 'wider', 'qty', 'decimal', @precision = 8, @scale = 2; EXEC sys.sp_cdc_change_derived_column 'FINANCE', 't', 'wider', @precision = 12;
          EXEC sys.sp_cdc_add_derived_column 'FINANCE', 't', 'finer', 'qty', 'decimal(8,2)'; EXEC sys.sp_cdc_change_derived_column 'FINANCE', 't', 'finer', @scale = 4;
          EXEC sys.sp_cdc_add_derived_column 'FINANCE', 't', 'lent', 'qty', @copy_column = 'other.amount', @precision = 20;
          EXEC sys.sp_cdc_add_derived_column 'FINANCE', 't', 'own', 'qty * 1.25'; EXEC sys.sp_cdc_change_derived_column 'FINANCE', 't', 'own', @precision = 30;
millrace> SELECT name, length, sys.cdc_derived_columns.precision, scale, evaluation, description FROM sys.cdc_derived_columns WHERE name NOT IN ('name', 'size');
----
family|20|NULL|NULL|both|Kept
wider|NULL|12|2|after|NULL
finer|NULL|8|4|after|NULL
lent|NULL|20|3|after|NULL
own|NULL|30|2|after|NULL

millrace> EXEC sys.sp_cdc_verify_expression 'FINANCE', 't', '(qty + ';
----
ERROR 50001: ...character 8...

millrace> EXEC sys.sp_cdc_add_derived_column 'FINANCE', 't', 'never', 'qty', @evaluation = 'before';
----
ERROR 50001: ...'after' or 'both'...

millrace> EXEC sys.sp_cdc_add_derived_column 'FINANCE', 't', 'never', 'qty', @copy_column = 'other.nothing';
----
ERROR 50002: public.other has no column nothing...
