package postgres

import (
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/jackc/pgproto3/v2"

	"millrace/engine/change"
	"millrace/wire/dialect"
	"millrace/wire/session"
)

// output is the session.Output of a simple query or of a portal.
type output struct {
	conn *conn
	// simple is set if result sets describe themselves. A portal's fields were announced beforehand.
	simple  bool
	fields  []pgproto3.FieldDescription
	columns []column
	// last is how the latest statement ended; nil if none has.
	last *session.Result
	// copier is set while the result is that of a COPY.
	copier *copier

	row pgproto3.DataRow
	buf []byte
}

func (o *output) Copy(format dialect.CopyFormat) { o.copier = &copier{CopyFormat: format} }

func (o *output) Columns(schema sql.Schema) error {
	o.columns, o.buf = o.conn.columns(schema), make([]byte, 0, 256)
	fields := o.conn.fields(schema)
	if o.copier != nil {
		o.fields = fields
		return o.copier.start(o.conn, fields)
	}
	if o.simple {
		o.fields = fields
		o.conn.send(&pgproto3.RowDescription{Fields: fields})
	} else if !slices.EqualFunc(fields, o.fields, func(a, b pgproto3.FieldDescription) bool { return a.DataTypeOID == b.DataTypeOID }) {
		// Drivers know this SQLSTATE and wording, and prepare the statement again.
		return change.NotSupported.Errorf("cached plan must not change result type").Hintf("Prepare the statement again.")
	}
	return o.conn.failed
}

func (o *output) Row(row sql.Row) (err error) {
	o.row.Values, o.buf = o.row.Values[:0], o.buf[:0]
	for i, field := range o.fields {
		var cell []byte
		if row[i] != nil {
			start := len(o.buf)
			if o.buf, err = o.columns[i].encode(o.buf, field.Format, row[i]); err != nil {
				return fmt.Errorf("cannot send the column %s: %w", field.Name, err)
			}
			cell = o.buf[start:]
		}
		o.row.Values = append(o.row.Values, cell)
	}
	if o.copier != nil {
		o.conn.send(o.copier.row(o.row.Values))
	} else {
		o.conn.send(&o.row)
	}
	return o.conn.failed
}

func (o *output) Done(result session.Result) error {
	if o.last = &result; o.copier != nil {
		o.conn.send(&pgproto3.CopyDone{})
		o.copier, o.fields = nil, nil
	}
	if err := o.conn.deallocate(result); err != nil {
		return err
	}
	tag := []byte(result.Command)
	if result.Command == "INSERT" {
		tag = append(tag, " 0"...) // once the new row's OID
	}
	if result.Counted {
		tag = fmt.Appendf(tag, " %d", result.Rows)
	}
	o.conn.send(&pgproto3.CommandComplete{CommandTag: tag})
	return o.conn.failed
}

// Notice flushes, since a notice may be the only sign of life in a long call.
func (o *output) Notice(text string) {
	if level, _ := o.conn.session.Setting("client_min_messages"); level.Value == "warning" || level.Value == "error" {
		return
	}
	o.conn.send(&pgproto3.NoticeResponse{Severity: "NOTICE", SeverityUnlocalized: "NOTICE", Code: "00000", Message: cString(text)})
	o.conn.flush()
}
