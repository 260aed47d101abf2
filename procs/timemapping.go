package procs

import (
	"encoding/binary"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/changelog"
)

const timeMappingName = "lsn_time_mapping"

func commitLSN(c changelog.Commit) change.LSN { return c.LSN }

func commitTime(c changelog.Commit) time.Time { return c.Time }

var timeMappingColumns = Columns[changelog.Commit]{
	LSNColumn("start_lsn", "", commitLSN),
	TimeColumn("tran_begin_time", "", commitTime), // a source's log tells only of the commit
	TimeColumn("tran_end_time", "", commitTime),
	column("tran_id", "", VarBinary(10), func(c changelog.Commit) uint64 { return c.ID }, func(id uint64) Value {
		if id == 0 {
			return BinaryValue([]byte{0})
		}
		return BinaryValue(binary.BigEndian.AppendUint64([]byte{0, 0}, id))
	}),
	LSNColumn("tran_begin_lsn", "", commitLSN),
}

func (s builtInSchema) timeMapping(d catalog.Datastore) sql.Table {
	return newLSNTable(s.describe(timeMappingName, timeMappingColumns.Schema()), []int{0}, func(within span) (sql.RowIter, error) {
		log, err := s.registry.engine.Log(d.ID)
		if err != nil {
			return nil, err
		}
		reader, err := log.ReadCommits(within.Range, within.reverse)
		if err != nil {
			return nil, err
		}
		return rowIter{close: reader.Close, next: func(*sql.Context) (sql.Row, error) {
			commit, ok, err := reader.Next()
			if !ok {
				return nil, err
			}
			return timeMappingColumns.Rows([]changelog.Commit{commit})[0], nil
		}}, nil
	})
}
