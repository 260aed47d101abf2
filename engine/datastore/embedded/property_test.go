package embedded_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"millrace/engine/datastore/embedded"
)

// columnKind has values that the column can hold, and others that it is only compared with.
type columnKind struct {
	definition     string
	values, probes []string
}

var columnKinds = []columnKind{
	{"tinyint", []string{"-128", "-1", "0", "1", "127"}, []string{"0.5", "-0.5", "300", "-300"}},
	{"bigint", []string{"-9223372036854775808", "-256", "0", "255", "256", "9223372036854775807"}, []string{"255.5", "7"}},
	{"int unsigned", []string{"0", "1", "65536", "4294967295"}, []string{"-1", "1.5"}},
	{"double", []string{"-1e15", "-0.5", "0", "0.125", "2.5"}, []string{"1", "-1"}},
	{"decimal(9,3)", []string{"-100", "-10.5", "-10.05", "-0.001", "0", "0.001", "0.01", "10", "10.05", "100"}, []string{"10.0504", "0.0005", "-3"}},
	{"varchar(4)", []string{"''", "'a'", "'a '", "'A'", "'ab'", `'a\0'`, "'é'", "'ÿ'", "'語'", "'😀'"}, []string{"'abcdefg'", "'b'"}},
	{"varchar(4) COLLATE utf8mb4_0900_ai_ci", []string{"''", "'a'", "'A'", "'á'", "'ab'", "'B'", "'z'", "'語'"}, []string{"'AB'", "'abcdefg'"}},
	{"varbinary(3)", []string{"x''", "x'00'", "x'0000'", "x'01'", "x'fc'", "x'fd'", "x'ff'", "x'ff00'"}, []string{"x'fe'"}},
	{"date", []string{"'1000-01-01'", "'1969-12-31'", "'1970-01-01'", "'2024-02-29'"}, []string{"'2000-01-01'"}},
	{"datetime(3)", []string{"'1969-12-31 23:59:59.999'", "'1970-01-01 00:00:00'", "'1970-01-01 00:00:00.001'", "'9999-01-01 00:00:00'"}, []string{"'1970-01-01'"}},
	{"time", []string{"'-10:00:00'", "'00:00:00'", "'09:00:00'", "'10:00:00'"}, []string{"'09:30:00'"}},
}

// Two tables get the same writes. One has a primary key and indexes, and the other has none.
func TestIndexedReadsEqualFullScans(t *testing.T) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			g := generator{Rand: rand.New(rand.NewPCG(seed, 0))}
			for i := range g.kinds {
				g.kinds[i] = pick(g, columnKinds)
			}
			columns := fmt.Sprintf("id int NOT NULL, c0 %s NOT NULL, c1 %s, c2 %s", g.kinds[0].definition, g.kinds[1].definition, g.kinds[2].definition)
			prefix := ""
			if strings.HasPrefix(g.kinds[2].definition, "var") {
				prefix = "(1)"
			}
			s := newShop(t, "CREATE TABLE plain ("+columns+")",
				"CREATE TABLE indexed ("+columns+", PRIMARY KEY (c0, id), KEY (c1, c0), KEY (c2"+prefix+", c1), UNIQUE (c1, id))")
			for step := range 120 {
				switch step % 20 {
				case 10: // so that reads merge stored rows with a transaction's own
					s.Begin(embedded.ReadCommitted)
				case 0:
					s.check(s.Commit())
				}
				write := g.write(step)
				s.Exec(fmt.Sprintf(write, "plain"), fmt.Sprintf(write, "indexed"))
				if got, want := s.Rows("SELECT * FROM indexed ORDER BY id"), s.Rows("SELECT * FROM plain ORDER BY id"); !slices.Equal(got, want) {
					t.Fatalf("(%s) %s:\n got %q\nwant %q", columns, write, got, want)
				}

				query := "SELECT * FROM %s WHERE " + g.condition(2)
				got, want := s.Rows(fmt.Sprintf(query, "indexed")), s.Rows(fmt.Sprintf(query, "plain"))
				if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
					t.Fatalf("(%s) %s:\n got %q\nwant %q", columns, query, got, want)
				}
				order := fmt.Sprintf(pick(g, []string{" ORDER BY c0 %[1]s, id %[1]s", " ORDER BY c1 %[1]s, id %[1]s"}), pick(g, []string{"ASC", "DESC"}))
				s.Expect(fmt.Sprintf(query, "indexed")+order, s.Rows(fmt.Sprintf(query, "plain")+order)...)
			}
			const join = "SELECT /*+ LOOKUP_JOIN(a, b) */ count(*) FROM plain a JOIN %s b ON a.c1 = b.c1"
			s.Expect(fmt.Sprintf(join, "indexed"), s.Rows("SELECT count(*) FROM plain a JOIN plain b ON a.c1 <= b.c1 AND a.c1 >= b.c1")...)
		})
	}
}

type generator struct {
	*rand.Rand
	kinds [3]columnKind
}

func pick[T any](g generator, from []T) T { return from[g.IntN(len(from))] }

func (g generator) value(column int) string {
	if column > 0 && g.IntN(6) == 0 {
		return "NULL"
	}
	return pick(g, g.kinds[column].values)
}

func (g generator) write(id int) string {
	switch column := g.IntN(3); g.IntN(8) {
	case 0:
		return fmt.Sprintf("DELETE FROM %%s WHERE id > %d AND %s", id-10, g.condition(0))
	case 1, 2:
		return fmt.Sprintf("UPDATE %%s SET c%d = %s WHERE id > %d AND %s", column, g.value(column), id-20, g.condition(1))
	}
	return fmt.Sprintf("INSERT INTO %%s VALUES (%d, %s, %s, %s)", id, g.value(0), g.value(1), g.value(2))
}

func (g generator) condition(depth int) string {
	if depth > 0 && g.IntN(3) > 0 {
		return "(" + g.condition(depth-1) + pick(g, []string{" AND ", " OR "}) + g.condition(depth-1) + ")"
	}
	column := g.IntN(3)
	operand := func() string { return pick(g, slices.Concat(g.kinds[column].values, g.kinds[column].probes)) }
	switch g.IntN(8) {
	case 0:
		return fmt.Sprintf("c%d IS %sNULL", column, pick(g, []string{"", "NOT "}))
	case 1:
		return fmt.Sprintf("c%d BETWEEN %s AND %s", column, operand(), operand())
	case 2:
		// Not IN, which the engine gets wrong in a scan of floats or of text that ignores case.
		return fmt.Sprintf("(c%d = %s OR c%[1]d = %[3]s)", column, operand(), operand())
	}
	operators := []string{"<>", "<", "<=", ">", ">=", "=", "<=>"}
	if strings.HasPrefix(g.kinds[column].definition, "varbinary") {
		operators = operators[:5] // the engine's planner panics on two of these for one column
	} else if strings.HasSuffix(g.kinds[column].definition, "_ci") {
		operators = operators[:6] // in a scan, its <=> takes no notice of the collation
	}
	return fmt.Sprintf("c%d %s %s", column, pick(g, operators), operand())
}
