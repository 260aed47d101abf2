package mapping

import (
	"millrace/catalog"
	"millrace/engine/change"
)

// Topic describes a shape's topic as if it were a table. That has a column for each of the source's whose values are
// logged, and for each derived column. A record has only those that are mapped.
func Topic(s catalog.Shape) *change.Table {
	t := &change.Table{ID: s.Source.ID, Name: s.Target}
	for _, c := range s.WithDerived().Columns {
		if c.Generated == "" {
			c = TargetColumn(s, c)
			c.NotNull = false
			t.Columns = append(t.Columns, c)
		}
	}
	if t.Key = named(t, s.KeyColumns); t.Key == nil {
		t.Key = named(t, s.Source.Names(s.Source.Identity))
	}
	t.Identity = t.Key
	return t
}

// checkRecordable refuses what goes by the rows that a target holds.
func checkRecordable(s catalog.Shape) error {
	switch {
	case !s.Topic:
	case s.Type != catalog.Standard:
		return change.NotSupported.Errorf("a mapping to Kafka cannot be %s: its topic holds every change already, and no rows", s.Type).Hintf("Use the mapping type standard.")
	case s.Conflicts.Rule != "":
		return change.NotSupported.Errorf("a mapping to Kafka can have no conflict rule: its topic holds no rows to conflict with").Hintf("Leave conflicts to the topic's consumers.")
	}
	return nil
}
