package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/mapping"
	"millrace/engine/replicate"
)

// Reassign rereads the definitions of target tables, for all the mappings that a list names or none.
// If to is set, their type is switched to it.
func (e *Engine) Reassign(ctx context.Context, names []string, tables string, to catalog.MappingType, notify datastore.Notify) error {
	return e.withSubscriptions(ctx, names, func(subs []subscription) error {
		return e.paused(ctx, subs, func() error {
			var all []catalog.Mapping
			for _, sub := range subs {
				all = append(all, e.Catalog.State().MappingsOf(sub.ID)...)
			}
			chosen, err := chooseAmong(subs, all, tables)
			if err != nil {
				return err
			}
			var revisions []revision
			for _, sub := range subs {
				its := slices.DeleteFunc(slices.Clone(chosen), func(m catalog.Mapping) bool { return m.Subscription != sub.ID })
				more, err := e.revise(ctx, sub, its, func(m *catalog.Mapping, _ *change.Table) error {
					if to == "" {
						return nil
					}
					return m.SwitchType(to)
				})
				if err != nil {
					return err
				}
				revisions = append(revisions, more...)
			}
			return e.storeRevisions(revisions, notify)
		})
	})
}

func chooseAmong(subs []subscription, all []catalog.Mapping, tables string) ([]catalog.Mapping, error) {
	switch {
	case tables == AllTables:
		return all, nil
	case len(subs) == 1:
		return chooseMappings(all, tables, "subscription "+subs[0].Name+" maps")
	}
	return chooseMappings(all, tables, "those subscriptions map")
}

// AllTables names every table of a subscription.
const AllTables = "*.*"

// MappingChange is what to change about a mapping. What is nil stays as it is.
type MappingChange struct {
	Method               *catalog.Method
	KeyColumns, Excluded *string
	NullInvalid          *bool
}

// ChangeMapping changes the mappings that a list names, all or none.
func (e *Engine) ChangeMapping(ctx context.Context, name, tables string, c MappingChange, notify datastore.Notify) error {
	return e.withMappings(ctx, name, tables, func(sub subscription, chosen []catalog.Mapping) error {
		return e.reshape(ctx, sub, chosen, notify, func() ([]revision, error) {
			chosen := e.fresh(chosen)
			excluding := slices.Clone(chosen)
			if c.Excluded != nil {
				if err := exclude(excluding, *c.Excluded, true); err != nil {
					return nil, err
				}
			}
			return e.revise(ctx, sub, chosen, func(m *catalog.Mapping, target *change.Table) error {
				m.Excluded = excluding[slices.IndexFunc(excluding, func(other catalog.Mapping) bool { return other.ID == m.ID })].Excluded
				m.Method, m.NullInvalid = *cmp.Or(c.Method, &m.Method), *cmp.Or(c.NullInvalid, &m.NullInvalid)
				if c.KeyColumns == nil || m.HistoryOf != uuid.Nil {
					return nil
				}
				return setKeyColumns(&m.Shape, *c.KeyColumns, target)
			})
		})
	})
}

// reshape stores the revisions that plan gives. It first sets the source up for them, which the subscription cannot be paused for.
func (e *Engine) reshape(ctx context.Context, sub subscription, chosen []catalog.Mapping, notify datastore.Notify, plan func() ([]revision, error)) error {
	revisions, err := plan()
	if err != nil {
		return err
	}
	defer func() {
		sub.source.tidy.Store(false)
		e.tidyOrDefer(ctx, sub.source, notify)
	}()
	var next []catalog.Mapping
	for _, r := range revisions {
		next = append(next, r.next)
	}
	if err := e.publish(ctx, sub, next, notify); err != nil {
		return err
	}
	if slices.ContainsFunc(revisions, revision.wantsWhole) {
		if err := e.drain(ctx, sub, chosen, notify); err != nil {
			return err
		}
	}
	if err := e.paused(ctx, []subscription{sub}, func() error {
		if revisions, err = plan(); err != nil {
			return err
		}
		return e.storeRevisions(revisions, notify)
	}); err != nil {
		return err
	}
	return e.reload(ctx, sub)
}

// drain gets the changes that were logged without whole before images out of the way, or says what they will cost.
func (e *Engine) drain(ctx context.Context, sub subscription, chosen []catalog.Mapping, notify datastore.Notify) error {
	if r := e.runner(sub.ID); r != nil {
		if err := r.Narrate(-1, notify, func() error { return r.Wait(ctx) }); !errors.Is(err, replicate.ErrStopped) {
			return err
		}
	}
	if waiting, err := e.backlog(ctx, sub.source, sub.ID, chosen); err != nil || !waiting {
		return err
	}
	notify("Changes that are waiting in the log may lack the whole before images that this needs. If the subscription stops at one, the table needs a refresh.")
	return nil
}

// revision is a mapping as it was and as it is to be.
type revision struct {
	sub       subscription
	was, next catalog.Mapping
	pairing   mapping.Pairing
}

func (r revision) wantsWhole() bool {
	return r.was.IsActive() && r.next.NeedsWhole() && !r.was.NeedsWhole()
}

// revise edits each mapping, and pairs its columns with those that its target has now. It stores nothing.
func (e *Engine) revise(ctx context.Context, sub subscription, mappings []catalog.Mapping, edit func(*catalog.Mapping, *change.Table) error) (revisions []revision, err error) {
	targets, err := describeTargets(ctx, sub.target.db, mappings)
	if err != nil {
		return nil, err
	}
	sources, err := sub.source.db.Describe(ctx, catalog.SourceTables(mappings))
	if err != nil {
		return nil, err
	}
	for _, m := range mappings {
		r, target, ahead := revision{sub: sub, was: m, next: m}, targets[m.Target], cmp.Or(sources[m.Source.ID], m.Source)
		if target == nil {
			return nil, datastore.NoTarget(m.Target)
		}
		if err := edit(&r.next, target); err != nil {
			return nil, err
		}
		if r.pairing, err = mapping.Pair(r.next.Shape, target, ahead); err != nil {
			return nil, err
		}
		r.next.Shape = r.pairing.Shape
		if err := checkTarget(ctx, sub.target.db, r.next.Shape, target, ahead); err != nil {
			return nil, err
		}
		revisions = append(revisions, r)
	}
	return revisions, nil
}

func (e *Engine) storeRevisions(revisions []revision, notify datastore.Notify) error {
	if err := e.Catalog.Update(func(s *catalog.State) error {
		for _, r := range revisions {
			s.Mappings.Edit(r.was.ID, func(m *catalog.Mapping) { m.Shape, m.Method = r.next.Shape, r.next.Method })
			if r.recopies() {
				replace(s, r.was, r.next.Shape)
			}
		}
		return nil
	}); err != nil {
		return err
	}
	for _, r := range revisions {
		remarks := r.remarks()
		for _, remark := range remarks {
			e.note(r.sub.Subscription, r.was.Source.Name.String(), strings.TrimSuffix(remark, "."))
		}
		if len(remarks) == 0 {
			remarks = []string{fmt.Sprintf("The mapping of %s to %s stays as it was.", r.was.Source.Name, r.was.Target)}
		}
		_ = tell(append(remarks, leftOut(r.pairing)...), notify, nil)
	}
	return nil
}

// recopies reports whether the mapping cannot go on from the rows that the target has, or is being given.
func (r revision) recopies() bool {
	was, next := r.was.Shape, r.next.Shape
	was.Type, was.WasStandard = next.Type, next.WasStandard
	if r.was.Flagged() {
		return r.was.Method != r.next.Method || !reflect.DeepEqual(was, next)
	}
	plan, err := mapping.Compile(next, next.Source)
	byAllValues := err == nil && len(plan.Target.Identity) == 0 && next.Type != catalog.LiveAudit
	return r.was.IsActive() && (r.was.Method != r.next.Method || byAllValues && len(r.pairing.Added) > 0)
}

// remarks says what changed.
func (r revision) remarks() (remarks []string) {
	was, next := r.was, r.next
	remark := func(changed bool, format string, args ...any) {
		if changed {
			remarks = append(remarks, next.Target.String()+" "+fmt.Sprintf(format, args...))
		}
	}
	remark(was.Type != next.Type, "has gone from the mapping type %s to %s.", was.Type, next.Type)
	remark(was.Method != next.Method, "now has the method %s.", next.Method)
	remark(was.NullInvalid != next.NullInvalid, "now %s a value that it cannot hold.", map[bool]string{true: "gets NULL for", false: "stops at"}[next.NullInvalid])
	remark(!slices.Equal(was.KeyColumns, next.KeyColumns), "now has its rows found by %s.", cmp.Or(strings.Join(next.KeyColumns, ", "), "the source's key"))
	for _, name := range r.pairing.Removed {
		remark(true, "no longer has its column %s mapped.", name)
	}
	for _, c := range next.Columns {
		at := was.Filling(c.Target)
		remark(slices.Contains(r.pairing.Added, c.Target), "now has its column %s mapped.", c.Target)
		if at >= 0 {
			remark(was.Columns[at].Type != c.Type, "now has its column %s as %s.", c.Target, c.Type)
		}
	}
	remark(r.recopies() && !was.Flagged(), "needs a refresh for that, and has been flagged.")
	remark(!r.recopies() && was.IsActive() && len(r.pairing.Added) > 0, "needs a refresh for the rows that it has already: run sp_cdc_flag_for_refresh.")
	return remarks
}
