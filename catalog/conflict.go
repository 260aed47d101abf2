package catalog

import (
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/google/uuid"

	"millrace/engine/change"
)

// Rule says who wins a conflict.
type Rule string

// The rules. Without one a conflict is an error.
const (
	SourceWins   Rule = "source_wins"
	TargetWins   Rule = "target_wins"
	LargestWins  Rule = "largest_wins"
	SmallestWins Rule = "smallest_wins"
)

// ConflictRule is how a Standard mapping finds and resolves conflicts. Its names are of target columns.
type ConflictRule struct {
	Rule Rule `json:"rule"`
	// Columns are compared with the before image. None means all that can be.
	Columns []string `json:"columns,omitzero"`
	// Compare decides for LargestWins and SmallestWins.
	Compare string `json:"compare,omitzero"`
}

// maxConflicts is how many conflicts are kept; the oldest go first.
const maxConflicts = 100_000

// Conflict is a change that did not find the target as the source had been. Its rows are JSON, or empty for none.
type Conflict struct {
	ID             int64     `json:"id"`
	Time           time.Time `json:"time"`
	Subscription   string    `json:"subscription"`
	SubscriptionID uuid.UUID `json:"subscription_id"`
	// Copy and LSN tell whether the target has committed the change: see Mapping.
	Copy        uuid.UUID  `json:"copy"`
	LSN         change.LSN `json:"lsn"`
	SourceTable string     `json:"source_table"`
	Rule        Rule       `json:"rule"`
	Op          change.Op  `json:"op"`
	Kind        string     `json:"kind"`
	SourceWon   bool       `json:"source_won,omitzero"`
	Before      string     `json:"before,omitzero"`
	After       string     `json:"after,omitzero"`
	Target      string     `json:"target,omitzero"`
}

// RecordConflicts stores conflicts durably, under the next ids.
func (c *Catalog) RecordConflicts(conflicts []Conflict) error {
	return c.conflicts.add(pebble.Sync, len(conflicts), func(i int, id int64) Conflict {
		conflicts[i].ID, conflicts[i].Time = id, time.Now()
		return conflicts[i]
	})
}

// Conflicts returns the kept conflicts, oldest first.
func (c *Catalog) Conflicts() ([]Conflict, error) { return c.conflicts.all() }

// WithdrawConflicts removes those whose changes the target did not commit after all.
func (c *Catalog) WithdrawConflicts(undone func(Conflict) bool) error {
	batch := c.db.NewBatch()
	defer batch.Close()
	if err := c.conflicts.each(func(conflict Conflict) error {
		if !undone(conflict) {
			return nil
		}
		return batch.Delete(c.conflicts.key(conflict.ID), nil)
	}); err != nil {
		return err
	}
	return batch.Commit(pebble.Sync)
}
