package postgres

import (
	"context"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/jackc/pgproto3/v2"

	"millrace/engine/change"
	"millrace/wire/dialect/pgtypes"
	"millrace/wire/session"
)

// statement is a prepared statement, with the types announced for it.
type statement struct {
	prepared *session.Prepared
	params   []uint32
	// fields is nil if the statement sends no rows.
	fields []pgproto3.FieldDescription
	size   int
}

// portal is a statement with its arguments and the formats asked for.
type portal struct {
	*session.Portal
	out  output
	size int
}

func (c *conn) parse(ctx context.Context, msg *pgproto3.Parse) error {
	if msg.Name == "" {
		c.closeStatement("")
	} else if c.statements[msg.Name] != nil {
		return duplicateStatement.Errorf("the prepared statement %q already exists", msg.Name).Hintf("Close it first, or use another name.")
	}
	if err := checkEncoding(msg.Query); err != nil {
		return err
	}
	declared := make([]sql.Type, len(msg.ParameterOIDs))
	for i, oid := range msg.ParameterOIDs {
		if t := pgtypes.ByOID(oid); t != nil && t != pgtypes.Unknown && t.Category != pgtypes.PseudoCategory {
			declared[i] = t.Column()
		} else if t == nil && oid != 0 { // whose bytes could be misread as another type's
			return change.NotSupported.Errorf("parameter $%d has the type %d, which is not supported", i+1, oid).Hintf("Send it as text.")
		}
	}
	prepared, err := c.session.Prepare(ctx, msg.Query, declared)
	if err != nil {
		return err
	}
	// A client may declare more parameters than its statement uses, and then binds them all.
	params := make([]uint32, max(len(prepared.Params), len(declared)))
	copy(params, msg.ParameterOIDs)
	for i := range prepared.Params {
		params[i] = prepared.Sent(i).OID
	}
	size := len(msg.Name) + 4*len(params) + prepared.Size()
	if err := c.session.Keep(size); err != nil {
		return err
	}
	c.statements[msg.Name] = &statement{prepared, params, c.fields(prepared.Columns), size}
	c.send(&pgproto3.ParseComplete{})
	return nil
}

func (c *conn) bind(msg *pgproto3.Bind) error {
	stmt, err := c.statement(msg.PreparedStatement)
	if err != nil {
		return err
	}
	if msg.DestinationPortal != "" && c.portals[msg.DestinationPortal] != nil {
		return duplicatePortal.Errorf("the portal %q already exists", msg.DestinationPortal).Hintf("Close it first, or use another name.")
	}
	args, err := arguments(stmt.params, msg)
	if err != nil {
		return err
	}
	formats, err := expandFormats(msg.ResultFormatCodes, len(stmt.fields))
	if err != nil {
		return err
	}
	out := output{conn: c, fields: slices.Clone(stmt.fields)}
	for i, format := range formats {
		out.fields[i].Format = format
	}
	c.closePortal(msg.DestinationPortal)
	bound, err := c.session.Bind(stmt.prepared, args[:len(stmt.prepared.Params)])
	if err != nil {
		return err
	}
	size := len(msg.DestinationPortal) + stmt.size // which it keeps alive
	for _, value := range msg.Parameters {
		size += len(value)
	}
	if err := c.session.Keep(size); err != nil {
		return err
	}
	c.portals[msg.DestinationPortal] = &portal{bound, out, size}
	c.send(&pgproto3.BindComplete{})
	return nil
}

func (c *conn) describe(msg *pgproto3.Describe) error {
	var fields []pgproto3.FieldDescription
	switch msg.ObjectType {
	case 'S':
		stmt, err := c.statement(msg.Name)
		if err != nil {
			return err
		}
		c.send(&pgproto3.ParameterDescription{ParameterOIDs: stmt.params})
		fields = stmt.fields
	case 'P':
		if columns, declared := c.session.CursorColumns(msg.Name); declared {
			fields = c.fields(columns)
			break
		}
		p, err := c.portal(msg.Name)
		if err != nil {
			return err
		}
		fields = p.out.fields
	default:
		return malformed()
	}
	if fields == nil {
		c.send(&pgproto3.NoData{})
	} else {
		c.send(&pgproto3.RowDescription{Fields: fields})
	}
	return nil
}

func (c *conn) execute(ctx context.Context, msg *pgproto3.Execute) error {
	p, err := c.portal(msg.Portal)
	if err != nil {
		return err
	}
	if last := p.out.last; last != nil {
		if p.out.fields == nil {
			return change.NotRunning.Errorf("the portal %q has already run", msg.Portal).Hintf("Bind the statement again.")
		}
		last.Rows = 0
		return p.out.Done(*last)
	}
	switch suspended, err := p.Fetch(ctx, max(int(int32(msg.MaxRows)), 0), &p.out); {
	case err != nil:
		c.closePortal(msg.Portal)
		return err
	case suspended:
		c.send(&pgproto3.PortalSuspended{})
	case p.out.last == nil:
		c.send(&pgproto3.EmptyQueryResponse{})
	}
	return nil
}

// close takes a name that does not exist, as the protocol requires.
func (c *conn) close(msg *pgproto3.Close) error {
	switch msg.ObjectType {
	case 'S':
		c.closeStatement(msg.Name)
	case 'P':
		c.closePortal(msg.Name)
		c.session.CloseCursor(msg.Name)
	default:
		return malformed()
	}
	c.send(&pgproto3.CloseComplete{})
	return nil
}

// deallocate carries out a DEALLOCATE, which is how some drivers close their statements.
func (c *conn) deallocate(result session.Result) error {
	switch result.Command {
	case "DEALLOCATE ALL", "DISCARD ALL":
		for name := range c.statements {
			if name != "" {
				c.closeStatement(name)
			}
		}
	case "DEALLOCATE":
		name := result.Statement
		if c.statements[name] == nil {
			name = strings.ToLower(name) // as PostgreSQL reads a name without quotes
		}
		if _, err := c.statement(name); err != nil {
			return err
		}
		c.closeStatement(name)
	}
	return nil
}

func (c *conn) closeStatement(name string) {
	if stmt := c.statements[name]; stmt != nil {
		c.session.Forget(stmt.size)
		delete(c.statements, name)
	}
}

func (c *conn) closePortal(name string) {
	if p := c.portals[name]; p != nil {
		p.Close()
		c.session.Forget(p.size)
		delete(c.portals, name)
	}
}

func (c *conn) statement(name string) (*statement, error) {
	if stmt := c.statements[name]; stmt != nil {
		return stmt, nil
	}
	return nil, noSuchStatement.Errorf("the prepared statement %q does not exist", name).Hintf("Prepare it on this connection first.")
}

func (c *conn) portal(name string) (*portal, error) {
	if p := c.portals[name]; p != nil {
		return p, nil
	}
	return nil, noSuchPortal.Errorf("the portal %q does not exist", name).Hintf("Outside a transaction, a portal lasts only until the next Sync.")
}
