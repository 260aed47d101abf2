package expression

import (
	"strings"
	"testing"
	"time"

	"millrace/engine/change"
)

func postgres(base string, modifier int32) change.Column {
	return change.Column{Type: change.Type{Name: base, Base: base, Modifier: modifier}, Encoding: change.PostgresText}
}

func numeric(precision, scale int32) change.Column { return postgres("numeric", precision<<16|scale+4) }

func mysql(name string) change.Column {
	base, _, _ := strings.Cut(name, "(")
	return change.Column{Type: change.Type{Name: name, Base: base, Modifier: -1}, Encoding: change.MySQLText}
}

func named(name string, c change.Column) change.Column {
	c.Name = name
	return c
}

// null is how a test writes that value.
const null = "NULL"

var sample = []struct {
	name   string
	column change.Column
	value  string
}{
	{"id", postgres("integer", -1), "1"},
	{"first", postgres("character varying", 24), "Zoë"},
	{"last", postgres("text", -1), "O'Neil"},
	{"price", numeric(10, 2), "10.00"},
	{"qty", postgres("smallint", -1), "5"},
	{"big", postgres("bigint", -1), "9223372036854775807"},
	{"free", postgres("numeric", -1), "12345678901234567890123456789012345678901234567890123456789012345678.5"},
	{"ratio", postgres("real", -1), "0.1"},
	{"paid", postgres("boolean", -1), "t"},
	{"born", postgres("date", -1), "2024-01-31"},
	{"seen", postgres("timestamp with time zone", -1), "2024-02-29 13:05:09.25+00"},
	{"opens", postgres("time without time zone", -1), "08:30:00"},
	{"expires", postgres("date", -1), "infinity"},
	{"nan", postgres("numeric", -1), "NaN"},
	{"doc", postgres("jsonb", -1), `{"a": {"b": [1, 2.50, "x"]}, "n": 12345678901234567890.123, "z": null}`},
	{"raw", postgres("bytea", -1), `\x00ff`},
	{"country", postgres("bpchar", 7), "US "},
	{"custno", postgres("text", -1), "  4 2 "},
	{"nothing", postgres("text", -1), null},
	{"Order Total", mysql("decimal(8,3)"), "-2.500"},
	{"active", mysql("tinyint(1)"), "2"},
	{"huge", mysql("bigint unsigned"), "18446744073709551615"},
	{"size", mysql("enum('s','m')"), "m"},
	{"bits", mysql("bit(12)"), "\x01\x01"},
	{"lap", mysql("time(6)"), "-100:00:00.500000"},
	{"zero", mysql("date"), "0000-00-00"},
}

func rowOf(values ...string) change.Row {
	row := make(change.Row, len(values))
	for i, v := range values {
		if row[i] = change.ValueOf([]byte(v)); v == null {
			row[i] = change.Value{State: change.Null}
		}
	}
	return row
}

func sampleScope() (*Scope, change.Row) {
	var columns []change.Column
	var values []string
	for _, s := range sample {
		columns, values = append(columns, named(s.name, s.column)), append(values, s.value)
	}
	return NewScope(columns), rowOf(values...)
}

var sampleJournal = Journal{
	EntryType: "UP", Table: change.TableName{Schema: "shop", Name: "orders"}, System: "main",
	Txn: change.Txn{ID: 77, LSN: change.LSN{Counter: 9}, Time: time.Date(2025, 3, 4, 5, 6, 7, 8009, time.UTC)},
}

func shown(v change.Value, err error) (string, error) {
	if v.State == change.Null {
		return null, err
	}
	return string(v.Data), err
}

// evaluate gives text's result on the sample row, in the column to if there is one.
func evaluate(text string, to ...change.Column) (string, error) {
	scope, row := sampleScope()
	e, err := scope.Compile(text)
	if err != nil {
		return "", err
	}
	eval, err := e.As(append(to, e.Column())[0])
	if err != nil {
		return "", err
	}
	f := scope.NewFrame()
	f.Load(row, nil, sampleJournal)
	return shown(eval(f))
}

// check takes lines of an expression, " => " and its result. After "error: " stands a part of the message.
func check(t *testing.T, table string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(table)) {
		text, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		got, err := evaluate(text)
		expect(t, text, got, err, strings.Trim(want, "¦"))
	}
}

func expect(t *testing.T, what, got string, err error, want string) {
	t.Helper()
	if part, fails := strings.CutPrefix(want, "error: "); fails {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%.80s: got %.80q, %v; want an error with %q", what, got, err, part)
		}
	} else if got != want || err != nil {
		t.Errorf("%.80s: got %.80q, %v; want %q", what, got, err, want)
	}
}

func must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

func natural(s *Scope, text string) Eval {
	e := must(s.Compile(text))
	return must(e.As(e.Column()))
}
