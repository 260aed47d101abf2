package value

import (
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/change"
)

// embedded returns a column of the type that a definition spells.
func embedded(t testing.TB, definition string) change.Column {
	t.Helper()
	typ, ok := parseType(change.Type{Name: definition})
	if !ok {
		t.Fatalf("%s is no type", definition)
	}
	return change.Column{Name: "c", Type: TypeOf(typ), Encoding: change.MySQLText}
}

func postgres(base string, modifier int32) change.Column {
	return change.Column{Name: "c", Type: change.Type{Name: base, Base: base, Modifier: modifier}, Encoding: change.PostgresText}
}

func numeric(precision, scale int32) change.Column {
	return postgres(pgNumeric, precision<<16|scale&0x7ff+modifierHeader)
}

var embeddedSamples = map[string][]string{
	"boolean":                               {"0", "1", "-128"},
	"tinyint unsigned":                      {"255"},
	"smallint":                              {"-32768", "32767"},
	"mediumint":                             {"-8388608"},
	"mediumint unsigned":                    {"16777215"},
	"int":                                   {"-2147483648", "0"},
	"int unsigned":                          {"4294967295"},
	"bigint":                                {"-9223372036854775808", "9223372036854775807"},
	"bigint unsigned":                       {"18446744073709551615"},
	"year":                                  {"0", "2155"},
	"bit(12)":                               {"\x0f\xff", "\x00\x00"},
	"float":                                 {"0.1", "3.4028235e+38", "1e-45"},
	"double":                                {"0.1", "-0", "1.7976931348623157e+308", "5e-324"},
	"decimal(65,30)":                        {strings.Repeat("9", 35) + "." + strings.Repeat("9", 30), "-0." + strings.Repeat("0", 29) + "1"},
	"decimal(5,0)":                          {"0", "-10000"},
	"decimal(5,2)":                          {"0.00", "100.10"},
	"date":                                  {"0000-00-00", "0001-01-01", "2024-02-29", "9999-12-31"},
	"datetime":                              {"0000-00-00 00:00:00", "0999-01-02 03:04:05"},
	"datetime(6)":                           {"9999-12-31 23:59:59.999999", "2020-01-01 00:00:00.000010"},
	"timestamp(3)":                          {"2038-01-19 03:14:07.500"},
	"time":                                  {"-838:59:59.000000", "-00:00:00.000001", "12:00:00.500000"},
	"char(3)":                               {"", "a"},
	"longtext":                              {"a\x00b 🙂 "},
	"binary(2)":                             {"\x00\xff"},
	"blob":                                  {"", "\xfe"},
	`enum('2','1','a\\''b')`:                {"1", "2", `a\'b`},
	"set('a','b','c')":                      {"", "a,c"},
	"json":                                  {"null", `"x"`, `{"a": [1, 2.5, 9007199254740993, 18446744073709551615, 0.1234567890123456789012345]}`},
	"point":                                 {string(types.Point{X: 1, Y: 2}.Serialize())},
	"text CHARACTER SET latin1":             {"é"},
	"varchar(5) COLLATE utf8mb4_general_ci": {"Ab"},
}

func TestEmbeddedValuesSurviveTheLog(t *testing.T) {
	for definition, samples := range embeddedSamples {
		column := embedded(t, definition)
		codec := Of(column)
		if again := TypeOf(codec.Type); again != column.Type {
			t.Errorf("%s went from %+v to %+v", definition, column.Type, again)
		}
		for _, sample := range samples {
			v, err := codec.Decode([]byte(sample))
			if err != nil || !reflect.TypeOf(v).AssignableTo(codec.Type.ValueType()) {
				t.Errorf("%s: %q decoded to %#v, %v", definition, sample, v, err)
				continue
			}
			if text, err := Append([]byte("x"), codec.Type, v); string(text) != "x"+sample {
				t.Errorf("%s: %q came back as %q, %v", definition, sample, text, err)
			}
		}
	}
}

func TestAppendGivesEqualValuesOneText(t *testing.T) {
	for _, test := range []struct {
		definition string
		value      any
		want       string
	}{
		{"decimal(6,2)", apd.New(15, -1), "1.50"},
		{"decimal(6,2)", apd.New(15000, -4), "1.50"},
		{"decimal(6,2)", apd.New(1, 2), "100.00"},
		{"decimal(6,2)", &apd.Decimal{Negative: true, Exponent: -2}, "0.00"},
		{"decimal(6,2)", int8(3), "3.00"},
		{"boolean", true, "1"},
		{"bigint", 7, "7"},
		{"double", float32(0.5), "0.5"},
		{"datetime", time.Date(2020, 1, 1, 1, 0, 0, 0, time.FixedZone("", 3600)), "2020-01-01 00:00:00"},
		{"enum('a','b')", "b", "b"},
		{"text", []byte("a"), "a"},
		{"json", types.NewLazyJSONDocument([]byte(`{"b":1,"a":2}`)), `{"a": 2, "b": 1}`},
	} {
		if text, err := Append(nil, Of(embedded(t, test.definition)).Type, test.value); string(text) != test.want {
			t.Errorf("%v as %s is %q, %v; want %q", test.value, test.definition, text, err, test.want)
		}
	}
}

// The standard library and apd are the reference for the fast parsers.
func TestSeededTimesAndDecimals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		at := time.UnixMicro(random.Int64N(315537897600e6) - 62135596800e6).UTC()
		text := at.Format("2006-01-02 15:04:05.000000")
		if got, ok := ParseTime([]byte(text)); !ok || got != at || string(appendMySQLTime(nil, at, true, 6)) != text {
			t.Fatalf("%s was read as %v", text, got)
		}
		want := apd.New(random.Int64()>>random.IntN(64)-random.Int64N(2)<<40, -random.Int32N(31))
		want.Coeff.Mul(&want.Coeff, apd.NewBigInt(1+random.Int64()>>random.IntN(64)))
		if got, ok := parseDecimal([]byte(want.Text('f'))); !ok || got.CmpTotal(want) != 0 {
			t.Fatalf("%s was read as %v", want.Text('f'), got)
		}
	}
}

func TestMalformedValuesAreErrors(t *testing.T) {
	for column, samples := range map[change.Column][]string{
		postgres(pgSmallInt, -1):    {"", "-", "32768", "-32769", "1.0", " 1", "+1"},
		postgres(pgBigInt, -1):      {"9223372036854775808", "99999999999999999999999"},
		embedded(t, "int unsigned"): {"-1"},
		postgres(pgNumeric, -1):     {"", "-", ".", "1.2.3", "1e5", "-NaN", "1NaN"},
		postgres(pgReal, -1):        {"", "1e39"},
		postgres(pgBoolean, -1):     {"true"},
		postgres(pgBytea, -1):       {"abc", `\x0`, `\xzz`},
		postgres(pgTime, -1):        {"", "1:00:00", "10:60:00", "10:00:00.", "10:00:00.1234567"},
		postgres(pgTimestampTZ, -1): {"", "2023-02-29", "2023-13-01", "2023-00-10", "2023-01-00", "2023-01-01 24:00:00", "2023-01-01 10:00:00+02", "2023-01-01T10:00:00"},
		embedded(t, "enum('a')"):    {"A", "1"},
		embedded(t, "set('a')"):     {"a,b"},
		embedded(t, "json"):         {"", "{} x"},
		embedded(t, "bit(64)"):      {"123456789"},
		embedded(t, "geometry"):     {"x"},
	} {
		for _, sample := range samples {
			if v, err := Of(column).Decode([]byte(sample)); !change.Damaged.Matches(err) {
				t.Errorf("%q as %s gave %v, %v", sample, column.Type.Name, v, err)
			}
		}
	}
}

func TestABinaryColumnHasItsTypeButNoValues(t *testing.T) {
	text := numeric(10, 2)
	binary := text
	binary.Encoding = change.PostgresBinary
	got, want := Of(binary), Of(text)
	if _, err := got.Decode([]byte("1.00")); !change.NotSupported.Matches(err) || !got.Type.Equals(want.Type) || got.Info != want.Info {
		t.Errorf("got %+v, and the error %v", got, err)
	}
}

func TestInfo(t *testing.T) {
	for column, want := range map[change.Column]Info{
		postgres(pgInteger, -1):     {"integer", 0, 10, 10, 0, NotTemporal},
		numeric(10, 2):              {"numeric", 0, 10, 10, 2, NotTemporal},
		postgres(pgNumeric, -1):     {"numeric", 0, 0, 0, 0, NotTemporal},
		postgres(pgVarChar, 24):     {"character varying", 20, 0, 0, 0, NotTemporal},
		postgres("integer[]", -1):   {"integer[]", Unlimited, 0, 0, 0, NotTemporal},
		postgres(pgTimestamp, -1):   {pgTimestamp, 0, 0, 0, 0, 6},
		embedded(t, "varbinary(9)"): {"varbinary", 9, 0, 0, 0, NotTemporal},
		embedded(t, "double"):       {"double", 0, 53, 2, 0, NotTemporal},
		embedded(t, "datetime(3)"):  {"datetime", 0, 0, 0, 0, 3},
	} {
		if got := Of(column).Info; got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestUnusualLeavesTheRestToTheEngine(t *testing.T) {
	for _, v := range []any{1.5, float32(math.MaxFloat32), "NaN", types.ZeroTime, time.Date(1000, 1, 1, 0, 0, 0, 0, time.UTC), nil} {
		if text, ok := Unusual(types.Datetime, v); ok {
			t.Errorf("%v is unusual, as %s", v, text)
		}
	}
}

func TestConversions(t *testing.T) {
	const refusedPair = "the pair is refused"
	my := func(definition string) change.Column { return embedded(t, definition) }
	for _, test := range []struct {
		from, to   change.Column
		data, want string // want is the result, or the error
	}{
		{postgres(pgBoolean, -1), my("boolean"), "t", "1"},
		{my("boolean"), postgres(pgBoolean, -1), "0", "f"},
		{my("boolean"), postgres(pgBoolean, -1), "2", "it is neither 0 nor 1"},
		{postgres(pgBigInt, -1), my("tinyint"), "-128", "-128"},
		{postgres(pgBigInt, -1), my("tinyint"), "128", "it is out of range"},
		{postgres(pgBigInt, -1), my("int unsigned"), "-1", "it is out of range"},
		{postgres(pgInteger, -1), my("decimal(4,2)"), "99", "99.00"},
		{postgres(pgInteger, -1), my("decimal(4,2)"), "100", "it is out of range"},
		{postgres(pgNumeric, -1), my("decimal(4,2)"), "1.2300", "1.23"},
		{postgres(pgNumeric, -1), my("decimal(4,2)"), "1.235", "it would be rounded"},
		{postgres(pgNumeric, -1), my("decimal(2,2)"), "0", "0.00"},
		{postgres(pgNumeric, -1), my("int"), "500.00", "500"},
		{postgres(pgNumeric, -1), my("int"), "0.5", "it would be rounded"},
		{numeric(5, 2), my("decimal(5,2)"), "NaN", "it is not a finite number"},
		{postgres(pgNumeric, -1), my("bigint"), "-Infinity", "it is not a finite number"},
		{postgres(pgNumeric, -1), my("longtext"), "NaN", "NaN"},
		{my("int"), numeric(3, -2), "12300", "12300"},
		{my("int"), numeric(3, -2), "0", "0"},
		{my("int"), numeric(3, -2), "12310", "it would be rounded"},
		{my("int"), numeric(3, -2), "123000", "it is out of range"},
		{my("decimal(6,5)"), numeric(2, 5), "0.00099", "0.00099"},
		{my("decimal(6,5)"), numeric(2, 5), "0.00100", "it is out of range"},
		{my("bit(9)"), postgres(pgInteger, -1), "\x01\x01", "257"},
		{my("float"), postgres(pgDouble, -1), "0.1", "0.10000000149011612"},
		{my("double"), postgres(pgReal, -1), "0.1", "it would be rounded"},
		{postgres(pgDouble, -1), my("double"), "Infinity", "it is not a finite number"},
		{postgres(pgTimestampTZ, -1), my("datetime(3)"), "2020-01-01 10:00:00.5+00", "2020-01-01 10:00:00.500"},
		{postgres(pgTimestamp, -1), my("datetime"), "2020-01-01 10:00:00.5", "it would be rounded"},
		{postgres(pgTimestamp, -1), my("date"), "2020-01-01 10:00:00", "it would be rounded"},
		{postgres(pgTimestamp, -1), my("timestamp"), "2040-01-01 00:00:00", "it is outside 1970 to 2038"},
		{postgres(pgDate, -1), my("date"), "infinity", "it is not a day of the years 1 to 9999"},
		{postgres(pgDate, -1), my("date"), "0001-01-01 BC", "it is not a day of the years 1 to 9999"},
		{my("date"), postgres(pgDate, -1), "0000-00-00", "it is not a day of the years 1 to 9999"},
		{my("time"), postgres(pgTime, 0), "10:00:00.000000", "10:00:00"},
		{my("time"), postgres(pgTime, -1), "25:00:00.000000", "it is not a time of day"},
		{postgres(pgText, -1), my("varchar(2)"), "éé", "éé"},
		{postgres(pgText, -1), my("varchar(2)"), "ab ", "it has 3 characters"},
		{postgres(pgText, -1), my("tinytext"), strings.Repeat("é", 128), "it has 256 bytes"},
		{postgres(pgText, -1), my("text CHARACTER SET latin1"), "🙂", "it has a character that latin1 lacks"},
		{my("text"), postgres(pgVarChar, 6), "ab ", "it has 3 characters"},
		{my("text"), postgres(pgText, -1), "a\x00", "it has a zero byte, which no text in PostgreSQL may"},
		{postgres(pgText, -1), my("enum('a','b')"), "B", "it is not a value of that type"},
		{postgres(pgText, -1), my("enum('a','b')"), "", "it is not a value of that type"},
		{postgres(pgJSONB, -1), my("json"), `{"n":9007199254740993}`, `{"n": 9007199254740993}`},
		{postgres(pgBytea, -1), my("blob"), `\x00ff`, "\x00\xff"},
		{postgres(pgBytea, -1), my("binary(3)"), `\x00ff`, "it has 2 bytes"},
		{my("blob"), postgres(pgBytea, -1), "", `\x`},
		{postgres(pgText, -1), my("int"), "", refusedPair},
		{postgres(pgDouble, -1), my("decimal(10,2)"), "", refusedPair},
		{postgres(pgBytea, -1), my("text"), "", refusedPair},
		{postgres(pgBytea, -1), my("point"), "", refusedPair},
		{my("text"), postgres("name", -1), "", refusedPair},
		{my("text"), postgres("character varying[]", 7), "", refusedPair},
		{my("time"), postgres(pgInterval, 1), "", refusedPair},
	} {
		got := refusedPair
		if convert, ok := Converter(test.from, test.to); ok {
			data, err := convert([]byte(test.data))
			if got = string(data); err != nil {
				got = err.Error()
			}
		}
		if got != test.want {
			t.Errorf("%q from %s to %s: got %q, want %q", test.data, test.from.Type.Name, test.to.Type.Name, got, test.want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	codecs := []Codec{Of(postgres(pgBytea, -1))}
	for definition, samples := range embeddedSamples {
		codecs = append(codecs, Of(embedded(f, definition)))
		f.Add([]byte(samples[0]))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, codec := range codecs {
			if v, err := codec.Decode(data); (v == nil) == (err == nil) {
				t.Errorf("%q as %s gave %v, %v", data, codec.Type, v, err)
			}
		}
	})
}

func BenchmarkDecodeRow(b *testing.B) {
	var codecs []Codec
	for _, c := range []change.Column{
		postgres(pgBigInt, -1), postgres(pgInteger, -1), postgres(pgText, -1), numeric(10, 2), postgres(pgTimestampTZ, -1), postgres(pgBoolean, -1),
	} {
		codecs = append(codecs, Of(c))
	}
	var cells [][]byte
	for cell := range strings.SplitSeq("123456789|54321|a loaf of rye|1234.50|2025-03-04 05:06:07.123456+00|t", "|") {
		cells = append(cells, []byte(cell))
	}
	row := make(sql.Row, len(cells))
	b.ReportAllocs()
	for b.Loop() {
		for i, cell := range cells {
			row[i], _ = codecs[i].Decode(cell)
		}
	}
}
