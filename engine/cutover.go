package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/mapping"
)

// Leftover is something of the source's that a cutover did not give the target.
type Leftover struct {
	Kind         datastore.Kind
	Name, Reason string
}

// LateChanges is the kind of a Leftover that makes the target unfit for use: it lacks commits of the source.
const LateChanges datastore.Kind = "changes"

// cutover is one call of Cutover, from when the subscription has ended.
type cutover struct {
	sub       subscription
	mappings  []catalog.Mapping
	leftovers []Leftover
}

// placed is a fitting as a target table is to have it. title names it on the source.
type placed struct {
	datastore.Fitting
	table change.TableName
	title string
}

// Cutover brings the target up to date, ends the subscription, and readies the target to be the application's database.
// If that fails it can be called again, and does what is left.
func (e *Engine) Cutover(ctx context.Context, name string, timeout time.Duration, notify datastore.Notify) ([]Leftover, error) {
	if sub, err := e.Catalog.State().Subscription(name); err == nil && e.Catalog.State().ToKafka(sub) {
		return nil, errNoRows
	}
	if err := e.Wait(ctx, name, timeout, notify); err != nil {
		return nil, err
	}
	var running bool
	if err := e.withSubscription(ctx, name, func(sub subscription) error {
		running = e.runner(sub.ID) != nil
		return e.checkNoneMissed(ctx, sub)
	}); err != nil {
		return nil, err
	}
	if running {
		if err := e.EndReplicationAt(ctx, name, time.Time{}, notify); err != nil {
			return nil, err
		}
	}
	c := new(cutover)
	err := e.withOwnTurn(ctx, name, func(sub subscription) error {
		if c.sub, c.mappings = sub, e.Catalog.State().MappingsOf(sub.ID); !sub.Ended || e.runner(sub.ID) != nil {
			return change.Cancelled.Errorf("subscription %s was stopped or started during its cutover", sub.Name).Hintf("Have it run, and cut over again.")
		}
		if err := c.run(ctx, notify); err != nil {
			return err
		}
		if behind, err := e.backlog(ctx, sub.source, sub.ID, c.mappings); err != nil {
			return err
		} else if behind {
			c.leave(LateChanges, sub.Name, "the source was written to after the subscription had ended. Stop the application, start the subscription, and cut over again")
			notify("The target is not ready: the source is still being written to, and the target lacks its latest changes.")
			return nil
		}
		e.note(sub.Subscription, "", "was cut over")
		notify("The target is ready. sp_cdc_drop_subscription removes what is left of " + sub.Name + " on both sides.")
		return nil
	})
	return c.leftovers, err
}

// checkNoneMissed refuses while a new table, in a schema that was mapped whole, is not mapped.
func (e *Engine) checkNoneMissed(ctx context.Context, sub subscription) error {
	if err := e.mapNewTables(ctx, sub); err != nil {
		return err
	}
	listing, err := sub.source.db.Tables(ctx)
	state := e.Catalog.State()
	for _, t := range listing.Tables {
		if !isMapped(state.MappingsOf(sub.ID), t) && slices.ContainsFunc(state.SubscriptionWithID(sub.ID).Wildcards, func(w catalog.Wildcard) bool {
			return slices.Contains(w.Missed, t.ID) && !slices.Contains(w.Passed, t.ID)
		}) {
			return change.SourceNotReady.Errorf("cannot cut over: the new table %s is not mapped", t.Name).
				Hintf("Map it with sp_cdc_map_table. To leave it behind, unmap it after that.")
		}
	}
	return err
}

func (c *cutover) leave(kind datastore.Kind, name, reason string) {
	c.leftovers = append(c.leftovers, Leftover{kind, name, reason})
}

func (c *cutover) run(ctx context.Context, notify datastore.Notify) error {
	wanted, err := c.surroundings(ctx)
	if err != nil {
		return err
	}
	counters := map[change.TableName]map[string]int64{}
	for _, m := range c.mappings {
		if c.noteGaps(m); m.Type.KeepsHistory() {
			continue
		}
		fittings, err := c.sub.source.db.Fittings(ctx, m.Source.ID)
		if err != nil {
			return err
		}
		counters[m.Target] = map[string]int64{}
		for _, f := range fittings {
			p := placed{mapping.Refit(m, c.mappings, f), m.Target, m.Source.Name.String() + "." + cmp.Or(f.Name, strings.Join(f.Columns, ", "))}
			if f.Kind == datastore.Counter && f.Next != nil {
				counters[m.Target][p.Columns[0]] = *f.Next
			}
			if concerns(m, f, fittings) {
				wanted = append(wanted, p)
			}
		}
		if !m.Created {
			notify(fmt.Sprintf("Millrace did not create %s, so its indexes, defaults and constraints are left as they are.", m.Target))
		}
	}
	slices.SortStableFunc(wanted, func(a, b placed) int {
		return slices.Index(datastore.Carried, a.Kind) - slices.Index(datastore.Carried, b.Kind)
	})
	if err := c.fit(ctx, wanted, notify); err != nil {
		return err
	}
	for table, next := range counters {
		if err := c.sub.target.db.Advance(ctx, table, next); err != nil {
			return err
		}
	}
	return nil
}

// concerns reports whether one of all a table's fittings is to be carried, or else listed.
func concerns(m catalog.Mapping, f datastore.Fitting, all []datastore.Fitting) bool {
	switch f.Kind {
	case datastore.NextValue:
		return true
	case datastore.Domain:
		return m.Created && m.Unlike
	case datastore.Sequence: // a counter stands for its sequence, unless that is to be repeated as it is
		counts := slices.ContainsFunc(all, func(other datastore.Fitting) bool { return other.Kind == datastore.Counter && other.Name == f.Name })
		return !m.Unlike && (m.Created || !counts)
	}
	return m.Created
}

func (c *cutover) fit(ctx context.Context, wanted []placed, notify datastore.Notify) error {
	told := time.Now()
	for i, p := range wanted {
		if time.Since(told) > time.Second {
			told = time.Now()
			notify(fmt.Sprintf("Adding the %s %s: %d%%", p.Kind, p.title, 100*i/len(wanted)))
		}
		if p.Obstacle == "" {
			if err := c.sub.target.db.Fit(ctx, p.table, p.Fitting); change.NotSupported.Matches(err) {
				p.Obstacle = change.Explain(err).Message
			} else if err != nil {
				return err
			}
		}
		if p.Obstacle != "" {
			c.leave(p.Kind, p.title, p.Obstacle)
		}
	}
	return nil
}

// surroundings returns what else the mapped tables' schemas hold. Only sequences are carried.
func (c *cutover) surroundings(ctx context.Context) (wanted []placed, _ error) {
	var schemas []string
	for _, m := range c.mappings {
		schemas = append(schemas, m.Source.Name.Schema)
	}
	slices.Sort(schemas)
	listing, err := c.sub.source.db.Tables(ctx)
	if err != nil {
		return nil, err
	}
	for _, t := range listing.Tables {
		if slices.Contains(schemas, t.Name.Schema) && t.Unmappable == "" && !isMapped(c.mappings, t) {
			c.leave("table", t.Name.String(), "it is not mapped")
		}
	}
	others, err := c.sub.source.db.Surroundings(ctx, slices.Compact(schemas))
	for _, f := range others {
		if f.Obstacle == "" && (f.Kind != datastore.Sequence || c.mappings[0].Unlike) {
			f.Obstacle = "create it on the target, if the application needs it"
		}
		wanted = append(wanted, placed{Fitting: f, title: f.Schema + "." + f.Name})
	}
	return wanted, err
}

// labelled reports whether a column takes only the values in a list.
func labelled(c change.Column) bool {
	return c.Type.Enum || c.Type.Base == "enum" || c.Type.Base == "set"
}

// noteGaps lists the ways in which a mapping's target is less than its source.
func (c *cutover) noteGaps(m catalog.Mapping) {
	name := m.Source.Name.String()
	switch {
	case m.Type.KeepsHistory():
		c.leave("table", name, "it is mapped as "+strings.ToLower(string(m.Type))+", so its target has other rows, and is left as it is")
		return
	case m.Status == catalog.Parked:
		c.leave("rows", name, "it is not being mirrored, so its target is from an earlier time")
	case m.Filter != "":
		c.leave("rows", name, "its target has only those that pass the row filter")
	}
	for _, column := range m.Source.Columns {
		if mapping.TargetOf(m.Shape, column.Name) == "" {
			c.leave("column", name+"."+column.Name, "it fills no column of the target")
		} else if m.Created && m.Unlike && labelled(column) && !labelled(mapping.TargetColumn(m.Shape, column)) {
			c.leave("enum", name+"."+column.Name, "the target's column takes any text")
		}
	}
}
