package mysql

import (
	"testing"

	"github.com/go-mysql-org/go-mysql/replication"
)

// An event's header has 32 bits of its position, or 0 in its place.
func TestPositionsPassFourGiB(t *testing.T) {
	const wrap = 1 << 32
	s := &stream{at: place{file: "binlog.000001"}, read: wrap - 1000}
	for _, step := range []struct {
		logged uint32
		want   uint64
	}{{wrap - 500, wrap - 500}, {0, wrap - 500}, {300, wrap + 300}, {900, wrap + 900}} {
		before := s.offset
		if err := s.take(t.Context(), &replication.BinlogEvent{Header: &replication.EventHeader{LogPos: step.logged}}); err != nil {
			t.Fatal(err)
		}
		if s.at.position != step.want || step.logged != 0 && s.offset <= before {
			t.Fatalf("after %d the position is %d, and the offset went from %d to %d; want %d and a rise", step.logged, s.at.position, before, s.offset, step.want)
		}
	}
}
