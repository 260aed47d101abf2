package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// copyInterval is how long a copy keeps one transaction open.
const copyInterval = time.Second

// recorder is a user of the subscription's producer. The one that fences makes it, and those opened later share it.
//
// A recorder keeps the turn from its first Record until Commit or Rollback. A copy's records need no bookmark, since a copy
// that is cut short begins again with a truncation. So a copy leaves its transaction open between turns, for anyone to commit.
type recorder struct {
	target       *Datastore
	subscription uuid.UUID
	producer     *producer
	owns, holds  bool
	// bookmarks is the topic in which the owner found its bookmark.
	bookmarks kadm.TopicID
	outlets   map[change.TableName]*outlet
	outbox    outbox
}

// OpenRecorder implements datastore.Feed.
func (d *Datastore) OpenRecorder(ctx context.Context, subscription uuid.UUID) (datastore.Recorder, error) {
	if _, err := d.Identify(ctx); err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return &recorder{target: d, subscription: subscription, producer: d.producers[subscription], outlets: map[change.TableName]*outlet{}}, nil
}

// Fence implements datastore.Committer. The bookmark is read only once no earlier producer can commit another.
func (w *recorder) Fence(ctx context.Context) (err error) {
	d := w.target
	defer d.explain(&err)
	p, err := d.newProducer(ctx, w.subscription)
	if err != nil {
		return err
	}
	w.producer, w.owns = p, true
	if p.last, err = d.readBookmark(ctx, w.subscription, kgo.ReadCommitted()); err != nil {
		return err
	}
	d.mu.Lock()
	d.producers[w.subscription] = p
	d.mu.Unlock()
	w.bookmarks, err = d.bookmarkTopicID(ctx)
	return err
}

// Bookmark implements datastore.Committer. Before Fence it tells only who wrote last, and may be one that was aborted.
func (w *recorder) Bookmark(ctx context.Context) (_ datastore.Bookmark, err error) {
	defer w.target.explain(&err)
	if !w.owns {
		s, err := w.target.readBookmark(ctx, w.subscription, kgo.ReadUncommitted())
		if change.Damaged.Matches(err) || change.NewerFormat.Matches(err) {
			return datastore.Bookmark{}, nil // the committed one decides
		}
		return s.bookmark(), err
	}
	if id, err := w.target.bookmarkTopicID(ctx); err != nil || id != w.bookmarks {
		return datastore.Bookmark{}, err
	}
	defer w.yield()
	if err := w.hold(ctx); err != nil { // which commits for a copy whose source has stalled
		return datastore.Bookmark{}, err
	}
	return w.producer.last.bookmark(), nil
}

func (w *recorder) takeTurn(ctx context.Context) error {
	if w.producer == nil {
		return errors.New("the subscription has no producer")
	}
	select {
	case w.producer.turn <- struct{}{}:
		w.holds = true
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// hold takes the turn for a transaction of the recorder's own.
func (w *recorder) hold(ctx context.Context) error {
	if w.holds {
		return nil
	}
	if err := w.takeTurn(ctx); err != nil {
		return err
	}
	return w.producer.end(kgo.TryCommit)
}

func (w *recorder) yield() {
	if w.holds {
		w.holds = false
		<-w.producer.turn
	}
}

func (w *recorder) Record(ctx context.Context, records []datastore.Record) (err error) {
	defer w.target.explain(&err)
	if err := w.hold(ctx); err != nil {
		return err
	}
	sent := time.Now()
	for i, r := range records {
		to, err := w.outletFor(ctx, r.Series, false)
		if err == nil {
			err = w.confirm(ctx, r.Series, to.add(ctx, &w.outbox, r, sent))
		}
		if change.RowRejected.Matches(err) {
			return &datastore.RowError{Index: i, Err: change.Explain(err)}
		}
		if err == nil && (w.outbox.full() || i == len(records)-1) {
			err = w.producer.send(w.outbox.take())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *recorder) RecordCopy(ctx context.Context, series *datastore.Series, snapshot change.Txn, rows datastore.Rows) (err error) {
	defer w.target.explain(&err)
	to, err := w.outletFor(ctx, series, true)
	if err != nil {
		return err
	}
	if err := w.restart(ctx, to, snapshot); err != nil {
		return err
	}
	for ordinal, sent := int64(1), time.Now(); ; ordinal++ {
		row, err := rows()
		if err == nil && row != nil {
			err = w.confirm(ctx, series, to.addCopied(&w.outbox, row, snapshot, ordinal, sent))
		}
		if err == nil && (row == nil || w.outbox.full()) {
			err, sent = w.sendCopied(ctx), time.Now()
		}
		if err != nil || row == nil {
			return err
		}
	}
}

// restart has a truncation void what a topic was sent before.
func (w *recorder) restart(ctx context.Context, to *outlet, snapshot change.Txn) error {
	_, used, err := w.target.partitions(ctx, to.name)
	if err != nil {
		return err
	}
	if err := w.takeTurn(ctx); err != nil {
		return err
	}
	last := &w.producer.last
	at, refreshed := slices.BinarySearch(last.Refreshed, to.name)
	if !refreshed {
		last.Refreshed = slices.Insert(last.Refreshed, at, to.name)
	}
	if w.yield(); !used && !refreshed {
		return nil
	}
	return to.add(ctx, &w.outbox, datastore.Record{Change: change.Change{Op: change.Truncate}, Txn: snapshot}, time.Now())
}

func (w *recorder) sendCopied(ctx context.Context) error {
	if err := w.takeTurn(ctx); err != nil {
		return err
	}
	defer w.yield()
	p := w.producer
	if err := p.send(w.outbox.take()); err != nil || time.Since(p.opened) < copyInterval {
		return err
	}
	return p.end(kgo.TryCommit)
}

func (w *recorder) Commit(ctx context.Context, next datastore.Bookmark) (err error) {
	defer w.target.explain(&err)
	if !w.holds {
		if err := w.takeTurn(ctx); err != nil {
			return err
		}
	}
	p := w.producer
	if next.Revision != p.last.Revision+1 {
		return change.BookmarkMoved.Errorf("the bookmark in topic %s was changed by something else", bookmarkTopic).Hintf("Start the subscription again.")
	}
	s := stored{datastore.BookmarkFormat, next.Revision, next.Applier, next.Log, next.LSN, next.Offset, next.Copies, p.last.Refreshed}
	value, err := json.Marshal(s)
	if err != nil {
		return err
	}
	if err := p.send([]kgo.Record{{Topic: bookmarkTopic, Key: []byte(w.subscription.String()), Value: value}}); err != nil {
		return err
	}
	if err := p.end(kgo.TryCommit); err != nil {
		return err
	}
	p.last = s
	w.yield()
	return nil
}

func (w *recorder) Rollback(context.Context) (err error) {
	defer w.target.explain(&err)
	if w.outbox.take(); !w.holds {
		return nil
	}
	defer w.yield()
	return w.producer.end(kgo.TryAbort)
}

// Close ends the producer if the recorder made it, or leaves a transaction of its own unfinished.
func (w *recorder) Close() {
	if !w.owns && !w.holds {
		return
	}
	d, p := w.target, w.producer
	p.fail(errors.New("the producer was closed"))
	if w.owns {
		if !w.holds {
			_ = w.takeTurn(context.Background()) // whoever has it fails at once
		}
		p.close()
		d.mu.Lock()
		if d.producers[w.subscription] == p {
			delete(d.producers, w.subscription)
		}
		d.mu.Unlock()
	}
	w.yield()
}
