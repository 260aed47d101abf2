package mysql

import (
	"context"
	"strings"

	protocol "github.com/go-mysql-org/go-mysql/mysql"

	"millrace/engine/change"
)

// place is a point between two transactions in a server's log.
//
// With GTIDs its offset counts the transactions before it, which comes to the same on any server that has them.
// Without, it is the file's number and the position. Either way the low bits are left for the stream's own
// transactions, such as markers, which the server knows nothing of.
type place struct {
	// gtids is nil on a MySQL that has none.
	gtids    protocol.GTIDSet
	file     string
	position uint64
}

const (
	spareBitsWithGTID = 24
	// Without GTIDs an offset is 20 bits of file number, 30 of position in steps shorter than any transaction, and the spare bits.
	spareBitsWithout = 14
	positionStep     = 64
	positionBits     = 30
	maxFileNumber    = 1<<20 - 1
)

func fileNumber(name string) uint64 { return uint64(number(name[strings.LastIndexByte(name, '.')+1:])) }

func (p place) spare() change.Offset {
	return either[change.Offset](p.gtids != nil, 1<<spareBitsWithGTID, 1<<spareBitsWithout)
}

func (p place) offset() change.Offset {
	count := uint64(1) // no offset is 0
	switch set := p.gtids.(type) {
	case *protocol.MariadbGTIDSet:
		for _, last := range set.Sets {
			count += last.SequenceNumber
		}
	case *protocol.MysqlGTIDSet:
		for _, tagged := range *set {
			for _, intervals := range tagged {
				for _, run := range intervals {
					count += uint64(run.Stop - run.Start)
				}
			}
		}
	default:
		count = fileNumber(p.file)<<positionBits + p.position/positionStep
	}
	return change.Offset(count) * p.spare()
}

func (p place) String() string {
	if p.gtids == nil {
		return p.file
	}
	return "GTID '" + p.gtids.String() + "'"
}

func flavor(maria bool) string { return either(maria, protocol.MariaDBFlavor, protocol.MySQLFlavor) }

func parseGTIDs(maria bool, text string) (protocol.GTIDSet, error) {
	return protocol.ParseGTIDSet(flavor(maria), strings.ReplaceAll(text, "\n", ""))
}

// logStatus returns the file, the position and the two filters, or nothing if there is no log.
func (c *conn) logStatus(ctx context.Context) ([]string, error) {
	rows, err := c.ask(ctx, either(c.maria, "SHOW MASTER STATUS", "SHOW BINARY LOG STATUS"))
	if is(err, protocol.ER_PARSE_ERROR) { // MySQL before 8.2
		rows, err = c.ask(ctx, "SHOW MASTER STATUS")
	}
	if len(rows) == 0 {
		return nil, err
	}
	return rows[0], nil
}

// now returns the end of the log. The file is read first, so it is never later than the GTIDs.
func (c *conn) now(ctx context.Context) (p place, _ error) {
	status, err := c.logStatus(ctx)
	if err != nil {
		return p, err
	} else if status == nil {
		return p, change.SourceNotReady.Errorf("the source keeps no binary log").Hintf("Put log_bin under [mysqld] in its option file, and restart it.")
	}
	p.file, p.position = status[0], uint64(number(status[1]))
	rows, err := c.ask(ctx, either(c.maria, "SELECT 'ON', @@gtid_binlog_pos", "SELECT @@gtid_mode, @@GLOBAL.gtid_executed"))
	switch {
	case err != nil:
	case rows[0][0] == "ON":
		p.gtids, err = parseGTIDs(c.maria, rows[0][1])
	case fileNumber(p.file) > maxFileNumber:
		err = change.SourceNotReady.Errorf("the source's log %s is numbered too high to be read without GTIDs", p.file).Hintf("Set gtid_mode to ON there.")
	}
	return p, err
}

func (d *Datastore) now(ctx context.Context) (place, error) {
	return read(ctx, d, func(ctx context.Context, c *conn) (place, error) { return c.now(ctx) })
}

// resume is the stored form of all that a stream needs to go on.
type resume struct {
	Pin   string  `json:"pin"`
	Maria bool    `json:"maria,omitzero"`
	GTIDs *string `json:"gtids,omitzero"`
	// Server, File and Opened, the time at which that file was begun, tell a log that was reset and has grown again.
	Server   string `json:"server"`
	File     string `json:"file"`
	Opened   uint32 `json:"opened,omitzero"`
	Position uint64 `json:"position,omitzero"`
	// Prepared holds the XA transactions that await their verdict, by their ids.
	Prepared map[string]*prepared `json:"prepared,omitempty"`
	Vouched  vouched              `json:"vouched,omitzero"`
}

func (r *resume) moveTo(p place) {
	if r.File, r.Position = p.file, p.position; p.gtids != nil {
		r.GTIDs = new(p.gtids.String())
	}
}

func (r *resume) place() (p place, err error) {
	if p.file, p.position = r.File, r.Position; r.GTIDs != nil {
		p.gtids, err = parseGTIDs(r.Maria, *r.GTIDs)
	}
	return p, err
}
