"""Prints what psycopg 3 reads from shop.sql, by each of its ways of reading. The argument is the URL."""
import datetime
import decimal
import sys

import psycopg
from psycopg.types import TypeInfo

with psycopg.connect(sys.argv[1]) as connection:
    for binary in (False, True):
        cursor = connection.cursor(binary=binary)
        cursor.execute("SELECT * FROM orders JOIN customers ON customers.id = customer ORDER BY 1")
        print([(c.name, c.type_code, c.display_size, c.precision, c.scale) for c in cursor.description])
        for row in cursor:
            print(row)

    for _ in range(7):  # from the sixth run on it is a named statement
        row = connection.execute(
            "SELECT count(*), sum(price) FROM orders WHERE id = ANY(%s) AND price > %s AND placed < %s AND item <> %s",
            ([1, 2, 3], decimal.Decimal("7.5"), datetime.datetime(2026, 1, 1), "it's"),
        ).fetchone()
    print(row)

    for binary in (False, True):
        with connection.cursor("Named", binary=binary) as named:
            named.itersize = 2
            named.execute("SELECT id, price FROM orders WHERE id > %s ORDER BY id", (0,))
            print([c.name for c in named.description], named.fetchone())
            named.scroll(1)
            print(list(named))
    with connection.cursor("held", withhold=True) as held:
        held.execute("SELECT id FROM orders ORDER BY id")
        connection.commit()
        print(held.fetchmany(2), held.fetchall())

    with connection.cursor().copy("COPY (SELECT id, item, label FROM orders ORDER BY id) TO STDOUT") as copy:
        print(list(copy.rows()))

    connection.execute("SET LOCAL TimeZone = 'Asia/Kolkata'")
    print(connection.execute("SELECT %s", (datetime.datetime(2025, 1, 1, tzinfo=datetime.timezone.utc),)).fetchone()[0].isoformat())
    connection.rollback()
    info = TypeInfo.fetch(connection, "numeric")
    print(info.oid, info.array_oid, info.regtype, TypeInfo.fetch(connection, "hstore"))
