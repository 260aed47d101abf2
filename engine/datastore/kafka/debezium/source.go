package debezium

import (
	"slices"
	"strconv"
	"time"

	"millrace/engine/change"
)

// Origin is where a topic's rows come from, as the source block tells it.
type Origin struct {
	Version, Subscription string
	// Connector is "postgresql", "mysql" or "embedded".
	Connector string
	Database  string
	// Table is the source's name for it.
	Table change.TableName
}

// source writes the source block. It has the fields of Debezium's MySQL connector or else its PostgreSQL one, and then ours.
type source struct {
	schema schema
	mysql  bool
	// These are the runs of text that never change.
	head, database, table string
}

func newSource(o Origin) source {
	snapshot := stringType.logical("io.debezium.data.Enum").
		with("allowed", "true,first,first_in_data_collection,last_in_data_collection,last,false,incremental")
	snapshot.tail += `,"default":"false"`
	common := []string{
		stringType.field("version"), stringType.field("connector"), stringType.field("name"), int64Type.field("ts_ms"), snapshot.optional("snapshot"),
		stringType.field("db"), stringType.optional("sequence"), int64Type.optional("ts_us"), int64Type.optional("ts_ns"),
	}
	particular := []string{
		stringType.field("schema"), stringType.field("table"), int64Type.optional("txId"), int64Type.optional("lsn"),
		int64Type.optional("xmin"), stringType.optional("origin"), int64Type.optional("origin_lsn"),
	}
	s := source{
		mysql: o.Connector == "mysql",
		head:  `{"version":` + quote(o.Version) + `,"connector":` + quote(o.Connector) + `,"name":` + quote(o.Subscription) + `,"ts_ms":`,
		table: `,"schema":` + quote(o.Table.Schema) + `,"table":` + quote(o.Table.Name) + `,"txId":`,
	}
	if s.mysql {
		particular = []string{
			stringType.optional("table"), int64Type.field("server_id"), stringType.optional("gtid"), stringType.field("file"),
			int64Type.field("pos"), int32Type.field("row"), int64Type.optional("thread"), stringType.optional("query"),
		}
		o.Database, s.table = o.Table.Schema, `,"table":`+quote(o.Table.Name)+`,"server_id":0,"gtid":null,"file":"","pos":`
	}
	s.database = `,"db":` + quote(o.Database) + `,"sequence":`
	ours := []string{stringType.field("millrace_lsn"), int64Type.field("millrace_ordinal")}
	s.schema = structOf(slices.Concat(common, particular, ours)...).logical("io.debezium.connector." + o.Connector + ".Source")
	return s
}

func (s *source) append(dst []byte, e Event) []byte {
	at, offset := e.Txn.Time, int64(e.Txn.Offset)
	if at.IsZero() {
		at = e.Sent
	}
	dst = strconv.AppendInt(append(dst, s.head...), at.UnixMilli(), 10)
	dst = append(strconv.AppendBool(append(dst, `,"snapshot":"`...), e.Op == Read), '"')
	switch dst = append(dst, s.database...); {
	case s.mysql:
		dst = append(dst, null...)
	case e.Op == Read:
		dst = append(strconv.AppendInt(append(dst, `"[null,\"`...), offset, 10), `\"]"`...)
	default: // Debezium's pair has other numbers, but sorts the same way
		dst = strconv.AppendInt(append(dst, `"[\"`...), offset, 10)
		dst = append(strconv.AppendInt(append(dst, `\",\"`...), e.Ordinal, 10), `\"]"`...)
	}
	if dst = append(appendFinerTimes(dst, at), s.table...); s.mysql {
		dst = append(strconv.AppendInt(dst, offset, 10), `,"row":0,"thread":null,"query":null`...)
	} else {
		if e.Txn.ID == 0 {
			dst = append(dst, null...)
		} else {
			dst = strconv.AppendInt(dst, int64(e.Txn.ID), 10)
		}
		dst = append(strconv.AppendInt(append(dst, `,"lsn":`...), offset, 10), `,"xmin":null,"origin":null,"origin_lsn":null`...)
	}
	dst = append(dst, `,"millrace_lsn":"0x`...)
	for _, b := range e.Txn.LSN.Append(make([]byte, 0, change.LSNSize)) {
		dst = append(dst, hexDigits[b>>4], hexDigits[b&15])
	}
	return append(strconv.AppendInt(append(dst, `","millrace_ordinal":`...), e.Ordinal, 10), '}')
}

func appendFinerTimes(dst []byte, t time.Time) []byte {
	dst = strconv.AppendInt(append(dst, `,"ts_us":`...), t.UnixMicro(), 10)
	return strconv.AppendInt(append(dst, `,"ts_ns":`...), t.UnixNano(), 10)
}
