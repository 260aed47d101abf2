package mysql

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"

	protocol "github.com/go-mysql-org/go-mysql/mysql"

	"millrace/engine/change"
)

var errRowsFollow = errors.New("the rows are left to the caller")

// stream starts a query. next returns its rows as they come over the wire, each valid until the one after, and nil at the end.
// The library would parse and copy every value. Until the end, or stop, ctx can break the session.
func (c *conn) stream(ctx context.Context, sql string) (next func() ([]byte, error), stop func() bool, _ error) {
	const longestEnd = 0xFFFFFF // a row with the same first byte has a value that is longer
	stop = context.AfterFunc(ctx, func() { _ = c.socket.Close() })
	finish := func(err error) error { return either(stop(), err, cmp.Or(ctx.Err(), err)) }
	if err := c.client.ExecuteSelectStreaming(sql, new(protocol.Result), nil, func(*protocol.Result) error { return errRowsFollow }); !errors.Is(err, errRowsFollow) {
		return nil, stop, finish(cmp.Or(err, protocol.ErrMalformPacket))
	}
	var buffer bytes.Buffer
	var ended bool
	var failure error
	return func() ([]byte, error) {
		if ended {
			return nil, failure
		}
		buffer.Reset()
		err := c.client.ReadPacketTo(&buffer)
		switch packet := buffer.Bytes(); {
		case err != nil:
		case len(packet) == 0:
			err = protocol.ErrMalformPacket
		case packet[0] == protocol.ERR_HEADER:
			err = c.client.HandleErrorPacket(packet)
		case packet[0] != protocol.EOF_HEADER || len(packet) > longestEnd:
			return packet, nil
		}
		ended, failure = true, finish(err)
		return nil, failure
	}, stop, nil
}

// rowReader turns what a query returns into rows, reusing its memory.
type rowReader struct {
	// list selects each column. A generated one is left absent, as it is in the stream.
	list    string
	columns []selection
	values  change.Row
}

type selection struct {
	carried bool
	// bits is set for a number that the server spells otherwise than the stream does: a float, or the year 0000.
	bits int
	text []byte
}

func newRowReader(columns []change.Column) *rowReader {
	r := &rowReader{values: make(change.Row, len(columns))}
	var list []string
	for _, c := range columns {
		s := selection{carried: c.Generated == ""}
		if class := classOf(c.Type); class == floatClass || class == doubleClass || keyword(c.Type) == "year" {
			s.bits = floatBits(c.Type)
		}
		list, r.columns = append(list, either(s.carried, selected(c), "NULL")), append(r.columns, s)
	}
	r.list = strings.Join(list, ", ")
	return r
}

// row's values point into packet.
func (r *rowReader) row(packet []byte) (change.Row, error) {
	const nullMark = 0xFB // lesser bytes are a length
	for i := range r.columns {
		if len(packet) == 0 {
			return nil, protocol.ErrMalformPacket
		}
		s, null, size, start := &r.columns[i], false, uint64(packet[0]), 1
		if size >= nullMark {
			size, null, start = protocol.LengthEncodedInt(packet)
		}
		if size > uint64(len(packet)-start) {
			return nil, protocol.ErrMalformPacket
		}
		end := start + int(size)
		data := packet[start:end:end]
		switch packet = packet[end:]; {
		case !s.carried:
		case null:
			r.values[i] = change.Value{State: change.Null}
		case s.bits == 0:
			r.values[i] = change.Value{Data: data, State: change.Present}
		default:
			f, err := strconv.ParseFloat(string(data), 64)
			if err != nil {
				return nil, err
			}
			s.text = strconv.AppendFloat(s.text[:0], f, 'g', -1, s.bits)
			r.values[i] = change.ValueOf(s.text)
		}
	}
	return r.values, nil
}
