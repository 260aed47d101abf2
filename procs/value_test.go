package procs

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
)

const refused = "refused"

func number(t *testing.T, literal string) Value {
	t.Helper()
	v, err := ParseNumber(literal)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestConvert(t *testing.T) {
	money := Type{decimalKind, 5, 2}
	noon := TimeValue(time.Date(2025, 1, 31, 12, 0, 0, 500_000_000, time.UTC))
	for _, c := range []struct {
		from Value
		to   Type
		want string
	}{
		{Null, Int, "NULL"},
		{DateTime.Null(), Bit, "NULL"},
		{IntValue(-2), Bit, "1"},
		{number(t, "0.5"), Bit, "1"},
		{TextValue(" FALSE "), Bit, "0"},
		{TextValue("yes"), Bit, refused},
		{BinaryValue([]byte{0}), Bit, "0"},
		{IntValue(255), TinyInt, "255"},
		{IntValue(256), TinyInt, refused},
		{IntValue(-1), TinyInt, refused},
		{IntValue(math.MaxInt32 + 1), Int, refused},
		{number(t, "-9223372036854775808"), BigInt, "-9223372036854775808"},
		{number(t, "9223372036854775808"), BigInt, refused},
		{number(t, "-1.9"), Int, "-1"},
		{number(t, ".9"), Int, "0"},
		{number(t, "1.9e3"), Int, "1900"},
		{FloatValue(1 << 63), BigInt, refused},
		{FloatValue(math.NaN()), BigInt, refused},
		{TextValue(""), Int, "0"},
		{TextValue("1.5"), Int, refused},
		{TextValue("1,000"), Int, refused},
		{BinaryValue([]byte{1, 0}), Int, "256"},
		{noon, Int, refused},
		{number(t, "1.005"), money, "1.01"},
		{IntValue(999), money, "999.00"},
		{number(t, "999.999"), money, refused},
		{TextValue("NaN"), money, refused},
		{FloatValue(1e-7), money, "0.00"},
		{TextValue("1e3"), Float, "1000"},
		{TextValue("Inf"), Float, refused},
		{number(t, "1.50"), Sysname, "1.50"},
		{noon, Sysname, "2025-01-31 12:00:00.5"},
		{TextValue(strings.Repeat("語", 128)), Sysname, strings.Repeat("語", 128)},
		{TextValue(strings.Repeat("x", 129)), Sysname, refused},
		{TextValue("a\x00b"), NVarCharMax, refused},
		{BinaryValue([]byte("né")), NVarCharMax, "né"},
		{BinaryValue([]byte{0xFF}), NVarCharMax, refused},
		{BinaryValue([]byte{1}), Binary10, "0x01000000000000000000"},
		{IntValue(1), Binary10, "0x00000000000000000001"},
		{IntValue(1), VarBinary(8), "0x00000001"},
		{BinaryValue(make([]byte, 11)), Binary10, refused},
		{TextValue(`\x0aff`), VarBinary(Max), "0x0AFF"},
		{TextValue("abcd"), VarBinary(Max), refused},
		{TextValue("2025-01-31T12:00:00.25+02:00"), DateTime, "2025-01-31 10:00:00.25"},
		{TextValue("20250131"), DateTime, "2025-01-31 00:00:00"},
		{TextValue("01/02/2025"), DateTime, refused},
		{TextValue("2025-02-30"), DateTime, refused},
		{number(t, "1.5"), DateTime, "1900-01-02 12:00:00"},
		{IntValue(3_000_000), DateTime, refused},
	} {
		v, err := c.from.Convert(c.to)
		got := v.String()
		if cannotConvert.Matches(err) {
			got = refused
		} else if v.Type() != c.to {
			t.Errorf("%s to %s has type %s", c.from, c.to, v.Type())
		}
		if got != c.want {
			t.Errorf("%s to %s: got %s, want %s", c.from, c.to, got, c.want)
		}
	}
}

func TestNumericLiterals(t *testing.T) {
	for literal, want := range map[string]string{
		"007": "int", "2147483648": "bigint", "9223372036854775808": "decimal(19,0)", "0.001": "decimal(3,3)", "12.": "decimal(2,0)",
		"1E2": "float", "1e999": refused, strings.Repeat("9", 39): refused, strings.Repeat("9", 1<<20): refused, "1.2.3": refused,
	} {
		v, err := ParseNumber(literal)
		got := v.Type().String()
		if badNumber.Matches(err) {
			got = refused
		}
		if got != want {
			t.Errorf("%.50s: got %s, want %s", literal, got, want)
		}
	}
}

func TestLookupType(t *testing.T) {
	for _, c := range []struct {
		name  string
		sizes []int
		want  string
	}{
		{"INTEGER", nil, "int"},
		{"sysname", nil, "sysname"},
		{"varchar", nil, "nvarchar(1)"},
		{"NVarChar", []int{Max}, "nvarchar(max)"},
		{"binary", []int{10}, "binary(10)"},
		{"numeric", []int{10, 2}, "decimal(10,2)"},
		{"datetime2", []int{3}, "datetime"},
		{"binary", []int{Max}, refused},
		{"nvarchar", []int{0}, refused},
		{"decimal", []int{2, 3}, refused},
		{"int", []int{4}, refused},
		{"table", nil, refused},
	} {
		typ, err := LookupType(c.name, c.sizes...)
		got := typ.String()
		if err != nil {
			got = refused
		}
		if got != c.want {
			t.Errorf("%s%v: got %s, want %s", c.name, c.sizes, got, c.want)
		}
	}
}

func TestValuesSurviveTheSQLEngine(t *testing.T) {
	ctx := sql.NewEmptyContext()
	for name, typ := range typeNames {
		want, err := BitValue(true).Convert(typ)
		if err != nil {
			t.Fatal(err)
		}
		stored, _, err := typ.SQL().Convert(ctx, want.SQL())
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got, err := ValueOf(ctx, stored)
		if err == nil {
			got, err = got.Convert(TypeOf(typ.SQL()))
		}
		if err != nil || got.String() != want.String() {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, want)
		}
	}
	if got, err := ValueOf(ctx, uint64(math.MaxUint64)); err != nil || got.String() != "18446744073709551615" {
		t.Errorf("the largest unsigned integer became %s, %v", got, err)
	}
	if _, err := ValueOf(ctx, types.Point{}); err == nil {
		t.Error("a point was taken as a value")
	}
}
