package postgres

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// copyFormat is a way to write rows for COPY.
type copyFormat struct {
	name, header, trailer string
	appendRow             func([]byte, change.Row) []byte
}

var (
	// The header is a signature, flags and the length of no extension.
	binaryCopy = &copyFormat{"binary", "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00", "\xff\xff", appendBinaryRow}
	textCopy   = &copyFormat{name: "text", appendRow: appendTextRow}
)

// copyFormat returns the format in which the target's columns read every value as it is, or nil if some need a cast.
func (l *layout) copyFormat() *copyFormat {
	if !slices.ContainsFunc(l.fields, func(f field) bool { return !f.raw }) {
		return binaryCopy
	}
	for i, c := range l.rows.Columns {
		if !isText(c.Type) && (formatOf(c.Encoding) != pgx.TextFormatCode || l.fields[i].base != c.Type.Base) {
			return nil
		}
	}
	return textCopy
}

func (l *layout) copyable() bool { return l.copyFormat() != nil }

func appendBinaryRow(b []byte, row change.Row) []byte {
	b = binary.BigEndian.AppendUint16(b, uint16(len(row)))
	for _, v := range row {
		b = appendValue(b, v)
	}
	return b
}

// copyEscapes has the letter that stands, after a backslash, for each byte that means something to COPY.
var copyEscapes = [256]byte{'\\': '\\', '\t': 't', '\n': 'n', '\r': 'r'}

func appendTextRow(b []byte, row change.Row) []byte {
	for _, v := range row {
		if v.State != change.Present {
			b = append(b, "\\N\t"...)
			continue
		}
		written := 0
		for i, c := range v.Data {
			if letter := copyEscapes[c]; letter != 0 {
				b, written = append(append(b, v.Data[written:i]...), '\\', letter), i+1
			}
		}
		b = append(append(b, v.Data[written:]...), '\t')
	}
	b[len(b)-1] = '\n'
	return b
}

func (w *writer) copy(ctx context.Context, l *layout, rows datastore.Rows, freeze bool) error {
	w.begin()
	if err := w.flush(ctx); err != nil {
		return err
	}
	defer w.target.guard(w.conn.PgConn(), always)()
	data := &copyData{rows: rows, format: l.copyFormat()}
	data.buffer = []byte(data.format.header)
	_, err := w.conn.PgConn().CopyFrom(ctx, data, fmt.Sprintf("COPY %s %s FROM STDIN (FORMAT %s, FREEZE %t)",
		quoteTable(l.target.Name), columnList(l.names()), data.format.name, freeze))
	return cmp.Or(data.stop(), err)
}

func (l *layout) names() []string {
	names := make([]string, len(l.fields))
	for i, f := range l.fields {
		names[i] = f.name
	}
	return names
}

// copyData is rows as COPY reads them.
type copyData struct {
	// mu lets stop wait for a Read, which pgconn leaves running when its connection breaks.
	mu     sync.Mutex
	rows   datastore.Rows
	format *copyFormat
	// buffer has been read up to sent.
	buffer []byte
	sent   int
	ended  bool
	err    error
}

func (c *copyData) Read(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.buffer)-c.sent < len(p) {
		c.buffer, c.sent = append(c.buffer[:0], c.buffer[c.sent:]...), 0
	}
	for !c.ended && len(c.buffer) < len(p) {
		var row change.Row
		if row, c.err = c.rows(); c.err != nil {
			return 0, c.err
		}
		if c.ended = row == nil; c.ended {
			c.buffer = append(c.buffer, c.format.trailer...)
		} else {
			c.buffer = c.format.appendRow(c.buffer, row)
		}
	}
	n := copy(p, c.buffer[c.sent:])
	if c.sent += n; n == 0 {
		return 0, io.EOF
	}
	return n, nil
}

// stop ends the reading of rows, and returns their error.
func (c *copyData) stop() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ended = true
	return c.err
}
