package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/datastore/kafka/debezium"
)

// batchOverhead is more than Kafka counts against a topic's limit beside a record's key and value.
const batchOverhead = 128

// outlet makes the records of one topic.
type outlet struct {
	topic
	target *Datastore
	name   string
	series *datastore.Series
	format *debezium.Format
}

// outletFor creates a missing topic only for a copy. Anything else would leave a hole where its records were.
func (w *recorder) outletFor(ctx context.Context, series *datastore.Series, copying bool) (_ *outlet, err error) {
	d, table := w.target, series.Table
	if o := w.outlets[table.Name]; o != nil && o.series == series {
		return o, nil
	}
	o := &outlet{target: d, name: table.Name.Name, series: series}
	if copying {
		o.topic, err = d.ensure(ctx, o.name, d.address.partitions, nil)
	} else if o.topic, err = d.describe(ctx, o.name); errors.Is(err, kerr.UnknownTopicOrPartition) {
		err = change.TargetNotReady.Errorf("cannot write to topic %s: it was deleted", o.name).
			Hintf("Flag %s with sp_cdc_flag_for_refresh, which creates the topic, and start the subscription.", series.Source)
	}
	if err == nil {
		err = o.takes(table)
	}
	if err != nil {
		return nil, err
	}
	// The client keeps the first limit that it hears of, so a new one takes a new producer.
	o.maxBytes = min(max(o.maxBytes, 512), maxRecordBytes)
	if known, _ := w.producer.limits.LoadOrStore(o.name, int32(o.maxBytes)); known != int32(o.maxBytes) {
		return nil, change.Unreachable.Errorf("the max.message.bytes of topic %s has changed", o.name)
	}
	origin := debezium.Origin{
		Version: d.config.Version, Subscription: series.Subscription, Database: series.Database, Table: series.Source,
		Connector: strings.Replace(series.Kind, "postgres", "postgresql", 1),
	}
	if o.format, err = debezium.New(o.name, table, origin, d.address.schemas); err != nil {
		return nil, err
	}
	w.outlets[table.Name] = o
	return o, nil
}

// confirm returns the refusal of a row, unless the topic's limit has changed since it was looked up.
func (w *recorder) confirm(ctx context.Context, series *datastore.Series, refusal error) error {
	if !change.RowRejected.Matches(refusal) {
		return refusal
	}
	delete(w.outlets, series.Table.Name)
	_, err := w.outletFor(ctx, series, false)
	return cmp.Or(err, refusal)
}

func (o *outlet) addCopied(out *outbox, row change.Row, snapshot change.Txn, ordinal int64, sent time.Time) error {
	key, err := o.key(out, row)
	if err != nil {
		return err
	}
	return o.put(out, key, debezium.Event{Op: debezium.Read, After: row, Txn: snapshot, Ordinal: ordinal, Sent: sent})
}

// add makes the records for a change. A delete is followed by a tombstone, and a new key is a delete and a create.
func (o *outlet) add(ctx context.Context, out *outbox, r datastore.Record, sent time.Time) error {
	event := func(op debezium.Op, before, after change.Row) debezium.Event {
		return debezium.Event{Op: op, Before: before, After: after, Txn: r.Txn, Ordinal: r.Ordinal, Sent: sent}
	}
	if r.Op == change.Truncate {
		return o.truncate(ctx, out, event(debezium.Truncate, nil, nil))
	}
	oldKey, err := o.key(out, r.Old)
	if err != nil {
		return err
	}
	if r.Op == change.Update {
		if r.New = r.New.Filled(r.Old); !slices.ContainsFunc(r.Table.Identity, func(at int) bool { return !r.Old[at].Same(r.New[at]) }) {
			return o.put(out, oldKey, event(debezium.Update, r.Old, r.New))
		}
	}
	if r.Op != change.Insert {
		if err := o.put(out, oldKey, event(debezium.Delete, r.Old, nil)); err != nil {
			return err
		}
		if oldKey != nil {
			out.add(kgo.Record{Topic: o.name, Partition: byKey, Key: oldKey})
		}
	}
	if r.Op == change.Delete {
		return nil
	}
	newKey, err := o.key(out, r.New)
	if err != nil {
		return err
	}
	return o.put(out, newKey, event(debezium.Create, nil, r.New))
}

func (o *outlet) key(out *outbox, row change.Row) ([]byte, error) {
	if row == nil || len(o.series.Table.Identity) == 0 {
		return nil, nil
	}
	key, err := o.format.AppendKey(out.room(), row)
	return out.keep(key), err
}

// put sends the records without a key to one partition, which keeps them in order.
func (o *outlet) put(out *outbox, key []byte, e debezium.Event) error {
	value, err := o.format.AppendValue(out.room(), e)
	if change.RowRejected.Matches(err) && o.series.Nulled != nil {
		var nulled int
		e.Before, _ = o.format.Nulled(e.Before)
		e.After, nulled = o.format.Nulled(e.After)
		o.series.Nulled(nulled)
		value, err = o.format.AppendValue(out.room(), e)
	}
	if err != nil {
		return err
	}
	if size := len(key) + len(value) + batchOverhead; size > o.maxBytes {
		return o.errTooLarge(e, size)
	}
	r := kgo.Record{Topic: o.name, Key: key, Value: out.keep(value)}
	if key != nil {
		r.Partition = byKey
	}
	out.add(r)
	return nil
}

// truncate tells every partition, since each has its own order.
func (o *outlet) truncate(ctx context.Context, out *outbox, e debezium.Event) error {
	partitions, _, err := o.target.partitions(ctx, o.name)
	if err != nil {
		return err
	}
	value, err := o.format.AppendValue(nil, e)
	if err != nil {
		return err
	} else if size := len(value) + batchOverhead; size > o.maxBytes {
		return o.errTooLarge(e, size)
	}
	var key []byte
	if o.compacted { // it takes no record without a key, and Kafka Connect reads these as none
		key = []byte(map[bool]string{true: `{"schema":null,"payload":null}`, false: `null`}[o.target.address.schemas])
	}
	for _, id := range partitions {
		out.add(kgo.Record{Topic: o.name, Partition: id, Key: key, Value: value})
	}
	return nil
}

func (o *outlet) errTooLarge(e debezium.Event, size int) error {
	which := "the truncation"
	if e.After != nil {
		which = o.format.Describe(e.After)
	} else if e.Before != nil {
		which = o.format.Describe(e.Before)
	}
	cure := fmt.Sprintf("Raise the topic's max.message.bytes to at least %d, or leave", size)
	if size > maxRecordBytes {
		cure = fmt.Sprintf("Millrace sends no record over %d MiB, so leave", maxRecordBytes>>20)
	}
	return change.RowRejected.Errorf("cannot send %s of %s: its record has %d bytes, and topic %s takes %d", which, o.series.Source, size, o.name, o.maxBytes).
		Hintf("%s the large column out with @exclude_columns of sp_cdc_change_mapping. Then start the subscription.", cure)
}
