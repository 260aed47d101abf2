package replicate

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/url"
	"strings"
	"time"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/mapping"
)

// A Recorder's transaction ends at the first of these bounds, in the middle of the source's if need be.
const (
	maxRecords   = 50_000
	maxRecording = time.Second
)

// recording is a batch's part in writing to a datastore.Recorder, which gets every change, in order.
type recording struct {
	recorder datastore.Recorder
	records  []datastore.Record
	// parts has how far each table has got in its last transaction.
	parts map[*table]datastore.Part
}

// seriesOf describes the records that a plan makes.
func (c Config) seriesOf(m catalog.Mapping, plan *mapping.Plan) *datastore.Series {
	state := c.Catalog.State()
	sub := state.SubscriptionWithID(c.Subscription)
	source := state.DatastoreWithID(sub.Source)
	series := &datastore.Series{Table: plan.Target, Subscription: sub.Name, Kind: source.Kind, Database: source.Name, Source: plan.Source.Name}
	if u, err := url.Parse(c.Source.URL()); err == nil {
		series.Database = cmp.Or(strings.TrimPrefix(u.Path, "/"), source.Name)
	}
	if m.NullInvalid {
		series.Nulled = plan.NoteNulled
	}
	return series
}

// record is run for a Recorder.
func (b *batch) record(ctx context.Context, through change.LSN) error {
	b.parts = map[*table]datastore.Part{}
	for due, sent := time.Now().Add(maxRecording), 0; ; {
		more, err := b.read(ctx, through)
		if err != nil {
			return err
		}
		sent += len(b.records)
		if err := b.sendRecords(ctx); err != nil {
			return err
		}
		if more && sent < maxRecords && time.Now().Before(due) {
			continue
		}
		if !more || b.whole.LSN == b.txn.LSN {
			return b.finish(ctx, b.writer, past(b.bookmark, b.whole))
		}
		if err := b.finish(ctx, b.writer, b.partway()); err != nil {
			return err
		}
		due, sent = time.Now().Add(maxRecording), 0
	}
}

// partway returns the bookmark for the middle of a transaction.
func (b *batch) partway() datastore.Bookmark {
	next := past(b.bookmark, b.whole)
	next.Copies = maps.Clone(next.Copies)
	for t, part := range b.parts {
		if seam := next.Copies[t.Copy]; part.LSN == b.txn.LSN && !seam.Sent.Covers(part) {
			seam.Sent = part
			next.Copies[t.Copy] = seam
		}
	}
	return next
}

// recordedBefore counts a table's next change, and reports whether an earlier batch committed it. Ordinals
// count the source's changes table by table, so they hold whatever is done to the mappings in between.
func (b *batch) recordedBefore(t *table, seam datastore.Copy, lsn change.LSN) bool {
	part := b.parts[t]
	if part.LSN != lsn {
		part = datastore.Part{LSN: lsn}
	}
	part.Ordinal++
	b.parts[t] = part
	return seam.Sent.Covers(part)
}

func (b *batch) addRecord(t *table, c change.Change, txn change.Txn) {
	if t.series == nil || t.series.Table != t.plan.Target {
		t.series = b.seriesOf(t.Mapping, t.plan)
	}
	b.records = append(b.records, datastore.Record{Change: c, Series: t.series, Txn: txn, Ordinal: b.parts[t].Ordinal})
}

func (b *batch) sendRecords(ctx context.Context) error {
	if len(b.records) == 0 {
		return ctx.Err()
	}
	err := b.recorder.Record(ctx, b.records)
	if rejected, ok := errors.AsType[*datastore.RowError](err); ok {
		return fault{rejected.Err, b.records[rejected.Index].Txn.LSN}
	}
	for t, counts := range b.counts {
		counts.Nulled += t.plan.TakeNulled()
	}
	b.records = b.records[:0]
	return err
}
