package mysql

import (
	"context"
	"math"
	"strings"

	protocol "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
)

// sameWriter reports whether two servers' names are of one that numbers its transactions alike. A MariaDB may move to
// another host, but one that has another's server_id is no replica of it, and must show the same log.
func sameWriter(a, b string) bool {
	a, _, _ = strings.Cut(a, "/")
	b, _, _ = strings.Cut(b, "/")
	return a == b
}

// checkLog finds out a log that was reset or cut back and has grown again, in which names and GTIDs repeat.
func (s *stream) checkLog(ctx context.Context) error {
	logs, err := s.source.ask(ctx, "SHOW BINARY LOGS")
	if err != nil {
		return err
	}
	same := fileNumber(s.server.end.file) >= fileNumber(s.resume.File)
	for _, log := range logs {
		if log[0] == s.resume.File && s.resume.Position <= math.MaxUint32 && uint64(number(log[1])) < s.resume.Position {
			same = false
		}
	}
	switch {
	case !same || s.resume.Opened == 0:
	case fileNumber(logs[0][0]) <= fileNumber(s.resume.File):
		same, err = s.sameFile(ctx)
	case s.at.gtids != nil:
		same, err = s.purgedWithFile(ctx, logs[0][0])
	}
	return either(err != nil || same, err, gap("the source's log was reset, restored or cut short since %s was read", s.resume.File))
}

// sameFile reports whether the file that was last read is the one that was begun at that time.
func (s *stream) sameFile(ctx context.Context) (bool, error) {
	const firstEvent = 4
	f, err := s.source.openFeed(ctx, s.server.maria, place{file: s.resume.File, position: firstEvent})
	if err != nil {
		return false, err
	}
	defer f.close()
	for {
		select {
		case e := <-f.events:
			if e.Header.EventType == replication.FORMAT_DESCRIPTION_EVENT {
				return e.Header.Timestamp == s.resume.Opened, nil
			}
		case err := <-f.failed: // purged just now, and it may have had nothing more for us
			return true, either(is(err, protocol.ER_MASTER_FATAL_ERROR_READING_BINLOG), nil, err)
		}
	}
}

// purgedWithFile reports whether all that was read lies before the oldest file, as it must if the one last read is gone.
func (s *stream) purgedWithFile(ctx context.Context, oldest string) (bool, error) {
	rows, err := s.source.ask(ctx, either(s.server.maria, "SELECT BINLOG_GTID_POS("+literal(oldest)+", 4)", "SELECT @@GLOBAL.gtid_purged"))
	if err != nil {
		return false, err
	}
	purged, err := parseGTIDs(s.server.maria, rows[0][0])
	return err == nil && purged.Contain(s.at.gtids), err
}
