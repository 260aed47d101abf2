import java.math.BigDecimal;
import java.sql.*;
import java.util.*;

/** Prints what a JDBC driver learns of shop.sql. Arguments: URL, user, password, catalog or "-", schema or "-". */
public class Jdbc {
    public static void main(String[] args) throws SQLException {
        try (Connection c = DriverManager.getConnection(args[0], args[1], args[2])) {
            metadata(c.getMetaData(), args[3].equals("-") ? null : args[3], args[4].equals("-") ? null : args[4]);
            prepared(c);
            fetchSize(c);
        }
    }

    static void metadata(DatabaseMetaData m, String catalog, String schema) throws SQLException {
        print("schema", m.getSchemas(catalog, "archive"), "TABLE_SCHEM");
        print("table", m.getTables(catalog, schema, "%", new String[] {"TABLE", "VIEW"}), "TABLE_NAME", "TABLE_TYPE");
        for (String table : List.of("customers", "orders", "big_orders")) {
            print("column", m.getColumns(catalog, schema, table, "%"), "TABLE_NAME", "ORDINAL_POSITION", "COLUMN_NAME",
                "DATA_TYPE", "TYPE_NAME", "COLUMN_SIZE", "DECIMAL_DIGITS", "IS_NULLABLE", "COLUMN_DEF", "IS_AUTOINCREMENT");
        }
        print("key", m.getPrimaryKeys(catalog, schema, "orders"), "COLUMN_NAME", "KEY_SEQ", "PK_NAME");
        String[] reference = {"FK_NAME", "FKTABLE_NAME", "FKCOLUMN_NAME", "PKTABLE_NAME", "PKCOLUMN_NAME", "DELETE_RULE"};
        print("imported", m.getImportedKeys(catalog, schema, "orders"), reference);
        print("exported", m.getExportedKeys(catalog, schema, "customers"), reference);
        print("index", m.getIndexInfo(catalog, schema, "orders", false, true), "INDEX_NAME", "NON_UNIQUE", "ORDINAL_POSITION", "COLUMN_NAME");
        print("identifier", m.getBestRowIdentifier(catalog, schema, "orders", DatabaseMetaData.bestRowSession, true), "COLUMN_NAME");
        print("procedure", m.getProcedures(catalog, schema, "%"), "PROCEDURE_NAME");
        print("function", m.getFunctions(catalog, schema, "%"), "FUNCTION_NAME");
        try (ResultSet types = m.getTypeInfo()) {
            Set<Integer> known = new HashSet<>();
            while (types.next()) {
                known.add(types.getInt("DATA_TYPE"));
            }
            System.out.println("types " + known.containsAll(List.of(Types.INTEGER, Types.VARCHAR, Types.TIMESTAMP)));
        }
        System.out.println("keywords " + m.getSQLKeywords().toLowerCase().contains("limit"));
    }

    // Past its fifth run, pgJDBC names the statement and asks for binary rows.
    static void prepared(Connection c) throws SQLException {
        try (PreparedStatement s = c.prepareStatement(
                "SELECT o.id, o.item AS what, price, placed, label, vip, since FROM orders o JOIN customers c ON c.id = o.customer"
                + " WHERE o.id = ? AND price > ? AND placed < ? AND name <> ?")) {
            for (int run = 0; run < 8; run++) {
                s.setLong(1, 1 + run % 2);
                s.setBigDecimal(2, new BigDecimal("0.5"));
                s.setTimestamp(3, Timestamp.valueOf("2026-01-01 00:00:00"));
                s.setString(4, "it's");
                try (ResultSet r = s.executeQuery()) {
                    r.next();
                    System.out.println("row " + r.getLong(1) + "|" + r.getString(2) + "|" + r.getBigDecimal(3) + "|" + r.getTimestamp(4)
                        + "|" + Arrays.toString(r.getBytes(5)) + "|" + r.getBoolean(6) + "|" + r.getDate(7));
                    ResultSetMetaData m = r.getMetaData();
                    for (int i = 1; run == 0 && i <= m.getColumnCount(); i++) {
                        System.out.println("result " + m.getColumnLabel(i) + "|" + m.getTableName(i) + "|" + m.getColumnTypeName(i)
                            + "|" + m.getPrecision(i) + "|" + m.getScale(i) + "|" + m.isNullable(i));
                    }
                }
            }
        }
    }

    static void fetchSize(Connection c) throws SQLException {
        c.setAutoCommit(false);
        try (PreparedStatement s = c.prepareStatement("SELECT id FROM orders WHERE id > ? ORDER BY id"); Statement other = c.createStatement()) {
            s.setFetchSize(2);
            s.setInt(1, 0);
            try (ResultSet r = s.executeQuery()) {
                r.next();
                print("between", other.executeQuery("SELECT count(*) AS n FROM customers"), "n");
                print("fetched", r, "id");
            }
            s.setMaxRows(1);
            print("limited", s.executeQuery(), "id");
        }
        c.commit();
    }

    static void print(String label, ResultSet rows, String... columns) throws SQLException {
        try (rows) {
            while (rows.next()) {
                StringJoiner line = new StringJoiner("|", label + " ", "");
                for (String column : columns) {
                    line.add(rows.getString(column));
                }
                System.out.println(line);
            }
        }
    }
}
