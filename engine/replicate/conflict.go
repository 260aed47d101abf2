package replicate

import (
	"cmp"
	"context"
	"slices"

	"millrace/catalog"
	"millrace/engine/change"
)

// The kinds of conflict.
const (
	keyExists    = "key exists"
	keyMissing   = "key missing"
	imagesDiffer = "images differ"
)

// arbitrate reports whether a change is to be applied: it meets no conflict, or wins it.
func (a *adapter) arbitrate(ctx context.Context, c outgoing) (bool, error) {
	arbiter := a.plan.Arbiter
	if arbiter == nil {
		return true, nil
	}
	before := arbiter.Text(c.Old)
	kind, target, err := a.detect(ctx, c, before)
	if kind == "" {
		return true, err
	}
	after := arbiter.Text(c.New)
	source := after
	if source == nil {
		source = before
	}
	won := arbiter.SourceWins(source, target)
	a.resolved(c.Table.ID, catalog.Conflict{
		LSN: c.txn.LSN, Rule: arbiter.Rule, Op: c.Op, Kind: kind, SourceWon: won,
		Before: arbiter.Show(before), After: arbiter.Show(after), Target: arbiter.Show(target),
	})
	return won, nil
}

// detect returns the kind of conflict that a change meets, if any, and the target's row in it.
func (a *adapter) detect(ctx context.Context, c outgoing, before change.Row) (kind string, target change.Row, err error) {
	if c.Old != nil {
		switch target, err = a.find(ctx, c.Old, c.txn.LSN); {
		case err != nil:
			return "", nil, err
		case target != nil && a.plan.Arbiter.Differs(before, target):
			return imagesDiffer, target, nil
		case target == nil:
			kind = keyMissing
		default:
			if err := a.plan.Arbiter.CheckWhole(c.Table.Name, before); err != nil {
				return "", nil, fault{err, c.txn.LSN}
			}
		}
	}
	if c.New == nil || c.Old != nil && !a.moves(c) {
		return kind, nil, nil
	}
	if target, err = a.find(ctx, c.New, c.txn.LSN); err != nil {
		return "", nil, err
	} else if target != nil {
		kind = keyExists
	}
	return kind, target, nil
}

func (b *batch) noteConflict(table change.TableID, c catalog.Conflict) {
	t := b.tables[table]
	c.Subscription, c.SubscriptionID = b.Catalog.State().SubscriptionWithID(b.Subscription).Name, b.Subscription
	c.Copy, c.SourceTable = t.Copy, t.Source.Name.String()
	b.conflicts = append(b.conflicts, c)
}

// sendAll sends the changes, and records their conflicts before the target can commit them. So none is lost,
// and since those of a transaction that did not commit are withdrawn, none is recorded twice.
func (b *batch) sendAll(ctx context.Context) error {
	if err := b.send(ctx); err != nil || len(b.conflicts) == 0 {
		return err
	}
	conflicts := b.conflicts
	b.conflicts, b.recorded = nil, true
	return b.Catalog.RecordConflicts(conflicts)
}

// withdrawConflicts removes the records of changes that the target does not have, which will be met again.
func (m *mirror) withdrawConflicts() error {
	if !slices.ContainsFunc(m.mappings(), func(mapping catalog.Mapping) bool { return mapping.Conflicts.Rule != "" }) {
		return nil
	}
	return m.Catalog.WithdrawConflicts(func(c catalog.Conflict) bool {
		seam, current := m.bookmark.Copies[c.Copy]
		return current && cmp.Or(seam.Behind, m.bookmark.LSN).Before(c.LSN)
	})
}
