package value

import (
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"millrace/engine/change"
	"millrace/tests/rig"
)

// A packed value must be what the server makes of the converted text, and be refused just when that is.
func TestPackingAgreesWithConverting(t *testing.T) {
	db := rig.SharedPostgres(t).NewDatabase(t)
	const (
		integers = "0,1,2,-1,32767,32768,-32768,-32769,2147483647,2147483648,-2147483648,9223372036854775807,-9223372036854775808"
		times    = "0000-00-00 00:00:00,0000-01-01 00:00:00,0001-01-01 00:00:00,1999-12-31 23:59:59.999999,2000-01-01 00:00:00.500000," +
			"2024-02-29 12:00:00,2023-02-29 12:00:00,2024-00-15 00:00:00,2024-13-01 00:00:00,2024-04-00 00:00:00,9999-12-31 23:59:59.120000"
		spans   = "00:00:00.000000,24:00:00.000000,12:34:56.500000,-00:00:01.000001,838:59:59.000000"
		strung  = ",abc,abcdefghi,abcdefghij,ééééééééé,a\x00,abcdefg\x00,abc\x80efgh,\xff"
		numbers = "0.00,-0.00,0.50,-0.05,10000.10,12345678.99,-1.00"
	)
	for _, c := range [][4]string{
		{"bigint", "smallint", "int2send", integers}, {"bigint", "int", "int4send", integers}, {"bigint", "bigint", "int8send", integers},
		{"bigint", "boolean", "boolsend", integers}, {"bigint unsigned", "bigint", "int8send", "9223372036854775808,18446744073709551615,7"},
		{"bigint", "numeric(12,2)", "", integers}, {"bit(16)", "int", "int4send", "12,\x00\x01"},
		{"decimal(10,2)", "numeric(10,2)", "", numbers}, {"decimal(10,2)", "numeric(4,1)", "", numbers}, {"decimal(10,2)", "int", "int4send", numbers},
		{"double", "float8", "float8send", "0.1,-0,5e-324,1.7976931348623157e+308"}, {"double", "real", "float4send", "0.1,0.5"},
		{"float", "real", "float4send", "0.1,3.4028235e+38"}, {"float", "float8", "float8send", "0.1"},
		{"datetime(6)", "timestamp", "timestamp_send", times}, {"datetime(6)", "timestamptz(2)", "timestamptz_send", times},
		{"datetime(6)", "timestamp(0)", "timestamp_send", times}, {"datetime(6)", "date", "date_send", times},
		{"date", "date", "date_send", "0000-00-00,1000-01-01,2100-02-29,2000-02-29"},
		{"time(6)", "interval", "interval_send", spans}, {"time(6)", "time(1)", "time_send", spans},
		{"text", "varchar(9)", "varcharsend", strung}, {"text", "text", "textsend", strung}, {"blob", "bytea", "byteasend", strung},
		{"json", "jsonb", "jsonb_send", `{"a": 1}`},
	} {
		base, _, _ := strings.Cut(c[0], "(")
		from, to := change.Column{Type: change.Type{Name: c[0], Base: base, Modifier: -1}, Encoding: change.MySQLText}, described(t, db, c[1])
		convert, _ := Converter(from, to)
		pack := Packer(from, to)
		for sample := range strings.SplitSeq(c[3], ",") {
			text, refusal := convert([]byte(sample))
			packed, err := pack([]byte(sample))
			if fmt.Sprint(err) != fmt.Sprint(refusal) {
				t.Errorf("%q from %s to %s gave %v, and as text %v", sample, c[0], c[1], err, refusal)
			}
			if err != nil || refusal != nil {
				continue
			}
			given := rig.Literal(string(text))
			if c[2] == "" { // a numeric may have zeros at its ends
				db.Expect("SELECT "+given+"::"+c[1], string(numericText(packed)))
			} else {
				db.Exec("SET timezone = 'UTC'")
				db.Expect(fmt.Sprintf("SELECT encode(%s(%s::%s), 'hex')", c[2], given, c[1]), hex.EncodeToString(packed))
			}
		}
	}
}
