package rig

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Tables lists the application's tables as quoted, qualified names. A partition counts as part of its root.
func (d *Database) Tables() []string {
	d.t.Helper()
	return d.Super.Query(`
		SELECT format('%I.%I', nspname, relname)
		FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
		WHERE relkind IN ('r', 'p') AND NOT relispartition AND relpersistence <> 't'
		  AND nspname NOT IN ('pg_catalog', 'information_schema') AND relname <> 'millrace_bookmarks'
		ORDER BY 1`)
}

// Diff compares tables of the same name by content, in any order and counting duplicates,
// and returns a line for each of the first differences. With no names it compares all the source's tables.
//
// Rows are compared as text, so values that are equal but not identical, like 1.0 and 1.00, differ.
// Columns are matched by name, and those that only the target has are ignored.
func Diff(source, target *Database, tables ...string) []string {
	source.t.Helper()
	if len(tables) == 0 {
		if tables = source.Tables(); len(tables) == 0 {
			source.t.Fatal("the source has no tables to compare")
		}
	}
	var lines []string
	for _, table := range tables {
		lines = append(lines, diffTable(source, target, table)...)
	}
	return lines
}

// ExpectSame fails the test if Diff finds anything.
func ExpectSame(source, target *Database, tables ...string) {
	source.t.Helper()
	if lines := Diff(source, target, tables...); len(lines) > 0 {
		source.t.Fatalf("the target differs from the source:\n%s", strings.Join(lines, "\n"))
	}
}

func diffTable(source, target *Database, table string) []string {
	source.t.Helper()
	columns := source.Super.Value(`
		SELECT coalesce(string_agg(quote_ident(attname), ', ' ORDER BY attnum), '') FROM pg_attribute
		WHERE attrelid = ` + Literal(table) + `::regclass AND attnum > 0 AND NOT attisdropped`)
	// The rows of an INHERITS child are its own, but those of a partition are its root's.
	rows := fmt.Sprintf(`SELECT ROW(%s)::text COLLATE "C" AS r FROM %s WHERE tableoid = %[3]s OR pg_partition_root(%[3]s) IS NOT NULL`,
		columns, table, Literal(table)+"::regclass")

	digest := `SELECT count(*), sum(hashtextextended(r, 0)) FROM (` + rows + `) rows`
	if source.Super.Value(digest) == target.Super.Value(digest) {
		return nil
	}

	surplus := map[string]int{}
	for _, row := range source.Super.Query(rows) {
		surplus[row]++
	}
	for _, row := range target.Super.Query(rows) {
		surplus[row]--
	}
	maps.DeleteFunc(surplus, func(_ string, n int) bool { return n == 0 })

	const shown = 8
	var lines []string
	for _, row := range slices.Sorted(maps.Keys(surplus)) {
		if len(lines) == shown {
			return append(lines, fmt.Sprintf("%s: %d more rows differ", table, len(surplus)-shown))
		}
		if n := surplus[row]; n > 0 {
			lines = append(lines, fmt.Sprintf("%s: %d missing %s", table, n, clip(row, 300)))
		} else {
			lines = append(lines, fmt.Sprintf("%s: %d extra %s", table, -n, clip(row, 300)))
		}
	}
	return lines
}
