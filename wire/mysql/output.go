package mysql

import (
	"github.com/dolthub/go-mysql-server/sql"
	vitess "github.com/dolthub/vitess/go/mysql"

	"millrace/wire/dialect"
	"millrace/wire/dialect/pgtypes"
	"millrace/wire/session"
)

const (
	statusInTransaction      = 0x0001
	statusAutocommit         = 0x0002
	statusMoreResults        = 0x0008
	statusNoBackslashEscapes = 0x0200
)

func (c *conn) status(more bool) (flags uint16) {
	if c.session.TxStatus() != session.Idle {
		flags |= statusInTransaction
	}
	if c.session.Autocommit() {
		flags |= statusAutocommit
	}
	if more {
		flags |= statusMoreResults
	}
	// A driver that fills in parameters itself goes by this. With the wrong escapes, a value would end its string.
	if c.session.Dialect() != dialect.MySQL {
		flags |= statusNoBackslashEscapes
	}
	return flags
}

func (c *conn) sendOK(warnings uint16, result session.Result) {
	if !c.foundRows {
		result.Rows -= result.Unchanged
	}
	c.send(c.packet().byte(vitess.OKPacket).length(result.Rows).length(result.InsertID).uint16(c.status(result.More)).uint16(warnings))
}

func (c *conn) sendEOF(warnings uint16, more bool) {
	c.send(c.packet().byte(vitess.EOFPacket).uint16(warnings).uint16(c.status(more)))
}

// rowFormat appends a row to a message.
type rowFormat func(p packet, schema sql.Schema, row sql.Row) (packet, error)

// output sends what one statement produces.
type output struct {
	conn   *conn
	format rowFormat
	// own is the schema of the rows as they come, and schema as they are sent.
	own, schema sql.Schema
}

func (o *output) Columns(schema sql.Schema) error {
	o.own, o.schema = schema, pgtypes.EngineSchema(schema)
	o.conn.send(o.conn.packet().length(uint64(len(schema))))
	o.conn.sendColumns(schema)
	return o.conn.failed
}

func (o *output) Row(row sql.Row) error {
	row, err := pgtypes.EngineRow(o.own, row)
	if err != nil {
		return err
	}
	p, err := o.format(o.conn.packet(), o.schema, row)
	if err != nil {
		return err
	}
	o.conn.send(p)
	return o.conn.failed
}

func (o *output) Done(result session.Result) error {
	if warnings := o.conn.session.Warnings(); o.schema == nil {
		o.conn.sendOK(warnings, result)
	} else {
		o.conn.sendEOF(warnings, result.More)
	}
	return o.conn.failed
}

// Notice sends nothing: the protocol carries only a count, and the session keeps the text for SHOW WARNINGS.
func (*output) Notice(string) {}
