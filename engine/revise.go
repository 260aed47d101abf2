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

// reshape stores the revisions that plan gives. It first sets the source up for them, which the subscription cannot be paused for.
func (e *Engine) reshape(ctx context.Context, sub subscription, chosen []catalog.Mapping, notify datastore.Notify, plan func() ([]revision, error)) error {
	revisions, err := plan()
	if err != nil {
		return err
	}
	withdraw := e.demand(&sub.source.wantsText, slices.ContainsFunc(revisions, func(r revision) bool { return r.next.NeedsText }))
	defer func() {
		withdraw()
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
	if slices.ContainsFunc(revisions, revision.wantsMore) {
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

// drain gets the changes that were logged before the source was set up out of the way, or says what they will cost.
func (e *Engine) drain(ctx context.Context, sub subscription, chosen []catalog.Mapping, notify datastore.Notify) error {
	if r := e.runner(sub.ID); r != nil {
		if err := r.Narrate(-1, notify, func() error { return r.Wait(ctx) }); !errors.Is(err, replicate.ErrStopped) {
			return err
		}
	}
	if waiting, err := e.backlog(ctx, sub.source, sub.ID, chosen); err != nil || !waiting {
		return err
	}
	notify("Changes that are waiting in the log may lack values that this needs. If the subscription stops at one, the table needs a refresh.")
	return nil
}

// revision is a mapping as it was and as it is to be.
type revision struct {
	sub       subscription
	was, next catalog.Mapping
	target    *change.Table
	pairing   mapping.Pairing
	effect    mapping.Effect
	// unready says what is still to be mapped, and wasReady is set if nothing was before.
	unready  error
	wasReady bool
}

// wantsMore reports whether the changes that are logged already may not do for the mapping.
func (r revision) wantsMore() bool {
	return r.was.IsActive() && !r.recopies() && (r.next.NeedsWhole && !r.was.NeedsWhole || r.next.NeedsText && !r.was.NeedsText)
}

func firstUnready(revisions []revision) (err error) {
	for _, r := range revisions {
		err = cmp.Or(err, r.unready)
	}
	return err
}

// revise edits each mapping, and pairs its columns with those that its target has now. It stores nothing.
func (e *Engine) revise(ctx context.Context, sub subscription, mappings []catalog.Mapping, edit func(*catalog.Mapping, *change.Table) error) (revisions []revision, err error) {
	targets, err := describeTargets(ctx, sub.target.datastore, mappings)
	if err != nil {
		return nil, err
	}
	sources, err := sub.source.db.Describe(ctx, catalog.SourceTables(mappings))
	if err != nil {
		return nil, err
	}
	for _, m := range mappings {
		r, target, ahead := revision{sub: sub, was: m, next: m}, targets[m.Target], cmp.Or(sources[m.Source.ID], m.Source)
		if r.target = target; target == nil {
			return nil, datastore.NoTarget(m.Target)
		}
		if err := edit(&r.next, target); err != nil {
			return nil, err
		}
		if r.pairing, err = mapping.Pair(r.next.Shape, target, ahead); err != nil {
			return nil, err
		}
		r.next.Shape, r.effect = r.pairing.Shape, mapping.Compare(m.Shape, r.pairing.Shape)
		if m.IsActive() {
			r.next.Stale = slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.Stale, r.effect.Stale))))
		}
		if err := checkTypes(ctx, sub.target.datastore, r.next.Shape, ahead); err != nil {
			return nil, err
		}
		r.wasReady, r.unready = mapping.CheckReady(m.Shape, target, ahead) == nil, mapping.CheckReady(r.next.Shape, target, ahead)
		if r.unready != nil && m.Status != catalog.Parked && e.runner(sub.ID) != nil {
			return nil, r.unready
		}
		revisions = append(revisions, r)
	}
	return revisions, nil
}

func (e *Engine) storeRevisions(revisions []revision, notify datastore.Notify) error {
	if err := e.Catalog.Update(func(s *catalog.State) error {
		before := map[uuid.UUID][]catalog.Mapping{}
		for _, r := range revisions {
			if before[r.sub.ID] == nil {
				before[r.sub.ID] = s.MappingsOf(r.sub.ID)
			}
			s.Mappings.Edit(r.was.ID, func(m *catalog.Mapping) { m.Shape, m.Method = r.next.Shape, r.next.Method })
			if r.recopies() {
				replace(s, r.was, r.next.Shape)
			}
		}
		for id, was := range before {
			if err := mapping.CheckEdit(was, s.MappingsOf(id)); err != nil {
				return err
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
		if r.unready != nil {
			remarks = append(remarks, "The subscription cannot start yet: "+r.unready.Error())
		}
		tell(append(remarks, cautions(r.was.Shape, e.Catalog.State().MappingWithID(r.was.ID).Shape)...), notify)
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
	return r.was.InScope() && r.was.Method != r.next.Method || r.was.IsActive() && r.effect.Lost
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
	remark(!slices.Equal(was.KeyColumns, next.KeyColumns) && was.Topic && was.IsActive() && !r.recopies(), "has its earlier records under the old key until you run sp_cdc_flag_for_refresh.")
	remark(was.Filter != next.Filter, "now gets %s.", map[bool]string{true: "every row", false: "the rows that pass its filter"}[next.Filter == ""])
	remark(!reflect.DeepEqual(was.Conflicts, next.Conflicts), "now has the conflict rule %s.", cmp.Or(next.Conflicts.Rule, "none"))
	for _, d := range was.Derived {
		remark(next.DerivedNamed(d.Name) < 0, "no longer has the derived column %s.", d.Name)
	}
	for _, d := range next.Derived {
		at := was.DerivedNamed(d.Name)
		d.Homeless = at >= 0 && was.Derived[at].Homeless
		remark(at < 0 || was.Derived[at] != d, "now has the derived column %s, as %s.", d.Name, d.Type.Name)
	}
	for _, c := range was.Columns {
		remark(!c.Retired && next.Filling(c.Target) < 0, "no longer has its column %s mapped.", c.Target)
	}
	for _, c := range next.Columns {
		if at := was.Filling(c.Target); at >= 0 && !c.Retired {
			remark(was.Columns[at].Type != c.Type, "now has its column %s as %s.", c.Target, c.Type)
			remark(was.Expression(was.Columns[at]) != next.Expression(c), "now has its column %s mapped anew.", c.Target)
		} else {
			remark(!c.Retired, "now has its column %s mapped.", c.Target)
		}
	}
	remark(r.recopies() && !was.Flagged(), "needs a refresh for that, and has been flagged.")
	remark(!r.recopies() && was.IsActive() && len(r.effect.Stale) > 0, "needs a refresh for the rows that it has already: run sp_cdc_flag_for_refresh.")
	return remarks
}

// cautions tells of what is new in a shape and is allowed, but may not be what was meant.
func cautions(was, next catalog.Shape) (remarks []string) {
	if next.Conflicts.Rule != "" && len(next.Stale) > 0 {
		remarks = append(remarks, "Until the next refresh, conflicts are not looked for in "+strings.Join(next.Stale, ", ")+".")
	}
	for _, d := range next.Derived {
		if at := was.DerivedNamed(d.Name); next.Type == catalog.LiveAudit && !d.Both && (at < 0 || was.Derived[at].Both) {
			remarks = append(remarks, fmt.Sprintf("Derived column %s is NULL in the audit's before images. To fill those too, give it @evaluation = 'both'.", d.Name))
		}
	}
	if was.Filter != next.Filter && next.Type == catalog.Standard && mapping.VolatileFilter(next) {
		remarks = append(remarks, "The row filter does not depend on the row alone, so a change may find its row missing. The mapping type adaptive_apply allows that.")
	}
	return remarks
}
