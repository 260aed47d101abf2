package rig

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Topics is a client of a Kafka cluster, real or not, that sees only what has been committed.
type Topics struct {
	Admin *kadm.Client

	t    testing.TB
	addr string
}

// TopicsAt returns a client that ends with the test.
func TopicsAt(t testing.TB, addr string) *Topics {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(addr), kgo.MetadataMinAge(10*time.Millisecond))
	must(t, err)
	t.Cleanup(client.Close)
	return &Topics{kadm.NewClient(client), t, addr}
}

// Create makes topics with the broker's settings.
func (c *Topics) Create(partitions int32, topics ...string) {
	c.t.Helper()
	created, err := c.Admin.CreateTopics(c.t.Context(), partitions, -1, nil, topics...)
	must(c.t, err)
	must(c.t, created.Error())
}

// Read returns a topic's records up to its present end, a partition after another. An open transaction marks that end.
func (c *Topics) Read(topic string) (records []*kgo.Record) {
	c.t.Helper()
	c.Each(topic, func(r *kgo.Record) { records = append(records, r) })
	slices.SortStableFunc(records, func(a, b *kgo.Record) int { return cmp.Compare(a.Partition, b.Partition) })
	return records
}

// Each is Read for a topic too large to keep. Each partition's records come in order.
func (c *Topics) Each(topic string, visit func(*kgo.Record)) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), Patience)
	defer cancel()
	var starts, ends kadm.ListedOffsets
	Await(c.t, func() error {
		var errStarts, errEnds error
		starts, errStarts = c.Admin.ListStartOffsets(ctx, topic)
		ends, errEnds = c.Admin.ListCommittedOffsets(ctx, topic)
		if err := cmp.Or(errStarts, errEnds, starts.Error(), ends.Error()); err != nil {
			return fmt.Errorf("topic %s: %w", topic, err)
		}
		return nil
	})
	unread := map[int32]kgo.Offset{}
	for partition, end := range ends[topic] {
		if end.Offset > starts[topic][partition].Offset {
			unread[partition] = kgo.NewOffset().AtStart()
		}
	}
	if len(unread) == 0 {
		return
	}
	// A partition may end with a transaction's marker, which is otherwise never seen.
	consumer, err := kgo.NewClient(kgo.SeedBrokers(c.addr), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(),
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: unread}), kgo.FetchMaxWait(100*time.Millisecond))
	must(c.t, err)
	defer consumer.Close()
	for finished := map[int32]bool{}; len(finished) < len(unread); {
		fetches := consumer.PollFetches(ctx)
		must(c.t, fetches.Err())
		fetches.EachRecord(func(r *kgo.Record) {
			last := ends[topic][r.Partition].Offset - 1
			if r.Offset <= last && !r.Attrs.IsControl() {
				visit(r)
			}
			if r.Offset >= last {
				finished[r.Partition] = true
			}
		})
	}
}
