package expression

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"millrace/engine/change"
)

func TestNaturalColumn(t *testing.T) {
	scope, _ := sampleScope()
	for text, want := range map[string]string{
		"id": "int", "ratio": "float", "size": "enum('s','m')", "price": "decimal(10,2)", "paid": "tinyint(1)", "doc": "json",
		"id + 1": "bigint", "price * qty": "decimal(15,2)", "ROUND(price / 3, 2)": "decimal(11,2)", "1.50": "decimal(3,2)",
		"free + 1": "numeric (kept as longtext)", "UPPER(first) || '!'": "varchar(21)", "first || last": "longtext", "LEFT(last, 3)": "varchar(3)",
		"MD5(last)": "varchar(32)", "born + 1": "date", "seen": "datetime(6)", "qty > 1": "tinyint(1)", "last::smallint": "smallint", "NULL": "longtext",
	} {
		c := must(scope.Compile(text)).Column()
		if typeName(c) != want || c.Encoding != change.MySQLText || c.Name != "" {
			t.Errorf("%s: got %+v, want %s", text, c, want)
		}
	}
}

func TestAs(t *testing.T) {
	for _, c := range []struct {
		text string
		to   change.Column
		want string
	}{
		{"price * qty", postgres("integer", -1), "50"},
		{"price * qty", mysql("decimal(6,3)"), "50.000"},
		{"price / 3", numeric(6, 2), "error: ROUND(..., 2)"},
		{"price * 100", mysql("decimal(4,2)"), "error: out of range"},
		{"qty * 100", mysql("tinyint"), "error: out of range"},
		{"free + 0", postgres("numeric", -1), sample[6].value},
		{"price + 0.1", postgres("real", -1), "10.1"},
		{"big", mysql("double"), "error: it would be rounded"},
		{"ratio", mysql("decimal(3,2)"), "0.10"},
		{"qty > 1", postgres("boolean", -1), "t"},
		{"paid", mysql("int"), "1"},
		{"paid", postgres("text", -1), "true"},
		{"qty", postgres("boolean", -1), "error: neither 0 nor 1"},
		{"first", mysql("varchar(3)"), "Zoë"},
		{"last", postgres("character varying", 9), "error: it has 6 characters"},
		{`"a<<0>>"`, postgres("text", -1), "error: zero byte"},
		{"''", postgres("text", -1), ""},
		{"UPPER(first)", mysql("int"), "error: gives text, which the type int does not take, at character 1"},
		{"born", postgres("integer", -1), "error: gives a date"},
		{"'42'", mysql("int"), "42"},
		{"'x'", mysql("int"), "error: not a number, at character 1"},
		{"'2024-05-06'", postgres("date", -1), "2024-05-06"},
		{`IF(paid, NULL, born)`, postgres("date", -1), null},
		{"NULL", postgres("inet", -1), null},
		{"seen", mysql("date"), "error: CAST the result to date"},
		{"seen", mysql("datetime"), "error: CAST the result to datetime(0)"},
		{"born", postgres("timestamp with time zone", 0), "2024-01-31 00:00:00"},
		{"expires", postgres("date", -1), "infinity"},
		{"expires", mysql("date"), "error: years 1 to 9999"},
		{"lap", postgres("time without time zone", -1), "error: not a time of day"},
		{"raw", mysql("varbinary(2)"), "\x00\xff"},
		{"raw", mysql("varbinary(1)"), "error: it has 2 bytes"},
		{"UNHEX('ab')", postgres("bytea", -1), `\xab`},
		{"LEFT(size, 1)", mysql("enum('m')"), "m"},
		{"first", mysql("enum('m')"), "error: not a value of that type"},
		{"last", postgres("jsonb", -1), "error: not a JSON document"},
		{"UPPER(MD5('abc'))", postgres("uuid", -1), "90015098-3cd2-4fb0-d696-3f7d28e17f72"},
	} {
		got, err := evaluate(c.text, c.to)
		expect(t, c.text+" as "+c.to.Type.Name, got, err, c.want)
	}
	if _, err := evaluate(`%CURTMSTP("*UTC")`, mysql("datetime(6)")); err != nil {
		t.Error(err)
	}
}

func smallScope() *Scope {
	return NewScope([]change.Column{named("price", numeric(10, 2)), named("qty", postgres("integer", -1)), named("note", postgres("text", -1))})
}

func TestRowAfterRow(t *testing.T) {
	scope := smallScope()
	total := natural(scope, "%VAR(SBTTL, PRICE*QTY)")
	scope.Add(named("total", mysql("decimal(20,2)")))
	later := natural(scope, "CONCAT_WS(' ', total, %VAR(sbttl), %BEFORE(qty), &CODE, &CCID)")
	f := scope.NewFrame()

	image := append(rowOf("10.00", "5", null), change.Value{})
	f.Load(image, rowOf("1.00", "4", null), sampleJournal)
	image[3] = must(total(f))
	got, err := shown(later(f))
	expect(t, "the first row", got, err, "50.00 50.00 4 R 77")

	f.Load(rowOf("3.00", "2", null, "6.00"), nil, Journal{Refreshing: true, Txn: sampleJournal.Txn})
	_, err = later(f)
	expect(t, "a variable of the row before", "", err, "error: was not set for this row")
	must(total(f))
	got, err = shown(later(f))
	expect(t, "the second row", got, err, "6.00 6.00 U 0")
	expect(t, "a result of the first row", string(image[3].Data), nil, "50.00")
}

func TestDependence(t *testing.T) {
	scope := smallScope()
	setter := must(scope.Compile("%VAR(old, %BEFORE(qty) + price)"))
	for text, want := range map[string]string{
		"note || price || NOTE": "[0 2] [] false 0 false", "([qty])": "[1] [] false 1 true", "qty + 0": "[1] [] false 0 false",
		"%VAR(old)": "[0] [1] true 0 false", "NOW()": "[] [] true 0 false", "RAND()": "[] [] true 0 false", "UUID()": "[] [] true 0 false",
		"&ENTTYP": "[] [] true 0 false", `%CURDATE("*UTC")`: "[] [] true 0 false",
	} {
		e := must(scope.Compile(text))
		source, bare := e.Source()
		expect(t, text, fmt.Sprint(e.Uses(), e.UsesBefore(), e.Volatile(), source, bare), nil, want)
		if slices.Contains(e.Needs(), setter) != (text == "%VAR(old)") {
			t.Errorf("%s needs %v", text, e.Needs())
		}
	}
	_, err := scope.Compile("%VAR(fresh, 1) + nope")
	expect(t, "a mistake", "", err, "error: no column nope")
	_, err = scope.Compile("%VAR(fresh)")
	expect(t, "a variable that only a mistake set", "", err, "error: has not been set")
}

func TestUnreadableValues(t *testing.T) {
	scope := smallScope()
	scope.Add(change.Column{Name: "wire", Type: postgres("integer", -1).Type, Encoding: change.PostgresBinary})
	f := scope.NewFrame()
	row := rowOf("1.00", "2", null, "\x00\x00\x00\x01")
	row[2] = change.Value{}
	f.Load(row, make(change.Row, 3), Journal{})
	for _, text := range []string{"note IS NULL", "UPPER(note)", "note", "%BEFORE(qty)"} {
		if _, err := natural(scope, text)(f); !errors.Is(err, ErrAbsent) {
			t.Errorf("%s: got %v", text, err)
		}
	}
	if _, err := must(must(scope.Compile("note")).As(postgres("text", -1)))(f); !errors.Is(err, ErrAbsent) {
		t.Errorf("a copied column: got %v", err)
	}
	got, err := shown(natural(scope, "IF(qty = 2, 'unread', note || wire)")(f))
	expect(t, "a branch not taken", got, err, "unread")
	if _, err := natural(scope, "wire + 1")(f); !change.NotSupported.Matches(err) {
		t.Errorf("a binary column: got %v", err)
	}
}

func TestCondition(t *testing.T) {
	scope, row := sampleScope()
	f := scope.NewFrame()
	f.Load(row, nil, Journal{})
	for text, want := range map[string]string{
		"paid": "true", "active": "true", "nothing = 'a'": "false", "NULL": "false",
		"qty": "error: expected a boolean, not an integer", "'true'": "error: expected a boolean, not text",
	} {
		e, err := scope.Condition(text)
		holds := false
		if err == nil {
			holds, err = e.Holds(f)
		}
		expect(t, text, fmt.Sprint(holds), err, want)
	}
}

func TestColumnNames(t *testing.T) {
	var columns []change.Column
	for _, name := range []string{"Name", "NAME", "a]b", "date", "end"} {
		columns = append(columns, named(name, mysql("int")))
	}
	for text, want := range map[string]string{
		"Name": "0", "`NAME`": "1", "[A]]B]": "2", "DATE": "3", "[End]": "4", "name": "error: could be column Name or NAME",
	} {
		e, err := NewScope(columns).Compile(text)
		source := -1
		if err == nil {
			source, _ = e.Source()
		}
		expect(t, text, fmt.Sprint(source), err, want)
	}
}

func TestRename(t *testing.T) {
	names := map[string]string{"a": "b", "b": "a", "year": "the year", "day": "end", "upper": "x`]", "kept": "kept", "Kept2": "Kept2", "c": "KEPT2"}
	for text, want := range map[string]string{
		`A  +b /* a */ || 'a' || "a"`:                     `b  +a /* a */ || 'a' || "a"`,
		"EXTRACT(year FROM year) + INTERVAL day day":      "EXTRACT(year FROM [the year]) + INTERVAL [end] day",
		"upper(upper) || `upper` || [a]":                  "upper([x`]]]) || `x``]` || [b]",
		"%VAR(a, %BEFORE(a)) %b + &a + KEPT + other::day": "%VAR(a, %BEFORE(b)) %a + &a + KEPT + other::day",
		"kept2 + c": "Kept2 + KEPT2",
		"a +":       "error: expected a value",
	} {
		got, err := Rename(text, names)
		expect(t, text, got, err, want)
	}
}

func TestDeclare(t *testing.T) {
	const none = -99
	for _, c := range []struct {
		name                     string
		length, precision, scale int64
		want                     string
	}{
		{"NVARCHAR", 20, none, none, "varchar(20)"},
		{" Character  Varying ( 20 ) ", none, none, none, "varchar(20)"},
		{"varchar(max)", none, none, none, "longtext"},
		{"char", none, none, none, "char(1)"},
		{"vargraphic", 300, none, none, "varchar(300)"},
		{"numeric", none, 10, 2, "decimal(10,2)"},
		{"dec(5)", none, none, none, "decimal(5,0)"},
		{"numeric", none, none, none, "numeric (kept as longtext)"},
		{"money", none, none, none, "decimal(19,4)"},
		{"bit", none, none, none, "tinyint(1)"},
		{"int8", none, none, none, "bigint"},
		{"float(24)", none, none, none, "float"},
		{"double precision", none, none, none, "double"},
		{"datetime2", none, none, 3, "datetime(3)"},
		{"timestamp(2) with time zone", none, none, none, "timestamp with time zone (kept as datetime(2))"},
		{"uniqueidentifier", none, none, none, "uuid (kept as varchar(36))"},
		{"varbinary", 8, none, none, "varbinary(8)"},
		{"int", 4, none, none, "error: int takes no length"},
		{"varchar", none, 4, none, "error: varchar takes no precision"},
		{"varchar", 0, none, none, "error: must be from 1 to 16383, not 0"},
		{"varchar(5)", 5, none, none, "error: has its size already"},
		{"varchar(5,2)", none, none, none, "error: is not a size of varchar"},
		{"decimal", none, 66, none, "error: must be from 1 to 65"},
		{"decimal", none, 3, 4, "error: scale of decimal must be from 0 to 3"},
		{"decimal", none, none, 2, "error: needs a precision"},
		{"datetime(7)", none, none, none, "error: must be from 0 to 6"},
		{"", none, none, none, "error: there is no data type"},
	} {
		field := func(n int64) *int64 {
			if n == none {
				return nil
			}
			return &n
		}
		got, err := Declare(c.name, field(c.length), field(c.precision), field(c.scale))
		expect(t, c.name, typeName(got), err, c.want)
	}
}

func BenchmarkDerivedColumns(b *testing.B) {
	scope, row := sampleScope()
	evals := []Eval{
		must(must(scope.Compile("first || ' ' || last")).As(postgres("character varying", 104))),
		must(must(scope.Compile("UPPER(last)")).As(postgres("character varying", 104))),
		must(must(scope.Compile("price * qty")).As(numeric(15, 2))),
	}
	for i, name := range []string{"concat", "upper", "product", "all three"} {
		chosen := evals
		if i < len(evals) {
			chosen = evals[i : i+1]
		}
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			f := scope.NewFrame()
			for b.Loop() {
				f.Load(row, nil, sampleJournal)
				for _, eval := range chosen {
					must(eval(f))
				}
			}
		})
	}
}
