package kafka

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/google/uuid"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// bookmarkTopic has one partition, and a subscription's id as the key of its bookmark.
const bookmarkTopic = datastore.BookmarkTable

// Small segments are compacted soon, so that there is little to read at a start.
var bookmarkSettings = map[string]*string{"cleanup.policy": new("compact"), "segment.bytes": new("4194304")}

// stored is a bookmark's record.
type stored struct {
	Format   int                          `json:"format"`
	Revision int64                        `json:"revision"`
	Applier  string                       `json:"applier"`
	Log      uuid.UUID                    `json:"log"`
	LSN      change.LSN                   `json:"lsn"`
	Offset   change.Offset                `json:"source_offset"`
	Copies   map[uuid.UUID]datastore.Copy `json:"copies"`
	// Refreshed names the topics that were sent a copy, which an empty one does not show.
	Refreshed []string `json:"refreshed"`
}

func (s stored) bookmark() datastore.Bookmark {
	return datastore.Bookmark{Revision: s.Revision, Applier: s.Applier, Log: s.Log, LSN: s.LSN, Offset: s.Offset, Copies: s.Copies}
}

// Check implements datastore.Datastore. A Feed is asked only about the role of a target.
func (d *Datastore) Check(ctx context.Context, role datastore.Role) (_ []datastore.Prerequisite, err error) {
	defer d.explain(&err)
	if _, err := d.Identify(ctx); err != nil {
		return nil, err
	}
	p := datastore.Prerequisite{Role: role, Name: "bookmarks are kept", Met: true, Detail: "topic " + bookmarkTopic + " is compacted"}
	switch t, err := d.describe(ctx, bookmarkTopic); {
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		p.Detail = "topic " + bookmarkTopic + " is created at the first start"
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		p.Met, p.Detail, p.Cure = false, "the login may not use topic "+bookmarkTopic, grants
	case err != nil:
		return nil, err
	case t.expires:
		p.Met, p.Detail = false, "topic "+bookmarkTopic+" deletes old records, and would lose a bookmark"
		p.Cure = "kafka-configs.sh --bootstrap-server " + d.address.brokers[0] + " --alter --topic " + bookmarkTopic + " --add-config cleanup.policy=compact"
	}
	return []datastore.Prerequisite{p}, nil
}

// readBookmark returns a subscription's last record. With kgo.ReadCommitted, it waits for the transactions that are open in the topic.
func (d *Datastore) readBookmark(ctx context.Context, subscription uuid.UUID, level kgo.IsolationLevel) (s stored, _ error) {
	if _, err := d.ensure(ctx, bookmarkTopic, 1, bookmarkSettings); err != nil {
		return s, err
	}
	client, err := d.newClient(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.FetchIsolationLevel(level), kgo.FetchMaxPartitionBytes(8<<20))
	if err != nil {
		return s, err
	}
	defer client.Close()
	// The topic's last offset may be a marker or compacted away, so we read up to a record that we know is there.
	end, err := erase(ctx, client, "end")
	if err != nil {
		return s, err
	}
	client.AddConsumePartitions(map[string]map[int32]kgo.Offset{bookmarkTopic: {0: kgo.NewOffset().AtStart()}})
	var last []byte
	for reached, key := false, subscription.String(); !reached; {
		waiting, cancel := context.WithTimeout(ctx, patience)
		fetches := client.PollFetches(waiting)
		if cancel(); errors.Is(fetches.Err(), context.DeadlineExceeded) {
			return s, change.Unreachable.Errorf("cannot read topic %s to its end: Kafka is away, or another producer's transaction has yet to time out", bookmarkTopic)
		} else if err := fetches.Err(); err != nil {
			return s, err
		}
		for r := range fetches.RecordsAll() {
			if reached = r.Offset >= end; string(r.Key) == key {
				last = r.Value
			}
		}
	}
	return decodeBookmark(last, subscription)
}

func decodeBookmark(record []byte, subscription uuid.UUID) (s stored, _ error) {
	if record == nil {
		return s, nil
	}
	switch err := json.Unmarshal(record, &s); {
	case s.Format > datastore.BookmarkFormat:
		return s, datastore.NewerBookmark("topic "+bookmarkTopic, s.Format)
	case err != nil || s.Format < 1:
		return s, change.Damaged.Errorf("the bookmark in topic %s is damaged", bookmarkTopic).
			Hintf("Send that topic a tombstone with the key %s, flag the subscription's tables with sp_cdc_flag_for_refresh, and start it.", subscription)
	}
	return s, nil
}

// erase sends the bookmark topic a tombstone, and returns its offset.
func erase(ctx context.Context, client *kgo.Client, key string) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	defer context.AfterFunc(ctx, client.Close)() // nothing else gives up on a record that is on its way
	r, err := client.ProduceSync(ctx, &kgo.Record{Topic: bookmarkTopic, Key: []byte(key)}).First()
	if err != nil {
		return 0, cmp.Or(ctx.Err(), err)
	}
	return r.Offset, nil
}

// bookmarkTopicID is another once the topic has been made anew, and zero while it is gone.
func (d *Datastore) bookmarkTopicID(ctx context.Context) (kadm.TopicID, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	topics, err := kadm.NewClient(d.admin).ListTopics(ctx, bookmarkTopic)
	return topics[bookmarkTopic].ID, err
}

// DropBookmark implements datastore.Target.
func (d *Datastore) DropBookmark(ctx context.Context, subscription uuid.UUID) (err error) {
	defer d.explain(&err)
	if _, err := d.describe(ctx, bookmarkTopic); errors.Is(err, kerr.UnknownTopicOrPartition) {
		return nil
	} else if err != nil {
		return err
	}
	client, err := d.newClient(kgo.RecordPartitioner(kgo.ManualPartitioner()))
	if err != nil {
		return err
	}
	defer client.Close()
	_, err = erase(ctx, client, subscription.String())
	return err
}
