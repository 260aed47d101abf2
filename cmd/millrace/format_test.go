package main

import (
	"bufio"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

type fixedResult struct {
	rows [][][]byte
	row  [][]byte
}

func (*fixedResult) FieldDescriptions() []pgconn.FieldDescription {
	return []pgconn.FieldDescription{
		{Name: "name", DataTypeOID: pgtype.TextOID}, {Name: "n", DataTypeOID: pgtype.NumericOID},
		{Name: "ok", DataTypeOID: pgtype.BoolOID}, {Name: "lsn", DataTypeOID: pgtype.ByteaOID},
	}
}

func (r *fixedResult) NextRow() bool {
	if len(r.rows) == 0 {
		return false
	}
	r.row, r.rows = r.rows[0], r.rows[1:]
	return true
}

func (r *fixedResult) Values() [][]byte { return r.row }

var awkwardRows = [][][]byte{
	{[]byte("日本"), []byte("1.50"), []byte("t"), []byte(`\x0aff`)},
	{[]byte("a,\"b\"\n"), []byte("NaN"), []byte("f"), []byte(`\x`)},
	{{}, nil, nil, nil},
}

func printed(name string, rows [][][]byte) string {
	var out strings.Builder
	w := bufio.NewWriter(&out)
	formats[name](w, &fixedResult{rows: rows})
	w.Flush()
	return out.String()
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%v\nwant\n%v", got, want)
	}
}

func TestFormats(t *testing.T) {
	equal(t, printed("plain", awkwardRows), "日本|1.50|t|0x0AFF\na,\"b\"\n|NaN|f|0x\n|NULL|NULL|NULL\n")
	equal(t, printed("csv", awkwardRows), "name,n,ok,lsn\n日本,1.50,t,0x0AFF\n\"a,\"\"b\"\"\n\",NaN,f,0x\n\"\",,,\n")
	equal(t, printed("json", awkwardRows), `[
  {"name": "日本", "n": 1.50, "ok": true, "lsn": "0x0AFF"},
  {"name": "a,\"b\"\n", "n": "NaN", "ok": false, "lsn": "0x"},
  {"name": "", "n": null, "ok": null, "lsn": null}
]
`)
	equal(t, json.Valid([]byte(printed("json", awkwardRows))), true)
	equal(t, printed("table", awkwardRows), `name        n  ok    lsn
-------  ----  ----  ------
日本     1.50  t     0x0AFF
a,"b"\n   NaN  f     0x
         NULL  NULL  NULL
(3 rows)

`)
}

func TestFormatsWithoutRows(t *testing.T) {
	equal(t, printed("plain", nil), "")
	equal(t, printed("csv", nil), "name,n,ok,lsn\n")
	equal(t, printed("json", nil), "[]\n")
	equal(t, printed("table", nil), "name  n  ok  lsn\n----  -  --  ---\n(0 rows)\n\n")
}

func TestALongTableIsPrintedInPages(t *testing.T) {
	out := printed("table", slices.Repeat(awkwardRows[:1], 2*tablePage))
	equal(t, strings.Count(out, "lsn"), 2)
	equal(t, strings.Count(out, "日本"), 2*tablePage)
}
