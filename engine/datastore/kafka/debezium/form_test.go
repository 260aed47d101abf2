package debezium

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"millrace/engine/change"
	"millrace/engine/value"
)

func postgres(base string, modifier int32) change.Column {
	return change.Column{Name: "v", Type: change.Type{Name: base, Base: base, Modifier: modifier}, Encoding: change.PostgresText}
}

func numeric(precision, scale int32) change.Column {
	return postgres("numeric", precision<<16|scale&0x7FF+4)
}

func mysql(name string) change.Column {
	base, _, _ := strings.Cut(name, "(")
	return change.Column{Name: "v", Type: change.Type{Name: name, Base: base, Modifier: -1}, Encoding: change.MySQLText}
}

func declared(stored, name string) change.Column {
	c := mysql(stored)
	c.Declared = name
	return c
}

const (
	timestamp   = "timestamp without time zone"
	timestamptz = "timestamp with time zone"
	timetz      = "time with time zone"
)

var samples = []struct {
	column     change.Column
	data, want string
}{
	{postgres("boolean", -1), "t", "true"},
	{postgres("bigint", -1), "-9223372036854775808", "-9223372036854775808"},
	{postgres("real", -1), "1.2345678", "1.2345678"},
	{postgres("real", -1), "-0", "-0.0"},
	{postgres("double precision", -1), "-Infinity", `"-Infinity"`},
	{postgres("numeric", -1), "-1.50", `{"scale":1,"value":"8Q=="}`},
	{postgres("numeric", -1), "128", `{"scale":0,"value":"AIA="}`},
	{numeric(10, 2), "-1.28", `"gA=="`},
	{numeric(5, -2), "12300", `"MAw="`},
	{postgres("money", -1), "-$1,234.50", `"/h3G"`},
	{postgres("date", -1), "0044-03-15 BC", "-735160"},
	{postgres("date", -1), "infinity", "2146033979"},
	{postgres("time without time zone", -1), "24:00:00", "86400000000"},
	{postgres("time without time zone", 3), "01:02:03.5", "3723500"},
	{postgres(timetz, -1), "01:02:03.5+05:30", `"19:32:03.5Z"`},
	{postgres(timetz, -1), "12:00:00-15:59:59", `"03:59:59Z"`},
	{postgres(timestamp, -1), "1969-12-31 23:59:59.999999", "-1"},
	{postgres(timestamp, 3), "-infinity", "-9223372036832400000"},
	{postgres(timestamptz, -1), "0044-03-15 00:00:00+00 BC", `"-0043-03-15T00:00:00.000000Z"`},
	{postgres(timestamptz, 0), "10000-01-01 00:00:00+00", `"+10000-01-01T00:00:00Z"`},
	{postgres("interval", -1), "1 year -2 days +00:00:03.5", "31384803500000"},
	{postgres("interval", -1), "-00:00:00.000001", "-1"},
	{postgres("interval", -1), "-2562047788:00:54.775808", "-9223372036854775808"},
	{postgres("interval", -1), "400000 years -146100000 days", "0"},
	{postgres("text", -1), "😀é\t\x01\"\\</", `"\uD83D\uDE00é\t\u0001\"\\</"`},
	{postgres("bytea", -1), `\x00ff`, `"AP8="`},
	{postgres(`"bit"`, 9), "100000001", `"AQE="`},
	{postgres("bit varying", -1), "000", `""`},
	{postgres("point", -1), "(0.1,2)", `{"x":0.1,"y":2.0,"wkb":"AQEAAACamZmZmZm5PwAAAAAAAABA","srid":null}`},
	{postgres("line", -1), "{1,2,3}", `{"a":1.0,"b":2.0,"c":3.0}`},
	{postgres("circle", -1), "<(0,0),1>", `{"center":{"x":0.0,"y":0.0,"wkb":"AQEAAAAAAAAAAAAAAAAAAAAAAAAA","srid":null},"radius":1.0}`},
	{postgres("lseg", -1), "[(0,0),(1,1)]", `{"wkb":"AQIAAAACAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAPA/AAAAAAAA8D8=","srid":null,"extensions":{"type":"lseg"}}`},
	{postgres("public.geometry", -1), "0101000020E610000000000000000034400000000000002440", `{"wkb":"AQEAACDmEAAAAAAAAAAANEAAAAAAAAAkQA==","srid":4326,"extensions":null}`},
	{postgres("public.vector", 2), "[1,2.5]", "[1.0,2.5]"},
	{postgres("public.hstore", -1), `"a"=>NULL, "b c"=>"\"é"`, `"{\"a\":null,\"b c\":\"\\\"é\"}"`},
	{postgres("public.date", -1), "(1,a)", `"(1,a)"`},
	{postgres("integer[]", -1), "[0:1]={1,NULL}", "[1,null]"},
	{postgres("text[]", -1), `{"a,b","NULL",NULL,"","\\\"","{"}`, `["a,b","NULL",null,"","\\\"","{"]`},
	{postgres("bytea[]", -1), `{"\\x00ff"}`, `["AP8="]`},
	{postgres("numeric[]", -1), "{}", "[]"},
	{postgres("box[]", -1), "{(1,1),(0,0);(2,2),(1,1)}", `"{(1,1),(0,0);(2,2),(1,1)}"`},
	{mysql("int(5) unsigned zerofill"), "00007", "7"},
	{mysql("bigint unsigned"), "18446744073709551615", `"AP//////////"`},
	{mysql("decimal(40,38)"), "-0.00000000000000000000000000000000000001", `"/w=="`},
	{mysql("bit(1)"), "\x01", "true"},
	{mysql("bit(9)"), "\x00\x01", `"AQA="`},
	{mysql("year"), "0000", "0"},
	{mysql("time"), "-838:59:59", "-3020399000000"},
	{mysql("datetime(3)"), "2024-01-01 01:02:03.500", "1704070923500"},
	{mysql("timestamp(3)"), "2024-01-01 01:02:03.500", `"2024-01-01T01:02:03.500Z"`},
	{mysql("varbinary(4)"), "\x00\xff", `"AP8="`},
	{mysql("vector(2)"), "\x00\x00\x80\x3f\x00\x00\x00\x40", "[1.0,2.0]"},
	{mysql("geometrycollection"), "\xe6\x10\x00\x00\x01\x07\x00\x00\x00\x00\x00\x00\x00", `{"wkb":"AQcAAAAAAAAA","srid":4326,"extensions":null}`},
	{declared("datetime(6)", timestamptz), "2024-01-01 01:02:03.000000", `"2024-01-01T01:02:03.000000Z"`},
	{declared("longtext", "integer[]"), "{1,2}", "[1,2]"},
}

func written(t testing.TB, c change.Column, data string) (string, error) {
	f, ok := formOf(c)
	if !ok {
		t.Fatalf("%s has no form", c.Type.Name)
	}
	const kept = "kept"
	out, err := f.write([]byte(kept), []byte(data))
	if err == nil && !strings.HasPrefix(string(out), kept) {
		t.Fatalf("%s overwrote what came before it: %s", c.Type.Name, out)
	}
	return strings.TrimPrefix(string(out), kept), err
}

func TestValuesHaveTheirTypesForm(t *testing.T) {
	for _, s := range samples {
		if got, err := written(t, s.column, s.data); got != s.want || err != nil {
			t.Errorf("%s %q: got %s, %v, want %s", s.column.Type.Name, s.data, got, err, s.want)
		}
	}
}

func TestValuesThatNoRecordHolds(t *testing.T) {
	for _, s := range []struct {
		column change.Column
		data   string
		want   error
	}{
		{postgres("numeric", -1), "-Infinity", errNotFinite},
		{numeric(5, 2), "NaN", errNotFinite},
		{postgres("numeric[]", -1), "{1,NaN}", errNotFinite},
		{postgres(timestamp, -1), "294276-12-31 23:59:59.999999", errOutOfRange},
		{postgres("interval", -1), "178000000 years", errOutOfRange},
		{postgres("interval", -1), "-infinity", errOutOfRange},
		{postgres("bit varying", 1), "", errOutOfRange},
		{postgres("integer[]", -1), "[0:0][1:1]={{1}}", errDimensions},
		{mysql("date"), "0000-00-00", errNoSuchDay},
		{mysql("datetime"), "2023-02-31 00:00:00", errNoSuchDay},
		{mysql("timestamp"), "0000-00-00 00:00:00", errNoSuchDay},
		{mysql("text"), "\xfflatin1 81", value.ErrRawText},
	} {
		if got, err := written(t, s.column, s.data); !errors.Is(err, s.want) {
			t.Errorf("%s %q: got %s, %v, want %v", s.column.Type.Name, s.data, got, err, s.want)
		}
	}
}

func TestDecimalsAreExactAndShortest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		want := new(big.Int).Lsh(big.NewInt(random.Int64N(5)-2), random.UintN(300))
		want.Add(want, big.NewInt(random.Int64()>>random.UintN(64)-1))
		text := new(big.Rat).SetFrac(want, big.NewInt(1000)).FloatString(3)
		quoted, err := written(t, numeric(100, 3), text)
		raw, _ := base64.StdEncoding.DecodeString(strings.Trim(quoted, `"`))
		if err != nil || len(raw) == 0 {
			t.Fatalf("%s: %s, %v", text, quoted, err)
		}
		got, magnitude := new(big.Int).SetBytes(raw), want
		if raw[0] >= 0x80 {
			got.Sub(got, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
			magnitude = new(big.Int).Not(want)
		}
		if got.Cmp(want) != 0 || len(raw) != magnitude.BitLen()/8+1 {
			t.Fatalf("%s came out as %x", text, raw)
		}
	}
}

func FuzzAnyBytesGiveJSONOrAnError(f *testing.F) {
	for i, s := range samples {
		f.Add(uint8(i), s.data)
	}
	f.Fuzz(func(t *testing.T, which uint8, data string) {
		c := samples[int(which)%len(samples)].column
		if got, err := written(t, c, data); err == nil && (!json.Valid([]byte(got)) || !utf8.ValidString(got)) {
			t.Fatalf("%s %q gave %s", c.Type.Name, data, got)
		}
	})
}
