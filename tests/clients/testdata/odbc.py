"""Prints what psqlODBC learns of shop.sql. The argument is the connection string."""
import decimal
import sys

import pyodbc


def show(label, rows, *columns):
    for row in rows.fetchall():
        print(label, *(row[i] for i in columns), sep="|")


cursor = pyodbc.connect(sys.argv[1]).cursor()
show("table", cursor.tables(schema="dbo"), 1, 2, 3)
for table in ("customers", "orders", "big_orders"):
    show("column", cursor.columns(table), 2, 3, 4, 5, 6, 8, 10, 12, 16)
show("key", cursor.primaryKeys("lines", schema="archive"), 3, 4, 5)
show("index", cursor.statistics("orders"), 3, 5, 7, 8)
show("reference", cursor.foreignKeys(foreignTable="orders"), 2, 3, 6, 7, 9, 10, 11, 12)
show("referrer", cursor.foreignKeys(table="customers"), 2, 3, 6, 7)
show("procedure", cursor.procedures(schema="dbo"), 2)
cursor.execute("SELECT id, item, price, placed, label FROM orders WHERE id > ? AND price > ? ORDER BY id", 0, decimal.Decimal("0.05"))
print(cursor.description)
for row in cursor:
    print(row)
