"""Prints what SQLAlchemy learns of shop.sql, and then runs a grouped query. The argument is the URL."""
import sys

import sqlalchemy as sa

engine = sa.create_engine(sys.argv[1])
inspector = sa.inspect(engine)
print("default", inspector.default_schema_name)
print("tables", sorted(inspector.get_table_names()), "views", inspector.get_view_names())
print("archive", "archive" in inspector.get_schema_names(), inspector.get_table_names("archive"))
print("key", inspector.get_pk_constraint("lines", "archive")["constrained_columns"])
print("has", inspector.has_table("orders"), inspector.has_table("lines"), inspector.has_table("lines", "archive"))
for table in ("customers", "orders", "big_orders"):
    for column in inspector.get_columns(table):
        print("column", table, column["name"], column["type"].compile(engine.dialect), column["nullable"], column.get("default"))
    print("key", table, inspector.get_pk_constraint(table)["constrained_columns"])
    for key in inspector.get_foreign_keys(table):
        print("reference", key["name"], key["constrained_columns"], key["referred_table"], key["referred_columns"], key["options"])
    for index in inspector.get_indexes(table):
        print("index", index["name"], index["column_names"], index["unique"])
    for unique in inspector.get_unique_constraints(table):
        print("unique", unique["name"], unique["column_names"])
    for check in inspector.get_check_constraints(table):
        print("check", check["name"], check["sqltext"])
print("view", "price > " in inspector.get_view_definition("big_orders"))

metadata = sa.MetaData()
metadata.reflect(engine, views=True)
customers, orders = metadata.tables["customers"], metadata.tables["orders"]
query = (
    sa.select(customers.c.name, sa.func.count(), sa.func.sum(orders.c.price * orders.c.quantity), sa.func.max(orders.c.placed))
    .select_from(customers.join(orders))
    .where(orders.c.id < 100)
    .group_by(customers.c.name)
    .order_by(customers.c.name)
)
with engine.connect() as connection:
    for row in connection.execute(query):
        print("group", *row)
    streamed = connection.execution_options(stream_results=True).execute(sa.select(orders.c.id).order_by(orders.c.id))
    print("streamed", [row.id for row in streamed])
