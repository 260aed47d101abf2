package debezium

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"millrace/engine/change"
)

var (
	shop   = Origin{Version: "1.0", Subscription: "S", Connector: "postgresql", Database: "shop", Table: change.TableName{Schema: "public", Name: "orders"}}
	commit = change.Txn{LSN: change.LSN{Epoch: 1, Counter: 0xAB}, Offset: 500, ID: 77, Time: time.UnixMicro(1_700_000_000_123_456)}
	sent   = time.Unix(1_700_000_001, 2)
)

func named(name string, notNull bool, c change.Column) change.Column {
	c.Name, c.NotNull = name, notNull
	return c
}

var orders = &change.Table{Identity: []int{1}, Columns: []change.Column{
	named("note", false, postgres("text", -1)), named("id", true, postgres("integer", -1)), named("total", true, numeric(10, 2)),
}}

// row reads "?" as absent.
func row(cells ...string) change.Row {
	r := make(change.Row, len(cells))
	for i, cell := range cells {
		if cell == "NULL" {
			r[i] = change.ValueOf(nil)
		} else if cell != "?" {
			r[i] = change.Value{Data: []byte(cell), State: change.Present}
		}
	}
	return r
}

func newFormat(t testing.TB, table *change.Table, origin Origin, withSchema bool) *Format {
	f, err := New("S.orders", table, origin, withSchema)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

type connectSchema struct {
	Type, Field string
	Optional    bool
	Fields      []connectSchema
	Items       *connectSchema
}

// check is what a reader asks of a payload.
func (s connectSchema) check(payload json.RawMessage) error {
	starts := map[string]string{"struct": "{", "map": "{", "array": "[", "string": `"`, "bytes": `"`, "boolean": "tf", "float": `-0123456789"`, "double": `-0123456789"`}[s.Type]
	if starts == "" {
		starts = "-0123456789"
	}
	switch {
	case string(payload) == null && s.Optional:
	case len(payload) == 0 || !strings.Contains(starts, string(payload[:1])):
		return fmt.Errorf("%s is %s, and has %s", s.Field, s.Type, payload)
	case s.Type == "array":
		var items []json.RawMessage
		err := json.Unmarshal(payload, &items)
		for i := 0; err == nil && i < len(items); i++ {
			err = s.Items.check(items[i])
		}
		return err
	case s.Type == "struct":
		var fields map[string]json.RawMessage
		err := json.Unmarshal(payload, &fields)
		if len(fields) != len(s.Fields) {
			return fmt.Errorf("%s has %d fields, not %d", payload, len(fields), len(s.Fields))
		}
		for i := 0; err == nil && i < len(s.Fields); i++ {
			err = s.Fields[i].check(fields[s.Fields[i].Field])
		}
		return err
	}
	return nil
}

// payloadOf checks a record against its schema block.
func payloadOf(t *testing.T, record []byte, err error) (fields map[string]json.RawMessage) {
	t.Helper()
	var whole struct {
		Schema  connectSchema
		Payload json.RawMessage
	}
	if err == nil {
		err = json.Unmarshal(record, &whole)
	}
	if err == nil {
		err = whole.Schema.check(whole.Payload)
	}
	if err != nil || json.Unmarshal(whole.Payload, &fields) != nil {
		t.Fatalf("%v\n%s", err, record)
	}
	return fields
}

func TestPayloadAlone(t *testing.T) {
	const end = `"millrace_lsn":"0x000100000000000000AB","millrace_ordinal":3},"transaction":null,"op":"c",` +
		`"ts_ms":1700000001000,"ts_us":1700000001000000,"ts_ns":1700000001000000002}`
	for connector, particular := range map[string]string{
		"postgresql": `"db":"shop","sequence":"[\"500\",\"3\"]","ts_us":1700000000123456,"ts_ns":1700000000123456000,` +
			`"schema":"public","table":"orders","txId":77,"lsn":500,"xmin":null,"origin":null,"origin_lsn":null,`,
		"mysql": `"db":"public","sequence":null,"ts_us":1700000000123456,"ts_ns":1700000000123456000,` +
			`"table":"orders","server_id":0,"gtid":null,"file":"","pos":500,"row":0,"thread":null,"query":null,`,
	} {
		origin, event := shop, Event{Op: Create, After: row("NULL", "7", "1.50"), Txn: commit, Ordinal: 3, Sent: sent}
		origin.Connector = connector
		want := `{"before":null,"after":{"note":null,"id":7,"total":"AJY="},"source":{"version":"1.0","connector":"` + connector +
			`","name":"S","ts_ms":1700000000123,"snapshot":"false",` + particular + end
		if got, err := newFormat(t, orders, origin, false).AppendValue(nil, event); string(got) != want {
			t.Errorf("got  %s, %v\nwant %s", got, err, want)
		}
		record, err := newFormat(t, orders, origin, true).AppendValue(nil, event)
		if payloadOf(t, record, err); !bytes.HasSuffix(record, []byte(want+"}")) {
			t.Errorf("with a schema, the payload is another: %s", record)
		}
	}
}

func TestKeys(t *testing.T) {
	const want = `{"schema":{"type":"struct","fields":[{"type":"int32","optional":false,"field":"id"}],"optional":false,"name":"S.orders.Key"},"payload":{"id":7}}`
	f := newFormat(t, orders, shop, true)
	if got, err := f.AppendKey(nil, row("?", "7", "?")); string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
	record, err := f.AppendKey(nil, row("?", "NULL", "?"))
	payloadOf(t, record, err)
	if _, err := f.AppendKey(nil, row("a", "?", "1")); !change.SourceNotReady.Matches(err) {
		t.Errorf("a row without its key gave %v", err)
	}
	if got, err := newFormat(t, &change.Table{Columns: orders.Columns}, shop, true).AppendKey(nil, row("a", "7", "1")); got != nil || err != nil {
		t.Errorf("a table without a key gave %q, %v", got, err)
	}
}

func TestImages(t *testing.T) {
	const whole = `{"note":"a","id":7,"total":"ZA=="}`
	for name, c := range map[string]struct {
		event         Event
		before, after string
	}{
		"read":                 {Event{Op: Read, After: row("a", "7", "1.00")}, null, whole},
		"truncate":             {Event{Op: Truncate}, null, null},
		"delete by key":        {Event{Op: Delete, Before: row("?", "7", "?")}, `{"note":null,"id":7,"total":"AA=="}`, null},
		"update by key":        {Event{Op: Update, Before: row("?", "7", "?"), After: row("?", "7", "1.00")}, null, `{"note":"` + marker + `","id":7,"total":"ZA=="}`},
		"update of whole rows": {Event{Op: Update, Before: row("a", "7", "1.00"), After: row("a", "7", "1.00")}, whole, whole},
		"NOT NULL was dropped": {Event{Op: Create, After: row("a", "7", "NULL")}, null, `{"note":"a","id":7,"total":null}`},
	} {
		record, err := newFormat(t, orders, shop, true).AppendValue(nil, c.event)
		if got := payloadOf(t, record, err); string(got["before"]) != c.before || string(got["after"]) != c.after {
			t.Errorf("%s: got %s and %s", name, got["before"], got["after"])
		}
	}
}

// everyType has a required column for each sample, and their row.
func everyType() (*change.Table, change.Row) {
	table, cells := &change.Table{Identity: []int{1}}, []string{}
	for i, s := range samples {
		table.Columns, cells = append(table.Columns, named(fmt.Sprint("c", i), true, s.column)), append(cells, s.data)
	}
	return table, row(cells...)
}

func TestEveryTypeIsValidPresentOrNot(t *testing.T) {
	table, present := everyType()
	for _, element := range []string{"boolean", "uuid", "real", timestamptz, "public.hstore"} {
		table.Columns, present = append(table.Columns, named(element, true, postgres(element+"[]", -1))), append(present, row("{}")...)
	}
	f, unchanged := newFormat(t, table, shop, true), slices.Clone(present)
	for at, c := range f.columns {
		if c.unavailable != "" {
			unchanged[at] = change.Value{}
		}
	}
	for _, e := range []Event{{Op: Create, After: present}, {Op: Update, After: unchanged}, {Op: Delete, Before: make(change.Row, len(present))}} {
		record, err := f.AppendValue(nil, e)
		payloadOf(t, record, err)
	}
}

func TestRowsCostNoAllocation(t *testing.T) {
	table, present := everyType()
	f, buffer := newFormat(t, table, shop, true), make([]byte, 0, 1<<16)
	allocations := testing.AllocsPerRun(10, func() {
		key, errKey := f.AppendKey(buffer, present)
		if _, err := f.AppendValue(key, Event{Op: Update, Before: present, After: present, Txn: commit, Sent: sent}); errKey != nil || err != nil {
			t.Fatal(errKey, err)
		}
	})
	if allocations != 0 {
		t.Errorf("a row took %v allocations", allocations)
	}
}

func TestUnfitValueIsRefusedOrMadeNull(t *testing.T) {
	f, unfit := newFormat(t, orders, shop, true), row("a", "7", "NaN")
	got, err := f.AppendValue([]byte("kept"), Event{Op: Create, After: unfit})
	for _, mention := range []string{"the row (id = 7) of public.orders", "column total", `"NaN": it is not a finite number`, "@on_invalid"} {
		if string(got) != "kept" || !change.RowRejected.Matches(err) || !strings.Contains(err.Error(), mention) {
			t.Fatalf("got %q, and no %s in: %v", got, mention, err)
		}
	}
	nulled, count := f.Nulled(unfit)
	record, err := f.AppendValue(nil, Event{Op: Create, After: nulled})
	if after := payloadOf(t, record, err)["after"]; count != 1 || unfit[2].State != change.Present || string(after) != `{"note":"a","id":7,"total":null}` {
		t.Errorf("got %s, with %d made NULL", after, count)
	}
	if _, count := f.Nulled(row("a", "x", "1")); count != 0 {
		t.Error("a key was made NULL")
	}
}

func TestBinaryColumnsAreReadOrRefused(t *testing.T) {
	table := &change.Table{Columns: []change.Column{postgres("smallint", -1)}}
	table.Columns[0].Encoding = change.PostgresBinary
	record, err := newFormat(t, table, shop, true).AppendValue(nil, Event{Op: Create, After: row("\xff\xfe")})
	if after := payloadOf(t, record, err)["after"]; string(after) != `{"v":-2}` {
		t.Errorf("got %s", after)
	}
	table.Columns[0].Type.Base = "interval"
	if _, err := New("t", table, shop, true); !change.NotSupported.Matches(err) {
		t.Errorf("got %v", err)
	}
}

func FuzzTextStaysText(f *testing.F) {
	f.Add(`a","b":"`, "\\\"}\n\u2028😀\x00")
	f.Add("é\x1f", "\xf0\x9f")
	f.Fuzz(func(t *testing.T, name, text string) {
		name = "n" + strings.ToValidUTF8(name, "")
		origin := Origin{name, name, name, name, change.TableName{Schema: name, Name: name}}
		format, err := New(name, &change.Table{Columns: []change.Column{named(name, true, postgres("text", -1))}}, origin, true)
		if err != nil {
			t.Fatal(err)
		}
		record, err := format.AppendValue(nil, Event{Op: Create, After: change.Row{{Data: []byte(text), State: change.Present}}})
		if !utf8.ValidString(text) {
			if !change.RowRejected.Matches(err) {
				t.Fatalf("%q gave %v", text, err)
			}
			return
		}
		var after map[string]string
		if err := json.Unmarshal(payloadOf(t, record, err)["after"], &after); err != nil || after[name] != text {
			t.Fatalf("%q came back as %q, %v", text, after, err)
		}
	})
}

func BenchmarkRecord(b *testing.B) {
	table := &change.Table{Identity: []int{0}, Columns: []change.Column{
		postgres("bigint", -1), postgres("integer", -1), postgres("text", -1), postgres("text", -1),
		postgres("integer", -1), numeric(10, 2), postgres("boolean", -1), postgres(timestamptz, -1),
	}}
	sale := row("123456", "9972", "item 456", "e10adc3949ba59abbe56e057f20f883e", "4", "234.56", "t", "2026-01-02 10:17:36+00")
	f, buffer := newFormat(b, table, shop, true), make([]byte, 0, 1<<13)
	for b.Loop() {
		key, _ := f.AppendKey(buffer, sale)
		if _, err := f.AppendValue(key, Event{Op: Create, After: sale, Txn: commit, Sent: sent}); err != nil {
			b.Fatal(err)
		}
	}
}
