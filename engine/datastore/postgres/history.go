package postgres

import (
	"context"
	"encoding/binary"
	"strconv"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"

	"millrace/engine/change"
)

// history is a Position's Resume: what tells the server that we read from another, and from
// an earlier copy of itself that has since gone its own way.
type history struct {
	System uint64
	Last   commit
}

// commit is the last transaction that a stream was sent.
type commit struct {
	Offset change.Offset
	ID     uint64
	Micros int64
}

func commitOf(txn change.Txn) commit { return commit{txn.Offset, txn.ID, txn.Time.UnixMicro()} }

func (h history) at(offset change.Offset) change.Position {
	resume := make([]byte, 0, 32)
	for _, n := range [...]uint64{h.System, uint64(h.Last.Offset), h.Last.ID, uint64(h.Last.Micros)} {
		resume = binary.BigEndian.AppendUint64(resume, n)
	}
	return change.Position{Offset: offset, Resume: resume}
}

func historyOf(p change.Position) (h history, err error) {
	if _, err := binary.Decode(p.Resume, binary.BigEndian, &h); err != nil {
		return h, gap("the stored position is not one of PostgreSQL's")
	}
	return h, nil
}

func identifySystem(ctx context.Context, conn *pgconn.PgConn) (system uint64, end change.Offset, err error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	found, err := pglogrepl.IdentifySystem(ctx, conn)
	if err != nil {
		return 0, 0, err
	}
	system, err = strconv.ParseUint(found.SystemID, 10, 64)
	return system, change.Offset(found.XLogPos), err
}

// overlap is the stretch that a slot sends again because it had not heard, or has forgotten, that
// we have it. It must end in the commit that we stored last. If so, the server has our history,
// whatever timelines and restores it has been through.
type overlap struct {
	start, end change.Offset
	want, seen commit
}

func (o *overlap) verify() error {
	if o.seen == o.want || o.seen == (commit{}) && o.want.Offset < o.start {
		return nil
	}
	return gap("its log before %s is not the one that was read, as after a restore or a failover", pglogrepl.LSN(o.end))
}
