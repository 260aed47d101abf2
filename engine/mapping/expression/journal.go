package expression

import (
	"math"
	"time"

	"millrace/engine/change"
)

// Journal is what the & fields tell of a change.
type Journal struct {
	// EntryType is the two-letter code of the event, such as PT for an insert.
	EntryType  string
	Refreshing bool
	Txn        change.Txn
	Table      change.TableName
	System     string
}

var journalFields = map[string]term{
	"&ENTTYP": {shape: textOf(2), eval: func(f *Frame) (any, error) { return f.journal.EntryType, nil }},
	"&CODE": {shape: textOf(1), eval: func(f *Frame) (any, error) {
		if f.journal.Refreshing {
			return "U", nil
		}
		return "R", nil
	}},
	"&CCID":  {shape: aBigint, eval: func(f *Frame) (any, error) { return f.journal.counter(f.journal.Txn.ID) }},
	"&SEQNO": {shape: aBigint, eval: func(f *Frame) (any, error) { return f.journal.counter(f.journal.Txn.LSN.Counter) }},
	"&TIMSTAMP": {shape: aTimestamp, eval: func(f *Frame) (any, error) {
		if f.journal.Txn.Time.IsZero() { // a copied row has no commit
			return f.time().UTC(), nil
		}
		return f.journal.Txn.Time.UTC().Truncate(time.Microsecond), nil
	}},
	"&OBJECT":  {shape: aText, eval: func(f *Frame) (any, error) { return f.journal.Table.Name, nil }},
	"&LIBRARY": {shape: aText, eval: func(f *Frame) (any, error) { return f.journal.Table.Schema, nil }},
	"&SYSTEM":  {shape: aText, eval: func(f *Frame) (any, error) { return f.journal.System, nil }},
	// No source's log names a user, but IBM's audit mappings ask for one.
	"&USER": {shape: textOf(128), eval: func(*Frame) (any, error) { return nil, nil }},
}

var unloggedFields = set("&JOBUSER &JOURNAL &JRNLIB &CNTRRN &MEMBER &JOB &JOBNO &PROGRAM")

func (j *Journal) counter(n uint64) (any, error) {
	switch {
	case j.Refreshing:
		return int64(0), nil
	case n > math.MaxInt64:
		return nil, errOverflow
	}
	return int64(n), nil
}

func (c *compiler) journalField(s *syntax) term {
	const cure = "The fields are &ENTTYP, &CODE, &CCID, &SEQNO, &TIMSTAMP, &OBJECT, &LIBRARY, &SYSTEM and &USER."
	t, ok := journalFields[s.text]
	switch {
	case unloggedFields[s.text]:
		panic(unsupported(s.at, "%s is not supported: no source's log has it", s.text).hint(cure))
	case !ok:
		panic(invalid(s.at, "there is no journal field %s", s.text).hint(cure))
	}
	c.depends.volatile = true
	return t
}
