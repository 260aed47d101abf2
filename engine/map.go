package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/mapping"
)

// mapper works out one call's new mappings. Its remarks are passed on only if the call succeeds.
type mapper struct {
	*Engine
	sub      subscription
	unlike   bool   // set if the source and the target are of different engines
	caseless bool   // set if the target takes names that differ in case for one
	schema   string // set for 'schema.*'
	mappings []catalog.Mapping
	missing  []*change.Table
	remarks  []string
}

// MapTables adds the tables that source names to a subscription, all or none. target may be empty.
func (e *Engine) MapTables(ctx context.Context, name, source, target string, notify datastore.Notify) error {
	return e.withSubscription(ctx, name, func(sub subscription) error {
		state := e.Catalog.State()
		from, to := state.DatastoreWithID(sub.Source).Kind, state.DatastoreWithID(sub.Target).Kind
		m := &mapper{Engine: e, sub: sub, unlike: from != to, caseless: to == catalog.Embedded}
		if err := m.choose(ctx, source, target); err != nil {
			return err
		}
		if err := sub.checkEnds(ctx); err != nil {
			return err
		}
		if err := e.routes(ctx).check(m.mappings); err != nil {
			return err
		}
		if err := m.pairColumns(ctx); err != nil {
			return err
		}
		if err := m.setUp(ctx); err != nil {
			e.tidyOrDefer(ctx, sub.source, func(string) {})
			return err
		}
		for _, remark := range m.remarks {
			notify(remark)
		}
		for _, added := range m.mappings {
			e.note(sub.Subscription, added.Source.Name.String(), "mapped to "+added.Target.String())
		}
		return e.reload(ctx, sub)
	})
}

func (m *mapper) remarkf(format string, args ...any) {
	m.remarks = append(m.remarks, fmt.Sprintf(format, args...))
}

// choose finds the source tables, and names their targets.
func (m *mapper) choose(ctx context.Context, source, target string) error {
	from, err := parsePattern(source)
	if err != nil {
		return err
	}
	to := pattern{table: word{text: "*"}}
	if target != "" {
		if to, err = parsePattern(target); err != nil {
			return err
		}
	}
	if from.star() && !to.star() {
		return change.InvalidArgument.Errorf("the tables of %s cannot all go to %s", from.typed, to.typed).
			Hintf("Leave @target_table out, or give another schema as 'schema.*'.")
	}
	ids, err := m.sourceTables(ctx, from)
	if err != nil {
		return err
	}
	tables, err := m.sub.source.db.Describe(ctx, ids)
	if err != nil {
		return err
	}
	listing, err := m.sub.target.db.Tables(ctx)
	if err != nil {
		return err
	}
	for _, id := range ids {
		table := tables[id]
		if table == nil {
			return change.NotFound.Errorf("a table of %s was dropped just now", from.typed).Hintf("Try again.")
		}
		if target == "" && m.unlike {
			to.schema = word{listing.DefaultSchema, true}
		} else if target == "" {
			to.schema = word{table.Name.Schema, true}
		}
		added := catalog.Mapping{ID: uuid.New(), Subscription: m.sub.ID, Source: table, Type: catalog.Standard, Method: catalog.Mirror}
		if added.Target, err = to.target(listing, table.Name); err != nil {
			return err
		}
		if m.caseless || m.unlike && to.star() {
			added.Target = m.spelling(added.Target, listing)
		}
		added.FlagForRefresh()
		m.mappings = append(m.mappings, added)
	}
	return nil
}

// spelling returns the name of the table, there already or about to be, that name means when case is ignored.
func (m *mapper) spelling(name change.TableName, listing datastore.Listing) change.TableName {
	var known []change.TableName
	for _, t := range listing.Tables {
		known = append(known, t.Name)
	}
	for _, added := range m.mappings {
		known = append(known, added.Target)
	}
	if slices.Contains(known, name) {
		return name
	}
	if at := slices.IndexFunc(listing.Schemas, func(s string) bool { return strings.EqualFold(s, name.Schema) }); at >= 0 && m.caseless {
		name.Schema = listing.Schemas[at]
	}
	alike := slices.DeleteFunc(known, func(n change.TableName) bool { return n.Schema != name.Schema || !strings.EqualFold(n.Name, name.Name) })
	if len(alike) == 1 || len(alike) > 1 && m.caseless {
		return alike[0]
	}
	return name
}

func (m *mapper) sourceTables(ctx context.Context, from pattern) (ids []change.TableID, err error) {
	listing, err := m.sub.source.db.Tables(ctx)
	if err != nil {
		return nil, err
	}
	schema, found, err := from.find(listing)
	if err != nil {
		return nil, err
	}
	if from.star() {
		m.schema = schema
		found = slices.DeleteFunc(found, func(t datastore.Listed) bool { return t.Unmappable != "" })
	}
	if len(found) == 0 {
		return nil, change.NotFound.Errorf("datastore %s has no table %s", m.Catalog.State().DatastoreWithID(m.sub.Source).Name, from.typed).
			Hintf("Check the spelling. Without a schema, %s is meant.", listing.DefaultSchema)
	}
	existing := m.Catalog.State().MappingsOf(m.sub.ID)
	for _, t := range found {
		mapped := slices.ContainsFunc(existing, func(other catalog.Mapping) bool { return other.Source.ID == t.ID || other.Source.Name == t.Name })
		switch {
		case t.Unmappable != "":
			return nil, change.InvalidArgument.Errorf("%s %s, and cannot be mapped", t.Name, t.Unmappable).Hintf("Map an ordinary or a partitioned table.")
		case mapped && !from.star():
			return nil, change.AlreadyExists.Errorf("%s is already mapped in subscription %s", t.Name, m.sub.Name).
				Hintf("To map it otherwise, unmap it first with sp_cdc_unmap_table.")
		case !mapped:
			ids = append(ids, t.ID)
		}
	}
	if skipped := len(found) - len(ids); skipped > 0 {
		m.remarkf("%d of the tables in %s were already mapped, and stay as they are.", skipped, from.typed)
	}
	return ids, nil
}

// pairColumns fills in each mapping's columns, and vets the target tables that exist.
func (m *mapper) pairColumns(ctx context.Context) error {
	db := m.sub.target.db
	targets, err := describeTargets(ctx, db, m.mappings)
	if err != nil {
		return err
	}
	for i := range m.mappings {
		added := &m.mappings[i]
		target := targets[added.Target]
		if added.Created = target == nil; added.Created {
			if target, err = m.define(*added); err != nil {
				return err
			}
			m.missing = append(m.missing, target)
		}
		var remarks []string
		if added.Columns, remarks, err = mapping.Columns(added.Source, target); err != nil {
			return err
		}
		if m.unlike {
			if added.Columns, err = mapping.Converted(added.Columns, added.Source, target); err != nil {
				return err
			}
		}
		if m.remarks = append(m.remarks, remarks...); added.Created {
			continue
		}
		if err := checkAccepted(ctx, db, *added); err != nil {
			return err
		}
		if err := mapping.CheckFilled(*added, target); err != nil {
			m.remarkf("The subscription cannot start yet: %v", err)
		}
		if hasRows, err := db.HasRows(ctx, added.Target); err != nil {
			return err
		} else if hasRows {
			m.remarkf("%s already holds rows on the target. The refresh will clear it.", added.Target)
		}
	}
	return nil
}

// define returns the target table to create for a mapping.
func (m *mapper) define(added catalog.Mapping) (*change.Table, error) {
	if m.unlike {
		return mapping.Counterpart(added.Source, added.Target)
	}
	like := *added.Source
	like.Name = added.Target
	return &like, nil
}

// setUp publishes the tables, creates their targets, and only then stores the mappings.
func (m *mapper) setUp(ctx context.Context) error {
	if err := m.Catalog.Update(func(s *catalog.State) error {
		s.Datastores.Edit(m.sub.Source, func(d *catalog.Datastore) { d.Published = true })
		return nil
	}); err != nil {
		return err
	}
	var all, toCreate []change.TableID
	for _, added := range m.mappings {
		if all = append(all, added.Source.ID); added.Created && !m.unlike {
			toCreate = append(toCreate, added.Source.ID)
		}
	}
	if err := m.sub.source.db.Publish(ctx, all, func(text string) { m.remarkf("%s", text) }); err != nil {
		return err
	}
	types, err := m.sub.source.db.Types(ctx, toCreate)
	if err != nil {
		return err
	}
	if err := m.sub.target.db.Create(ctx, m.missing, types); err != nil {
		return err
	}
	return m.Catalog.Update(func(s *catalog.State) error {
		for _, added := range m.mappings {
			s.Mappings.Put(added)
		}
		if m.schema != "" && !slices.Contains(m.sub.Schemas, m.schema) {
			s.Subscriptions.Edit(m.sub.ID, func(sub *catalog.Subscription) { sub.Schemas = append([]string{m.schema}, sub.Schemas...) })
		}
		return nil
	})
}

// describeTargets returns the definitions of the mappings' target tables that exist.
func describeTargets(ctx context.Context, db datastore.Datastore, mappings []catalog.Mapping) (map[change.TableName]*change.Table, error) {
	names := make([]change.TableName, len(mappings))
	for i, m := range mappings {
		names[i] = m.Target
	}
	return describeNamed(ctx, db, names)
}

func describeNamed(ctx context.Context, db datastore.Datastore, names []change.TableName) (map[change.TableName]*change.Table, error) {
	listing, err := db.Tables(ctx)
	if err != nil {
		return nil, err
	}
	listed := map[change.TableName]datastore.Listed{}
	for _, t := range listing.Tables {
		listed[t.Name] = t
	}
	var ids []change.TableID
	for _, name := range names {
		if t, ok := listed[name]; ok {
			ids = append(ids, t.ID)
		}
	}
	tables, err := db.Describe(ctx, ids)
	if err != nil {
		return nil, err
	}
	named := map[change.TableName]*change.Table{}
	for _, name := range names {
		t, exists := listed[name]
		if named[name] = tables[t.ID]; exists && named[name] == nil {
			return nil, change.InvalidArgument.Errorf("%s %s", name, t.Unmappable).Hintf("Only tables can be mapped.")
		}
	}
	return named, nil
}

func checkAccepted(ctx context.Context, target datastore.Target, m catalog.Mapping) error {
	plan, err := mapping.Compile(m, m.Source)
	if err != nil {
		return err
	}
	return target.Accepts(ctx, plan.Target)
}
