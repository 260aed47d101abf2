package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
)

// pass keeps a table that a list has unmapped from being taken for a new one. Unmapping 'schema.*' ends that wildcard.
func pass(sub *catalog.Subscription, table *change.Table, list string) {
	sub.EditWildcard(table.Name.Schema, func(w *catalog.Wildcard) { w.Passed = append(w.Passed, table.ID) })
	for _, typed := range SplitList(list) {
		p, err := parsePattern(typed)
		if err != nil || !p.star() {
			continue
		}
		if schema, _ := p.schema.pick([]string{table.Name.Schema}); schema != "" || p.schema.text == "" || p.schema == p.table {
			sub.DropWildcard(table.Name.Schema)
		}
	}
}

// surveyAll looks for new tables on behalf of each running subscription.
func (e *Engine) surveyAll(ctx context.Context) {
	for _, sub := range e.Catalog.State().Subscriptions.Where(e.running) {
		brief, cancel := context.WithTimeout(ctx, tidyInterval)
		if _, err := e.survey(brief, sub); err != nil {
			e.Logger.Debug("cannot look for new tables", "subscription", sub.Name, "error", err)
		}
		cancel()
	}
}

// survey deals with the tables that have been created in schemas that were mapped whole. It takes the turn only if there are any.
func (e *Engine) survey(ctx context.Context, known catalog.Subscription) (found bool, err error) {
	source, err := e.liveStore(known.Source)
	if err != nil {
		return false, err
	}
	if tables, err := e.newTables(ctx, source, known.ID); err != nil || len(tables) == 0 && !slices.ContainsFunc(known.Wildcards, unsurveyed) {
		return false, err
	}
	return true, e.withSubscription(ctx, known.Name, func(sub subscription) error { return e.mapNewTables(ctx, sub) })
}

func unsurveyed(w catalog.Wildcard) bool { return w.Unsurveyed }

type newTable struct {
	datastore.Listed
	wildcard catalog.Wildcard
}

func (e *Engine) newTables(ctx context.Context, source *store, subscription uuid.UUID) (found []newTable, err error) {
	state := e.Catalog.State()
	wildcards, mappings := state.SubscriptionWithID(subscription).Wildcards, state.MappingsOf(subscription)
	if len(wildcards) == 0 {
		return nil, nil
	}
	listing, err := source.db.Tables(ctx)
	for _, w := range wildcards {
		for _, t := range listing.Tables {
			if w.Awaits(t.Name, t.ID) && t.Unmappable == "" && !isMapped(mappings, t) {
				found = append(found, newTable{t, w})
			}
		}
	}
	return found, err
}

// mapNewTables needs the turn. A table that it does not map is reported once.
func (e *Engine) mapNewTables(ctx context.Context, sub subscription) error {
	tables, err := e.newTables(ctx, sub.source, sub.ID)
	if err != nil {
		return err
	}
	if tables, err = parentsFirst(ctx, sub.source.db, tables); err != nil {
		return err
	}
	edit := func(schema string, edit func(*catalog.Wildcard)) error {
		return e.Catalog.Update(func(s *catalog.State) error {
			s.Subscriptions.Edit(sub.ID, func(sub *catalog.Subscription) { sub.EditWildcard(schema, edit) })
			return nil
		})
	}
	for _, t := range tables {
		if t.wildcard.Unsurveyed {
			err = edit(t.Name.Schema, func(w *catalog.Wildcard) { w.Passed = append(w.Passed, t.ID) })
		} else if err = e.mapNewTable(ctx, sub, t); err != nil && ctx.Err() == nil && !change.Unreachable.Matches(err) && !change.InUse.Matches(err) {
			e.report(catalog.Event{
				Subscription: sub.Name, SubscriptionID: sub.ID, SourceTable: t.Name.String(), Severity: catalog.Warning,
				Message: fmt.Sprintf("the new table %s is not mapped: %v. Map it with sp_cdc_map_table", t.Name, strings.TrimSuffix(err.Error(), ".")),
			})
			err = edit(t.Name.Schema, func(w *catalog.Wildcard) { w.Missed = append(w.Missed, t.ID) })
		}
		if err != nil {
			return err
		}
	}
	for _, w := range slices.DeleteFunc(slices.Clone(sub.Wildcards), func(w catalog.Wildcard) bool { return !w.Unsurveyed }) {
		if err := edit(w.Schema, func(w *catalog.Wildcard) { w.Unsurveyed = false }); err != nil {
			return err
		}
	}
	return nil
}

// parentsFirst orders tables so that each comes after those whose changes cascade to it, without which it cannot be mapped.
func parentsFirst(ctx context.Context, source datastore.Datastore, tables []newTable) (ordered []newTable, _ error) {
	ids, waiting := make([]change.TableID, len(tables)), map[change.TableName]newTable{}
	for i, t := range tables {
		ids[i], waiting[t.Name] = t.ID, t
	}
	described, err := source.Describe(ctx, ids)
	var place func(change.TableName)
	place = func(name change.TableName) {
		t, ok := waiting[name]
		if delete(waiting, name); !ok {
			return
		}
		for _, key := range cmp.Or(described[t.ID], new(change.Table)).Cascades {
			place(key.Parent)
		}
		ordered = append(ordered, t)
	}
	for _, t := range tables {
		place(t.Name)
	}
	return ordered, err
}

func (e *Engine) mapNewTable(ctx context.Context, sub subscription, t newTable) error {
	if sub.OnDDL != catalog.Follow {
		return errors.New("the subscription has @on_ddl = 'stop'")
	}
	m := e.newMapper(sub, t.wildcard.Request)
	m.unasked = true
	return m.add(ctx, []change.TableID{t.ID}, func(text string) { e.note(sub.Subscription, t.Name.String(), text) })
}
