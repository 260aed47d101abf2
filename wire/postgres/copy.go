package postgres

import (
	"bytes"
	"slices"

	"github.com/jackc/pgproto3/v2"

	"millrace/wire/dialect"
)

// copier writes rows in COPY's text or csv format.
type copier struct {
	dialect.CopyFormat
	// forced says which columns are quoted whatever they hold.
	forced []bool
	line   pgproto3.CopyData
}

// start tells the client that the rows of fields follow.
func (c *copier) start(conn *conn, fields []pgproto3.FieldDescription) error {
	names, header := make([]string, len(fields)), make([][]byte, len(fields))
	for i, field := range fields {
		names[i], header[i] = string(field.Name), field.Name
	}
	forced, err := c.Forced(names)
	if err != nil {
		return err
	}
	conn.send(&pgproto3.CopyOutResponse{ColumnFormatCodes: make([]uint16, len(fields))})
	if c.forced = make([]bool, len(fields)); c.Header {
		conn.send(c.row(header))
	}
	c.forced = forced
	return conn.failed
}

// row takes each cell's text, which is nil for NULL. The message is valid until the next call.
func (c *copier) row(cells [][]byte) *pgproto3.CopyData {
	line := c.line.Data[:0]
	for i, cell := range cells {
		if i > 0 {
			line = append(line, c.Delimiter)
		}
		switch {
		case cell == nil:
			line = append(line, c.Null...)
		case !c.CSV:
			line = c.appendEscaped(line, cell)
		case c.forced[i] || c.needsQuotes(cell, len(cells) == 1):
			line = c.appendQuoted(line, cell)
		default:
			line = append(line, cell...)
		}
	}
	c.line.Data = append(line, '\n')
	return &c.line
}

var escapes = [256]byte{'\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't', '\v': 'v', '\\': '\\'}

func (c *copier) appendEscaped(line, cell []byte) []byte {
	for _, b := range cell {
		switch {
		case escapes[b] != 0:
			line = append(line, '\\', escapes[b])
		case b == c.Delimiter:
			line = append(line, '\\', b)
		default:
			line = append(line, b)
		}
	}
	return line
}

// needsQuotes is true of what would read back as NULL, as the end of the data, or as more than one cell.
func (c *copier) needsQuotes(cell []byte, alone bool) bool {
	return string(cell) == c.Null || alone && bytes.Equal(cell, []byte(`\.`)) ||
		slices.ContainsFunc(cell, func(b byte) bool { return b == c.Delimiter || b == c.Quote || b == '\n' || b == '\r' })
}

func (c *copier) appendQuoted(line, cell []byte) []byte {
	line = append(line, c.Quote)
	for _, b := range cell {
		if b == c.Quote || b == c.Escape {
			line = append(line, c.Escape)
		}
		line = append(line, b)
	}
	return append(line, c.Quote)
}
