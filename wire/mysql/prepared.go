package mysql

import (
	"context"
	"math"

	"github.com/dolthub/go-mysql-server/sql"
	vitess "github.com/dolthub/vitess/go/mysql"

	"millrace/engine/change"
	"millrace/wire/session"
)

// maxStatements is MySQL's default for max_prepared_stmt_count.
const maxStatements = 16_382

// statement is a prepared statement, with what its next execution inherits.
type statement struct {
	prepared *session.Prepared
	// types are sent with the first execution, and after that only when they change.
	types []paramType
	// long has the values that were sent ahead in pieces, by parameter.
	long map[int][]byte
	// overflowed is set if a piece was dropped. Pieces get no answer, so the execution has to say so.
	overflowed bool
}

func (c *conn) prepare(ctx context.Context, text string) error {
	if len(c.statements) >= maxStatements {
		return change.LimitExceeded.Errorf("the connection has %d prepared statements", maxStatements).Hintf("Close those that are done with.")
	}
	p, err := c.session.Prepare(ctx, text, nil)
	if err != nil {
		return err
	}
	if len(p.Columns) > math.MaxUint16 {
		return change.LimitExceeded.Errorf("the statement has more than %d columns", math.MaxUint16).Hintf("Select fewer.")
	}
	if err := c.session.Keep(p.Size()); err != nil {
		return err
	}
	c.lastStatement++
	c.statements[c.lastStatement] = &statement{prepared: p, long: map[int][]byte{}}
	c.send(c.packet().byte(vitess.OKPacket).uint32(c.lastStatement).uint16(uint16(len(p.Columns))).uint16(uint16(len(p.Params))).zeros(3))
	var params sql.Schema
	for _, typ := range p.Params {
		params = append(params, &sql.Column{Name: "?", Type: typ, Nullable: true})
	}
	for _, schema := range []sql.Schema{params, p.Columns} {
		if len(schema) > 0 {
			c.sendColumns(schema)
		}
	}
	return nil
}

func (c *conn) findStatement(f *fields) (*statement, error) {
	id := uint32(f.integer(4))
	s, ok := c.statements[id]
	if !ok {
		return nil, noSuchStatement.Errorf("there is no prepared statement %d", id).Hintf("Prepare it again, on this connection.")
	}
	return s, nil
}

// execute sends the whole result even if a cursor was asked for, as the protocol allows.
func (c *conn) execute(ctx context.Context, f *fields) error {
	s, err := c.findStatement(f)
	if err != nil {
		return err
	}
	defer c.dropLongData(s)
	f.take(5) // the kind of cursor, and a count that is always 1
	args, err := s.readArguments(f)
	switch {
	case f.short:
		return malformed()
	case s.overflowed:
		return tooLarge(c.server.MaxMessage)
	case err != nil:
		return err
	}
	portal, err := c.session.Bind(s.prepared, args)
	if err != nil {
		return err
	}
	if s.prepared.Empty() {
		return c.okUnless(nil)
	}
	_, err = portal.Fetch(ctx, 0, &output{conn: c, format: binaryRow})
	return err
}

func (s *statement) readArguments(f *fields) (args sql.Row, err error) {
	args = make(sql.Row, len(s.prepared.Params))
	if len(args) == 0 {
		return args, nil
	}
	nulls := f.take(uint64(len(args)+7) / 8)
	if f.integer(1) == 1 {
		s.types = make([]paramType, len(args))
		for i := range s.types {
			s.types[i] = paramType{code: byte(f.integer(1)), unsigned: f.integer(1)&0x80 != 0}
		}
	}
	if f.short || s.types == nil {
		return nil, malformed()
	}
	for i, typ := range s.types {
		if data, ok := s.long[i]; ok {
			args[i] = typ.ofBytes(data)
		} else if nulls[i/8]&(1<<(i%8)) == 0 {
			if args[i], err = typ.read(f); err != nil {
				return nil, err
			}
		}
	}
	return args, nil
}

// addLongData keeps the pieces that a connection holds within the limit on one message.
func (c *conn) addLongData(f *fields) error {
	s, err := c.findStatement(f)
	param := int(f.integer(2))
	if err != nil || f.short || param >= len(s.prepared.Params) {
		return malformed()
	}
	if c.longBytes+len(f.rest) > c.server.MaxMessage {
		s.overflowed, f.rest = true, nil
	}
	s.long[param] = append(s.long[param], f.rest...)
	c.longBytes += len(f.rest)
	return nil
}

func (c *conn) dropLongData(s *statement) {
	for _, data := range s.long {
		c.longBytes -= len(data)
	}
	clear(s.long)
	s.overflowed = false
}

func (c *conn) resetStatement(f *fields) error {
	s, err := c.findStatement(f)
	if err == nil {
		c.dropLongData(s)
	}
	return err
}

// closeStatement has no answer, even if there is no such statement.
func (c *conn) closeStatement(f *fields) {
	id := uint32(f.integer(4))
	if s, ok := c.statements[id]; ok {
		c.dropLongData(s)
		c.session.Forget(s.prepared.Size())
		delete(c.statements, id)
	}
}
