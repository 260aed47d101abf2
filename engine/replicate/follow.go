package replicate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/internal/clock"
	"millrace/engine/mapping"
)

// alterRetry lets in the target's readers, who queued behind an alteration that gave up its wait.
const alterRetry = 500 * time.Millisecond

// redefinition is a fault of a transaction in which a table changed. The target is altered before
// that transaction, as a step of its own, and the transaction is then read again.
type redefinition struct {
	mapping uuid.UUID
	table   *change.Table
	place   catalog.Place
	lapse   *change.Lapse
}

func (r *redefinition) Error() string { return r.table.Name.String() + " has a new definition" }

func (r *Runner) follows() bool {
	return r.Catalog.State().SubscriptionWithID(r.Subscription).OnDDL == catalog.Follow
}

// outdated reports whether a mapping cannot take rows of a definition as it stands.
func (r *Runner) outdated(m catalog.Mapping, now *change.Table) bool {
	return len(now.Differences(m.Source)) > 0 || mapping.Loosens(m.Source, now) && r.follows()
}

// redefine follows a change to a table, has the table copied again, or says why the subscription stops.
func (m *mirror) redefine(ctx context.Context, r *redefinition) error {
	defer m.load()
	stored := m.Catalog.State().MappingWithID(r.mapping)
	if stored.Source == nil {
		return nil // unmapped a moment ago
	}
	accepted := stored.Readded != nil && !stored.Readded.Before(r.place.LSN)
	// A copy cannot bring back an audit's entries, so an audit goes on wherever the log can be trusted.
	audit, unlogged := stored.Type == catalog.LiveAudit, ""
	switch lapse := r.lapse; {
	case lapse != nil && lapse.Dropped:
		return mapping.Changed(stored.Shape, lapse.Cause)
	case lapse != nil && audit && lapse.Routine && !lapse.Guessed && (accepted || m.follows()):
		unlogged = lapse.Cause
	case lapse != nil && (accepted || lapse.Routine && m.follows()):
		return m.recopy(stored, lapse.Cause)
	case lapse != nil && (!lapse.Routine || !m.outdated(stored, r.table)):
		return change.DefinitionChanged.Errorf("%s %s", stored.Source.Name, lapse.Cause).Hintf(
			"Once the target suits it, types included, copy it again with sp_cdc_readd_table or sp_cdc_flag_for_refresh. " +
				"Or unmap it with sp_cdc_unmap_table. Then start the subscription.")
	}
	step, err := m.stepTo(ctx, stored, r.table, accepted)
	if err != nil {
		return err
	}
	if step.Refresh != "" && !audit {
		return m.recopy(stored, step.Refresh) // the refresh alters the target
	}
	step.Next.Since = r.place
	if err := m.alter(ctx, stored, step); err != nil {
		return err
	}
	if cause := cmp.Or(unlogged, step.Refresh); cause != "" {
		m.Report(catalog.Warning, r.table.Name.String(), fmt.Sprintf(
			"%s %s, which its audit has no entries for; sp_cdc_flag_for_refresh appends the rows as they now are", r.table.Name, cause))
	}
	return nil
}

func (m *mirror) recopy(stored catalog.Mapping, cause string) error {
	if err := m.Catalog.Update(func(s *catalog.State) error {
		if s.MappingWithID(stored.ID).Status != catalog.Parked {
			s.EditUnits(m.family.linked(stored), func(linked *catalog.Mapping) {
				if linked.Status != catalog.Parked {
					linked.FlagForRefresh()
				}
			})
		}
		return nil
	}); err != nil {
		return err
	}
	message := fmt.Sprintf("%s %s, so it is copied again", stored.Source.Name, cause)
	if stored.Type.KeepsHistory() {
		message += "; its history will lack the changes from here up to that copy"
	}
	m.Report(catalog.Warning, stored.Source.Name.String(), message)
	return nil
}

// stepTo works out how to follow a table to a definition, if the subscription may.
func (r *Runner) stepTo(ctx context.Context, m catalog.Mapping, now *change.Table, accepted bool) (mapping.Step, error) {
	if !accepted && !r.follows() {
		return mapping.Step{}, mapping.Changed(m.Shape, "changed on the source: "+strings.Join(now.Differences(m.Source), "; "))
	}
	if !accepted && now.Name != m.Source.Name {
		listing, err := r.Source.Tables(ctx)
		if err != nil {
			return mapping.Step{}, err
		}
		if slices.ContainsFunc(listing.Tables, func(t datastore.Listed) bool { return t.Name == m.Source.Name && t.ID != now.ID && !t.View }) {
			return mapping.Step{}, mapping.Changed(m.Shape, "was renamed to "+now.Name.String()+", and another table has taken its name")
		}
	}
	return StepTo(ctx, r.Target, m.Shape, now, accepted)
}

// StepTo is mapping.Follow, for a target as it is now.
func StepTo(ctx context.Context, target datastore.Datastore, s catalog.Shape, now *change.Table, accepted bool) (mapping.Step, error) {
	targets, err := datastore.DescribeNamed(ctx, target, []change.TableName{s.Target, mapping.Renamed(s, now.Name)})
	if err != nil {
		return mapping.Step{}, err
	}
	return mapping.Follow(s, now, targets, accepted)
}

// alter takes a step. The intent is stored first, since the target and the catalog cannot commit together.
func (r *Runner) alter(ctx context.Context, m catalog.Mapping, step mapping.Step) error {
	if a := step.Alteration; !a.Empty() {
		var types []datastore.UserType
		var err error
		if !m.Unlike && len(a.Added)+len(a.Retyped) > 0 {
			if types, err = r.Source.Types(ctx, []change.TableID{m.Source.ID}); err != nil {
				return err
			}
		}
		if err := editMapping(r.Catalog, m.ID, func(m *catalog.Mapping) { m.Altering = &catalog.Altering{Before: a.Before, Next: step.Next} }); err != nil {
			return err
		}
		err = r.Target.Alter(ctx, a, types)
		if change.InUse.Matches(err) {
			clock.Sleep(ctx, alterRetry)
		}
		if change.InUse.Matches(err) || change.TargetNotReady.Matches(err) || change.DefinitionChanged.Matches(err) {
			err = errors.Join(err, editMapping(r.Catalog, m.ID, func(m *catalog.Mapping) { m.Altering = nil }))
		}
		if err != nil {
			return err
		}
	}
	if err := editMapping(r.Catalog, m.ID, func(m *catalog.Mapping) { m.Shape, m.Altering = step.Next, nil }); err != nil {
		return err
	}
	if differences := step.Next.Source.Differences(m.Source); len(differences) > 0 {
		r.Report(catalog.Info, step.Next.Source.Name.String(), fmt.Sprintf("%s followed its source, where %s", step.Next.Target, strings.Join(differences, "; ")))
	}
	return nil
}

func editMapping(cat *catalog.Catalog, id uuid.UUID, edit func(*catalog.Mapping)) error {
	return cat.Update(func(s *catalog.State) error { s.Mappings.Edit(id, edit); return nil })
}

// Recover finds out which of a subscription's interrupted alterations reached the target. Its Runner must be paused or stopped.
func Recover(ctx context.Context, cat *catalog.Catalog, target datastore.Datastore, subscription uuid.UUID) error {
	for _, m := range cat.State().MappingsOf(subscription) {
		intent := m.Altering
		if intent == nil {
			continue
		}
		tables, err := datastore.DescribeNamed(ctx, target, []change.TableName{m.Target, intent.Next.Target})
		if err != nil {
			return err
		}
		now := tables[intent.Next.Target]
		done := now != nil && (!slices.Equal(now.ColumnNames(), intent.Before) || tables[m.Target] == nil)
		if err := editMapping(cat, m.ID, func(m *catalog.Mapping) {
			if m.Altering = nil; done {
				m.Shape = intent.Next
			}
		}); err != nil {
			return err
		}
	}
	return nil
}
