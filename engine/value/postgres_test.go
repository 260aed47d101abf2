package value

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/change"
	"millrace/tests/rig"
)

// described asks the server for a type's base and modifier.
func described(t *testing.T, db *rig.Database, definition string) change.Column {
	t.Helper()
	db.Exec("DROP TABLE IF EXISTS probe", "CREATE TABLE probe (c "+definition+")")
	cells := strings.Split(db.Value(`SELECT format_type(atttypid, atttypmod), format_type(atttypid, -1), atttypmod
		FROM pg_attribute WHERE attrelid = 'probe'::regclass AND attnum = 1`), "|")
	modifier, _ := strconv.Atoi(cells[2])
	return change.Column{Name: "c", Type: change.Type{Name: cells[0], Base: cells[1], Modifier: int32(modifier)}, Encoding: change.PostgresText}
}

// shown is what a client would be sent.
func shown(t *testing.T, typ sql.Type, v any) string {
	if text, ok := Unusual(typ, v); ok {
		return text
	}
	if data, ok := v.([]byte); ok {
		return fmt.Sprintf(`\x%x`, data)
	}
	text, err := typ.SQL(sql.NewEmptyContext(), nil, v)
	if err != nil {
		t.Fatalf("%v as %s: %v", v, typ, err)
	}
	return text.ToString()
}

// The server writes seeded and extreme values, and then judges what the SQL engine shows for each.
func TestPostgresValuesAreShownExactlyAndInOrder(t *testing.T) {
	db := rig.SharedPostgres(t).NewDatabase(t)
	const anyTime = "timestamp '0001-01-01' + random() * interval '3650000 days' + random() * interval '1 s'"
	oddTimes := "infinity,-infinity,4713-01-01 BC,0002-11-30 BC,0001-12-31 23:59:59.5 BC,0001-01-01,0999-12-31,10000-01-01,294276-12-31 23:59:59"
	for definition, samples := range map[string][2]string{
		"boolean":             {"random() < 0.5", "t"},
		"smallint":            {"random() * 65000 - 32500", "-32768,32767"},
		"integer":             {"random() * 4e9 - 2e9", "-2147483648,2147483647"},
		"bigint":              {"(random() - 0.5) * 10 ^ (random() * 19)", "-9223372036854775808,9223372036854775807"},
		"real":                {"(random() - 0.5) * 10 ^ (random() * 60 - 30)", "Infinity,-Infinity,1e-45,3.4028235e38"},
		"double precision":    {"(random() - 0.5) * 10 ^ (random() * 600 - 300)", "Infinity,-Infinity,5e-324"},
		"numeric(12,3)":       {"(random() - 0.5) * 1e9", "NaN,0,-999999999.999"},
		"numeric(3,-2)":       {"random() * 9e4", "99900"},
		"numeric(100,50)":     {"random()::numeric / 7 * 1e45", "1e-50"},
		"numeric":             {"random()::numeric / 7 * 10::numeric ^ (random() * 120 - 60)::int", "NaN,Infinity,-Infinity,0.10,1e131071,1e-16383"},
		"date":                {anyTime, oddTimes + ",5874897-12-31"},
		"timestamp":           {anyTime, oddTimes},
		"timestamptz(2)":      {anyTime, oddTimes},
		"time":                {"time '00:00' + random() * interval '1 day'", "00:00,24:00"},
		"bytea":               {"decode(md5(random()::text), 'hex')", ""},
		"uuid":                {"md5(random()::text)", "00000000-0000-0000-0000-000000000000"},
		`char(5) COLLATE "C"`: {"left(md5(random()::text), 3)", "é,🙂"},
	} {
		codec := Of(described(t, db, definition))
		name, _, _ := strings.Cut(definition, " COLLATE")
		db.Exec("SELECT setseed(0.25)", fmt.Sprintf("INSERT INTO probe SELECT (%s)::%s FROM generate_series(1, 500)", samples[0], name),
			fmt.Sprintf("INSERT INTO probe VALUES ('%s')", strings.ReplaceAll(samples[1], ",", "'), ('")))
		var pairs []string
		var previous any
		for _, text := range db.Query("SELECT DISTINCT c FROM probe ORDER BY c") {
			v, err := codec.Decode([]byte(text))
			if err != nil {
				t.Fatalf("%s: %v", definition, err)
			}
			if order, err := codec.Type.Compare(t.Context(), previous, v); previous != nil && (order >= 0 || err != nil) {
				t.Errorf("%s: %.50v does not sort before %.50v (%v)", definition, previous, v, err)
			}
			previous, pairs = v, append(pairs, fmt.Sprintf("(%s, %s)", rig.Literal(text), rig.Literal(shown(t, codec.Type, v))))
		}
		db.Expect(fmt.Sprintf("SELECT left(a, 50), left(b, 50) FROM (VALUES %s) v(a, b) WHERE a::%s::text <> b::%[2]s::text", strings.Join(pairs, ", "), name))
	}
}

func TestOrdinaryPostgresValuesHaveTheEnginesTypes(t *testing.T) {
	for column, want := range map[change.Column]map[string]any{
		postgres(pgInteger, -1):     {"-7": int32(-7)},
		postgres(pgBoolean, -1):     {"t": int8(1)},
		postgres(pgTime, -1):        {"00:00:01.5": types.Timespan(1_500_000)},
		postgres(pgTimestampTZ, -1): {"2020-02-29 01:02:03.04+00": time.Date(2020, 2, 29, 1, 2, 3, 4e7, time.UTC)},
		postgres("int4range", -1):   {"[1,2)": "[1,2)"},
	} {
		for text, want := range want {
			if got, err := Of(column).Decode([]byte(text)); got != want {
				t.Errorf("%s gave %#v, %v", text, got, err)
			}
		}
	}
	if d, _ := Of(numeric(5, 2)).Decode([]byte("-1.50")); d.(*apd.Decimal).CmpTotal(apd.New(-150, -2)) != 0 {
		t.Errorf("-1.50 gave %v", d)
	}
}

// A created column must be what the server makes of its name, and give back each value that it takes.
func TestEmbeddedValuesGoToPostgresAndBack(t *testing.T) {
	db := rig.SharedPostgres(t).NewDatabase(t)
	unfit := map[string]bool{"boolean -128": true, "date 0000-00-00": true, "datetime 0000-00-00 00:00:00": true, "longtext a\x00b 🙂 ": true}
	for definition, samples := range embeddedSamples {
		from := embedded(t, definition)
		to := Counterpart(from)
		if got := described(t, db, to.Type.Name); got != to {
			t.Fatalf("the server has %+v for %+v", got.Type, to.Type)
		}
		there, ok := Converter(from, to)
		if !ok {
			t.Fatalf("%s does not convert to %s", definition, to.Type.Name)
		}
		for _, sample := range samples {
			data, err := there([]byte(sample))
			if (err != nil) != unfit[definition+" "+sample] {
				t.Errorf("%s: %q gave %q, %v", definition, sample, data, err)
			}
			back, ok := Converter(to, from)
			if err != nil {
				continue
			}
			stored := db.Value(fmt.Sprintf("SELECT %s::%s", rig.Literal(string(data)), to.Type.Name))
			if !ok {
				continue
			}
			if again, err := back([]byte(stored)); string(again) != sample {
				t.Errorf("%s: %q was stored as %q, and came back as %q, %v", definition, sample, stored, again, err)
			}
		}
	}
}
