package mysql

import (
	"bytes"
	"context"
	"slices"

	"github.com/go-mysql-org/go-mysql/replication"

	"millrace/engine/change"
)

// maxPrepared bounds the rows that are kept of one XA transaction.
const maxPrepared = 256 << 10

// prepared is an XA transaction's first half. It is part of the position, which is what makes it durable.
type prepared struct {
	Events []byte `json:"events,omitzero"`
	// Passed names the tables whose rows were not kept.
	Passed []change.TableName `json:"passed,omitzero"`
}

func (s *stream) prepare(ctx context.Context) error {
	p, g := new(prepared), s.group
	if err := s.spool.each(func(e event) error {
		if s.spool.size() <= maxPrepared || !isRows(e.kind()) && e.kind() != replication.TABLE_MAP_EVENT {
			p.Events = append(p.Events, e...)
		} else if e.kind() == replication.TABLE_MAP_EVENT {
			g.passed[mappedName(e)] = true
		}
		return nil
	}); err != nil {
		return err
	}
	for name := range g.passed {
		p.Passed = append(p.Passed, name)
	}
	if s.resume.Prepared == nil {
		s.resume.Prepared = map[string]*prepared{}
	}
	s.resume.Prepared[g.xid] = p
	s.spool.cut(0)
	return s.end(ctx, nil)
}

// commitPrepared has a table copied again if its rows were not kept: there were too many, or it was not being read yet.
func (s *stream) commitPrepared(ctx context.Context, xid string) error {
	p := s.resume.Prepared[xid]
	delete(s.resume.Prepared, xid)
	if p != nil {
		if err := eachEvent(bytes.NewReader(p.Events), maxPrepared, s.spool.add); err != nil {
			return err
		}
	}
	return s.end(ctx, func(t *watched) bool { return p == nil || slices.Contains(p.Passed, t.table.Name) })
}
