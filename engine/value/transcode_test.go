package value

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"millrace/engine/change"
	"millrace/tests/rig"
)

// The server prints each value both ways. What we make of either must be what it does.
func TestTranscodingAgreesWithPostgres(t *testing.T) {
	db := rig.SharedPostgres(t).NewDatabase(t)
	const anyTime = "timestamp '0001-01-01' + random() * interval '3650000 days' + random() * interval '1 s'"
	const oddTimes = "infinity,-infinity,4713-01-01 BC,0001-12-31 23:59:59.5 BC,1999-12-31 23:59:59.999999,2000-01-01,294276-12-31 23:59:59"
	for typ, samples := range map[string][3]string{
		"boolean":   {"boolsend", "random() < 0.5", "t,f"},
		"smallint":  {"int2send", "random() * 65000 - 32500", "-32768,32767,0"},
		"integer":   {"int4send", "random() * 4e9 - 2e9", "-2147483648,-1"},
		"bigint":    {"int8send", "(random() - 0.5) * 1.8e19", "-9223372036854775808,9223372036854775807"},
		"numeric":   {"numeric_send", "round((random()::numeric - 0.5) * 10::numeric ^ (random() * 40 - 20)::int, (random() * 25)::int)", "0,0.00,10000,1e40,0.00001,-0.5,NaN,Infinity,-Infinity"},
		"real":      {"float4send", "random()", "NaN,-Infinity,0.1"},
		"float8":    {"float8send", "10 ^ (random() * 600 - 300)", "NaN,Infinity,-0"},
		"date":      {"date_send", anyTime, oddTimes},
		"timestamp": {"timestamp_send", anyTime, oddTimes},
		"time":      {"time_send", anyTime, "00:00,24:00"},
		"uuid":      {"uuid_send", "md5(random()::text)", ""},
		"bytea":     {"byteasend", "decode(md5(random()::text), 'hex')", `\x`},
		"jsonb":     {"jsonb_send", "jsonb_build_array(random())", "null"},
	} {
		column := described(t, db, typ)
		compare := Comparer(column)
		column.Encoding = change.PostgresBinary
		db.Exec("SELECT setseed(0.6)")
		for _, row := range db.Query(fmt.Sprintf(`SELECT v, encode(%s(v), 'hex') FROM (
			SELECT (%s)::%s FROM generate_series(1, 300) UNION ALL SELECT unnest(string_to_array('%s', ',')::%[3]s[])) samples(v)`, samples[0], samples[1], typ, samples[2])) {
			text, digits, _ := strings.Cut(row, "|")
			sent, _ := hex.DecodeString(digits)
			got := AsText(column)(sent)
			if float := Of(column).kind == float; float && compare(got, []byte(text)) != 0 || !float && string(got) != text {
				t.Errorf("%s %s was read as %s", typ, text, got)
			}
			if write := AsBinary(column.Type); write != nil {
				// A numeric may have zeros at its ends, so it is compared by its text.
				if written := write([]byte(text)); typ != "numeric" && !bytes.Equal(written, sent) || strings.TrimLeft(string(AsText(column)(written)), "0") != strings.TrimLeft(text, "0") {
					t.Errorf("%s %s was written as %x, and the server has %x", typ, text, written, sent)
				}
			}
		}
	}
}

func TestWidens(t *testing.T) {
	db := rig.SharedPostgres(t).NewDatabase(t)
	for pair, want := range map[string]bool{
		"int>bigint": true, "bigint>int": false, "int>numeric(10)": true, "int>numeric(11,2)": false, "int>text": false,
		"numeric(5,2)>numeric(7,3)": true, "numeric(5,2)>numeric(5,3)": false, "numeric(5,2)>numeric": true, "numeric>numeric(9,2)": false,
		"varchar(5)>varchar(6)": true, "varchar(5)>varchar(4)": false, "varchar(5)>text": true, "text>varchar(9)": false, "char(3)>text": false,
		"real>float8": true, "float8>real": false, "timestamp(0)>timestamp": true, "timestamp>timestamptz": false, "uuid>jsonb": false, "text>uuid": false,
	} {
		from, to, _ := strings.Cut(pair, ">")
		if got := Widens(described(t, db, from), described(t, db, to)); got != want {
			t.Errorf("%s: got %t", pair, got)
		}
	}
}
