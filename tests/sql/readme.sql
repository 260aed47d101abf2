# The README's SQL does what it says.
source>   CREATE TABLE orders (id int PRIMARY KEY, item text); INSERT INTO orders VALUES (1, 'rye');
include>  ../../README.md
source>   INSERT INTO orders VALUES (2, 'oats');
millrace> EXEC sys.sp_cdc_wait 'FINANCE';
compare>  *
millrace> SELECT __$operation, id, item FROM cdc.public_orders_CT;
----
2|2|oats
