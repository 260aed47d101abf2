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
	"millrace/engine/datastore/kafka"
	"millrace/engine/mapping"
)

// mapper works out one call's new mappings. Its remarks are passed on only if the call succeeds.
type mapper struct {
	*Engine
	sub     subscription
	request catalog.Request
	// unasked is set for a table that a wildcard found, whose target must not lose rows.
	unasked bool
	// unlike, topic and text are those of each new mapping.
	unlike, topic bool
	text          change.Encoding
	schema        string // set for 'schema.*'
	// versioned is set if the source table holds its own history, so that @history_table names a target.
	versioned bool
	mappings  []catalog.Mapping
	missing   []*change.Table
	remarks   []string
}

func (e *Engine) newMapper(sub subscription, request catalog.Request) *mapper {
	unlike, text := e.Catalog.State().Engines(sub.Subscription)
	return &mapper{Engine: e, sub: sub, request: request, unlike: unlike, topic: e.Catalog.State().ToKafka(sub.Subscription), text: text}
}

// caseless reports whether the target takes names that differ in case for one.
func (m *mapper) caseless() bool { return m.text == change.MySQLText }

// MapTables adds the tables that source names to a subscription, all or none.
func (e *Engine) MapTables(ctx context.Context, name, source string, request catalog.Request, notify datastore.Notify) error {
	return e.withSubscription(ctx, name, func(sub subscription) error {
		m := e.newMapper(sub, request)
		ids, err := m.choose(ctx, source)
		if err != nil {
			return err
		}
		return m.add(ctx, ids, notify)
	})
}

func (m *mapper) add(ctx context.Context, ids []change.TableID, notify datastore.Notify) error {
	if err := m.name(ctx, ids); err != nil {
		return err
	}
	if err := m.sub.checkEnds(ctx); err != nil {
		return err
	}
	if err := m.routes(ctx).check(m.mappings); err != nil {
		return err
	}
	if err := m.pairColumns(ctx); err != nil {
		return err
	}
	existing := m.Catalog.State().MappingsOf(m.sub.ID)
	if err := mapping.CheckEdit(existing, slices.Concat(existing, m.mappings)); err != nil {
		return err
	}
	if err := m.setUp(ctx); err != nil {
		m.tidyOrDefer(ctx, m.sub.source, func(string) {})
		return err
	}
	tell(m.remarks, notify)
	for _, added := range m.mappings {
		m.note(m.sub.Subscription, added.Source.Name.String(), "mapped to "+added.Target.String())
	}
	return m.reload(ctx, m.sub)
}

func (m *mapper) remarkf(format string, args ...any) {
	m.remarks = append(m.remarks, fmt.Sprintf(format, args...))
}

// choose finds the source tables. A history table comes after its table.
func (m *mapper) choose(ctx context.Context, source string) ([]change.TableID, error) {
	from, err := parsePattern(source)
	if err != nil {
		return nil, err
	}
	to, err := m.targetPattern()
	switch {
	case err != nil:
		return nil, err
	case from.star() && !to.star():
		return nil, change.InvalidArgument.Errorf("the tables of %s cannot all go to %s", from.typed, to.typed).
			Hintf("Leave @target_table out, or give another schema as 'schema.*'.")
	case from.star() && m.request.History != "":
		return nil, change.InvalidArgument.Errorf("the tables of %s cannot share a @history_table", from.typed).Hintf("Map the temporal table by its own name first.")
	}
	listing, err := m.sub.source.db.Tables(ctx)
	if err != nil {
		return nil, err
	}
	ids, err := m.sourceTables(listing, from)
	if err != nil || m.request.History == "" {
		return ids, err
	}
	history, err := parsePattern(m.request.History)
	if err != nil {
		return nil, err
	}
	if source, ok := m.sub.source.db.(datastore.Historian); ok && !history.star() {
		var past change.TableID
		if past, m.versioned, err = source.History(ctx, ids[0]); err != nil || m.versioned {
			return append(ids, past), err
		}
	}
	listing.DefaultSchema, _, _ = from.find(listing)
	past, err := m.sourceTables(listing, history)
	if err == nil && (history.star() || past[0] == ids[0]) {
		err = change.InvalidArgument.Errorf("%s cannot be the history of %s", history.typed, from.typed).Hintf("Name the one other table that holds its past rows.")
	}
	return append(ids, past...), err
}

func (m *mapper) targetPattern() (pattern, error) {
	switch typed := strings.TrimSpace(m.request.Target); {
	case m.request.Target == "", m.topic && strings.HasSuffix(typed, "*"):
		return pattern{table: word{text: "*"}}, nil
	case m.topic: // its name may have any number of periods
		return pattern{typed: typed}, nil
	}
	return parsePattern(m.request.Target)
}

// name makes a mapping for each table, with its target's name.
func (m *mapper) name(ctx context.Context, ids []change.TableID) error {
	tables, err := m.sub.source.db.Describe(ctx, ids)
	if err != nil {
		return err
	}
	listing, err := m.sub.target.datastore.Tables(ctx)
	if err != nil {
		return err
	}
	for i, id := range ids {
		table := tables[id]
		if table == nil {
			return change.NotFound.Errorf("a table was dropped on the source just now").Hintf("Try again.")
		}
		added := catalog.Mapping{ID: uuid.New(), Subscription: m.sub.ID, Method: m.request.Method}
		added.Shape = catalog.Shape{Source: table, Type: m.request.Type, Filter: m.request.Filter, NullInvalid: m.request.NullInvalid}
		added.Unlike, added.Topic, added.Text = m.unlike, m.topic, m.text
		if m.request.History != "" && i > 0 {
			if added.HistoryOf = m.mappings[0].ID; added.Type.KeepsHistory() {
				added.Type = catalog.Standard
			}
		}
		if added.Target, err = m.targetOf(added, listing); err != nil {
			return err
		}
		added.FlagForRefresh()
		m.mappings = append(m.mappings, added)
	}
	return nil
}

func (m *mapper) targetOf(added catalog.Mapping, listing datastore.Listing) (change.TableName, error) {
	source, history := added.Source.Name, added.HistoryOf != uuid.Nil
	to, err := m.targetPattern()
	switch {
	case err != nil:
		return source, err
	case m.topic && history && m.versioned:
		return kafka.TopicFor(m.request.History, m.sub.Name, source)
	case m.topic && history && !to.star():
		return kafka.TopicFor("", m.sub.Name, source)
	case m.topic:
		return kafka.TopicFor(m.request.Target, m.sub.Name, source)
	case history && m.versioned:
		if to, err = parsePattern(m.request.History); err != nil {
			return source, err
		} else if to.schema.text == "" {
			to.schema = word{m.mappings[0].Target.Schema, true}
		}
	case m.request.Target == "" && m.unlike:
		to.schema = word{listing.DefaultSchema, true}
	case m.request.Target == "":
		to.schema = word{source.Schema, true}
	case history:
		to.table = word{text: "*"}
	}
	name, err := to.target(listing, source)
	if err == nil && (m.caseless() || m.unlike && to.star()) {
		name = m.spelling(name, listing)
	}
	return name, err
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
	if at := slices.IndexFunc(listing.Schemas, func(s string) bool { return strings.EqualFold(s, name.Schema) }); at >= 0 && m.caseless() {
		name.Schema = listing.Schemas[at]
	}
	alike := slices.DeleteFunc(known, func(n change.TableName) bool { return n.Schema != name.Schema || !strings.EqualFold(n.Name, name.Name) })
	if len(alike) == 1 || len(alike) > 1 && m.caseless() {
		return alike[0]
	}
	return name
}

func (m *mapper) sourceTables(listing datastore.Listing, from pattern) (ids []change.TableID, err error) {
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
			Hintf("%s", from.hint(listing, schema))
	}
	existing := m.Catalog.State().MappingsOf(m.sub.ID)
	for _, t := range found {
		mapped := isMapped(existing, t)
		switch {
		case t.Unmappable != "":
			return nil, change.InvalidArgument.Errorf("%s %s, and cannot be mapped", t.Name, t.Unmappable).Hintf("Map an ordinary or a partitioned table.")
		case mapped && !from.star():
			return nil, change.AlreadyExists.Errorf("%s is already mapped in subscription %s", t.Name, m.sub.Name).
				Hintf("sp_cdc_change_mapping changes its filter, key or excluded columns. For another target, unmap it first with sp_cdc_unmap_table.")
		case !mapped:
			ids = append(ids, t.ID)
		}
	}
	if skipped := len(found) - len(ids); skipped > 0 {
		m.remarkf("%d of the tables in %s were already mapped, and stay as they are.", skipped, from.typed)
	}
	return ids, nil
}

func isMapped(mappings []catalog.Mapping, t datastore.Listed) bool {
	return slices.ContainsFunc(mappings, func(m catalog.Mapping) bool { return m.Source.ID == t.ID || m.Source.Name == t.Name })
}
