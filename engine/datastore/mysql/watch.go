package mysql

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/replication"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// watch follows the published tables through the log.
//
// DDL tells which column became which, and what the rows that were there got. It does not tell a column's exact
// type, which depends on the server and its settings. So DDL leaves a table unsettled, until either its next
// rows come with their description, or the stream gets to a place at which the server's catalog was read.
type watch struct {
	source *Datastore
	sink   datastore.Sink
	server server
	// at is the offset after the transaction being read.
	at     change.Offset
	tables map[change.TableName]*watched
	// tracked is what the sink had at the start.
	tracked map[change.TableID]*watched
	// edits is the registry's count when it was last read. It has to be read again at nextSince.
	edits     uint64
	nextSince change.Offset
	unsettled map[*watched]bool
	// news holds the definitions that the sink has yet to be given.
	news     []watched
	bindings map[uint64]*binding
	// dependents has the cascades by their parents. It is nil when it has to be worked out again.
	dependents map[change.TableName][]dependent
	// inert holds the tables that are known to pass no write on. vouched is kept with the position.
	inert   map[change.TableName]bool
	vouched *vouched
}

// watched is one table. Its exported fields are the notes that the sink keeps with the position.
type watched struct {
	table       *change.Table
	Publication uint64          `json:"publication"`
	LastColumn  change.ColumnID `json:"last_column"`
	PeriodEnd   string          `json:"period_end,omitzero"`
	Trace       *trace          `json:"trace,omitzero"`
	Dropped     bool            `json:"dropped,omitzero"`

	// history is set if its past rows are wanted.
	history bool
	binding *binding
	probe   *probe
}

// probe is a table's definition in the catalog, which is right at an offset if no DDL comes before that.
type probe struct {
	relation *relation
	at       change.Offset
}

func newWatch(d *Datastore, sink datastore.Sink, s server, v *vouched) (*watch, error) {
	w := &watch{source: d, sink: sink, server: s, tracked: map[change.TableID]*watched{}, unsettled: map[*watched]bool{}, bindings: map[uint64]*binding{}}
	w.inert, w.vouched = map[change.TableName]bool{}, v
	for _, known := range sink.Tracked() {
		t := &watched{table: plain(known.Table)}
		if err := json.Unmarshal(known.Notes, t); err != nil {
			return nil, change.Damaged.Errorf("the notes on %s are damaged: %v", t.table.Name, err)
		}
		w.tracked[t.table.ID] = t
	}
	return w, nil
}

// plain returns a copy of a definition, without what was said only of its first appearance.
func plain(t *change.Table) *change.Table {
	next := *t
	next.Lapse, next.Fills = nil, nil
	return &next
}

func (w *watch) key(name change.TableName) change.TableName {
	if w.server.caseless {
		return change.TableName{Schema: strings.ToLower(name.Schema), Name: strings.ToLower(name.Name)}
	}
	return name
}

func (w *watch) named(name change.TableName) *watched { return w.tables[w.key(name)] }

func byID(a, b *watched) int { return cmp.Compare(a.table.ID, b.table.ID) }

func (w *watch) all() []*watched { return slices.SortedFunc(maps.Values(w.tables), byID) }

// review runs between transactions. It takes up the tables that have been published, and settles those that it can.
func (w *watch) review(ctx context.Context, here change.Offset) error {
	w.at = here
	if edits := w.source.registry.edits.Load(); edits != w.edits || here >= w.nextSince {
		known, err := w.source.registry.read()
		if err != nil {
			return err
		}
		w.edits = edits
		w.enrol(known)
	}
	if len(w.unsettled) == 0 {
		return w.register()
	}
	for _, t := range slices.SortedFunc(maps.Keys(w.unsettled), byID) {
		if t.probe == nil {
			r, err := w.source.describe(ctx, t.table.Name)
			if err != nil {
				return err
			}
			now, err := w.source.now(ctx)
			if err != nil {
				return err
			}
			t.probe = &probe{r, now.offset()}
		}
		if here >= t.probe.at && t.probe.relation == nil {
			w.drop(t, "was dropped, or is no longer open to this login")
		} else if here >= t.probe.at {
			w.settle(t, t.probe.relation)
		}
	}
	return w.register()
}

func (w *watch) enrol(known *register) {
	w.tables, w.dependents, w.nextSince = map[change.TableName]*watched{}, nil, math.MaxUint64
	clear(w.unsettled)
	for _, id := range known.published() {
		e, t := known.Tables[id], w.tracked[id]
		if t == nil || t.Publication != e.Publication {
			if e.Since > w.at {
				w.nextSince = min(w.nextSince, e.Since)
				continue
			}
			t = &watched{table: e.Table, Publication: e.Publication, LastColumn: e.LastColumn, PeriodEnd: e.PeriodEnd}
			w.tracked[id] = t
			w.unsettle(t) // DDL may have slipped in between its description and now
			w.define(t, t.table)
		}
		if t.Dropped {
			continue
		}
		if t.history != e.History {
			t.history = e.History
			w.define(t, t.table)
		}
		if w.tables[w.key(t.table.Name)] = t; t.Trace != nil {
			w.unsettled[t] = true
		}
	}
}

// unsettledSince returns the offset from which markers must wait, since they vouch for the definitions.
func (w *watch) unsettledSince() change.Offset {
	since := change.Offset(math.MaxUint64)
	for t := range w.unsettled {
		since = min(since, t.Trace.Since)
	}
	return since
}

func (w *watch) define(t *watched, table *change.Table) {
	told := *t
	told.table, t.table, t.binding = table, plain(table), nil
	w.news, w.dependents = append(w.news, told), nil
}

func (w *watch) lapse(t *watched, lapse change.Lapse) {
	w.note(t, lapse)
	w.passDown(t)
}

func (w *watch) note(t *watched, lapse change.Lapse) {
	table := *t.table
	lapse.Seen, table.Lapse = w.at, &lapse
	w.define(t, &table)
}

func (w *watch) drop(t *watched, cause string) {
	t.Trace, t.Dropped = nil, true
	delete(w.tables, w.key(t.table.Name))
	delete(w.unsettled, t)
	w.lapse(t, change.Lapse{Cause: cause, Dropped: true})
}

// register passes the news on to the registry. A table's new name is no longer any other's.
func (w *watch) register() error {
	if len(w.news) == 0 {
		return nil
	}
	return w.source.registry.update(func(r *register) {
		for _, t := range w.news {
			if e := r.Tables[t.table.ID]; e != nil && e.Publication == t.Publication && !e.Dropped {
				if e.Dropped = t.Dropped; e.Dropped {
					continue
				}
				e.Table, e.LastColumn, e.PeriodEnd = plain(t.table), t.LastColumn, t.PeriodEnd
				maps.DeleteFunc(r.Tables, func(_ change.TableID, other *entry) bool {
					return other.Publication == 0 && other.Table.Name == t.table.Name
				})
			}
		}
	})
}

// tell gives the news to the sink, within a transaction.
func (w *watch) tell() error {
	if err := w.register(); err != nil {
		return err
	}
	for _, t := range w.news {
		notes, err := json.Marshal(t)
		if err == nil {
			err = w.sink.Define(datastore.Tracked{Table: t.table, Notes: notes})
		}
		if err == nil && t.history && t.PeriodEnd != "" {
			err = w.sink.Define(datastore.Tracked{Table: historyOf(t.table, t.PeriodEnd), Notes: notes})
		}
		if err != nil {
			return err
		}
	}
	w.news = nil
	return nil
}

func (w *watch) send(c change.Change) error {
	if err := w.tell(); err != nil {
		return err
	}
	return w.sink.Change(c)
}

// take follows one event of a transaction that has committed.
func (w *watch) take(ctx context.Context, d decoder, e event) error {
	switch {
	case e.kind() == replication.TABLE_MAP_EVENT:
		return w.bind(ctx, d, e)
	case isRows(e.kind()):
		return w.sendRows(ctx, d, e)
	}
	q, err := decodeStatement(d, e)
	if err != nil || len(w.tables) == 0 {
		return err
	}
	return w.follow(ctx, q)
}
