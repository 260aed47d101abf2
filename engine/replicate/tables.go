package replicate

import (
	"reflect"
	"slices"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/changelog"
	"millrace/engine/datastore"
	"millrace/engine/mapping"
)

// table is a mapping that is being mirrored.
type table struct {
	catalog.Mapping
	// plan is for rows of definition.
	definition *change.Table
	plan       *mapping.Plan
	series     *datastore.Series
}

func (c Config) planFor(s catalog.Shape, definition *change.Table) (*mapping.Plan, error) {
	plan, err := mapping.Compile(s, definition)
	if err == nil {
		state := c.Catalog.State()
		plan.SetSystem(state.DatastoreWithID(state.SubscriptionWithID(c.Subscription).Source).Name)
	}
	return plan, err
}

// compile readies a table for rows of a definition, unless that has to be followed first.
func (m *mirror) compile(t *table, definition *change.Table, at catalog.Place) (err error) {
	if t.Since.Before(at) && m.outdated(t.Mapping, definition) {
		return &redefinition{mapping: t.ID, table: definition, place: at}
	}
	if err := mapping.CheckActions(t.Mapping); err != nil {
		return err
	}
	if !reflect.DeepEqual(t.definition, definition) {
		if t.plan, err = m.planFor(t.Shape, definition); err != nil {
			t.definition = nil
			return err
		}
	}
	t.definition = definition
	return nil
}

// load takes the mappings from the catalog, and sorts them by what the bookmark says of each.
func (m *mirror) load() {
	m.loaded = m.revision()
	known, mappings := m.tables, m.mappings()
	m.tables, m.pending, m.finished, m.reader, m.end.reached = map[change.TableID]*table{}, nil, nil, nil, false
	m.bookmark.Copies, m.family = wantedCopies(m.bookmark, mappings), newFamily(mappings)
	for _, mapping := range mappings {
		m.sort(mapping, known[mapping.Source.ID])
	}
	if m.refresh != nil && m.refresh.superseded() {
		m.stopRefresh()
	}
	m.update(func(p *progress) { p.loaded = m.loaded })
}

// sort puts a mapping among the pending, the finished or the tables. t is what its source table had before, if anything.
func (m *mirror) sort(mapping catalog.Mapping, t *table) {
	_, copied := m.bookmark.Copies[mapping.Copy]
	if !copied && mapping.Point != nil {
		m.bookmark.Copies[mapping.Copy], copied, m.unsaved = datastore.Copy{Offset: mapping.Point.Offset}, true, true
	}
	switch {
	case !copied:
		m.pending = append(m.pending, mapping)
	case mapping.Method == catalog.CopyOnly:
		m.finished = append(m.finished, mapping)
	default:
		if t == nil || t.ID != mapping.ID || !reflect.DeepEqual(t.Shape, mapping.Shape) {
			t = new(table)
		}
		t.Mapping, m.tables[mapping.Source.ID] = mapping, t
	}
}

// admit is load for when nothing is new but that one unit was copied, and spares a look at every other mapping.
func (m *mirror) admit(unit Unit) {
	m.reader, m.end.reached = nil, false
	for _, copied := range unit {
		stored := m.Catalog.State().MappingWithID(copied.ID)
		at := slices.IndexFunc(m.pending, func(p catalog.Mapping) bool { return p.Copy == copied.Copy })
		if stored.Copy != copied.Copy || at < 0 { // a person has moved it since
			m.load()
			return
		}
		m.pending = slices.Delete(m.pending, at, at+1)
		m.sort(stored, nil)
	}
}

// settle tells the catalog and onlookers how far we are. It reports whether every table is copied and shows the same commit.
func (m *mirror) settle(head changelog.Head) (level bool, err error) {
	reached := m.bookmark.Offset
	if m.bookmark.LSN == head.LSN {
		reached = head.Position.Offset
	}
	level = len(m.pending) == 0
	var arrived []catalog.Mapping
	for _, t := range m.tables {
		c := m.bookmark.Copies[t.Copy]
		joined := c.Behind == (change.LSN{}) && c.Offset <= reached
		level = level && joined
		status, point, readded := t.Status, t.Point, t.Readded
		if joined || m.RefreshOnly {
			t.Status = catalog.Active
		}
		if !m.unsaved {
			t.Point = nil
		}
		if joined && t.Readded != nil && !m.bookmark.LSN.Before(*t.Readded) {
			t.Readded = nil
		}
		if t.Status != status || t.Point != point || t.Readded != readded {
			arrived = append(arrived, t.Mapping)
		}
	}
	for _, mapping := range m.finished {
		mapping.Status, mapping.Readded = catalog.Parked, nil
		arrived = append(arrived, mapping)
	}
	if m.finished = nil; len(arrived) > 0 {
		err = m.Catalog.Update(func(s *catalog.State) error { m.record(s, arrived); return nil })
	}
	m.update(func(p *progress) { p.applied, p.level = oldest(m.bookmark), level && p.loaded == p.wanted })
	return level && m.loaded == m.revision(), err
}

// record stores where some mappings now stand, unless a person has moved them since. The refresh order goes with the last flag.
func (m *mirror) record(s *catalog.State, arrived []catalog.Mapping) {
	refreshed := false
	for _, now := range arrived {
		s.Mappings.Edit(now.ID, func(stored *catalog.Mapping) {
			if stored.Copy != now.Copy {
				return
			}
			refreshed = refreshed || stored.Flagged() && !now.Flagged()
			if stored.Status, stored.Point = now.Status, now.Point; now.Readded == nil && stored.Readded != nil && !m.bookmark.LSN.Before(*stored.Readded) {
				stored.Readded = nil
			}
			if now.Method == catalog.CopyOnly {
				stored.Readded = nil
			}
		})
	}
	if refreshed && !m.hasFlagged(s) {
		s.EditUnits(slices.DeleteFunc(s.MappingsOf(m.Subscription), func(m catalog.Mapping) bool { return m.Order == nil }), func(m *catalog.Mapping) { m.Order = nil })
	}
}
