package kafka_test

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"millrace/tests/rig"
)

// newCounters is a feed of an empty table of counted rows, which has been copied.
func newCounters(t *testing.T) (*feed, *rig.Database, *fake) {
	source, b := rig.SharedPostgres(t).NewDatabase(t), startFake(t)
	source.Exec(`CREATE TABLE orders (id int PRIMARY KEY, n int, note text)`)
	f := newFeed(t, source.SourceURL(), b.Addr(), "schemas=false")
	f.Exec(mapAll + start + wait)
	return f, source, b
}

// When a partition has forgotten the producer, the client takes a new epoch by itself, which aborts what it had sent.
func TestARenewedProducerLosesNothing(t *testing.T) {
	t.Parallel()
	f, source, b := newCounters(t)
	requests, forgotten := 0, make(chan struct{})
	b.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if requests++; requests != 2 {
			return nil, nil, false
		}
		defer close(forgotten)
		response := request.ResponseKind().(*kmsg.ProduceResponse)
		for _, topic := range request.(*kmsg.ProduceRequest).Topics {
			response.Topics = append(response.Topics, kmsg.ProduceResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID, Partitions: []kmsg.ProduceResponseTopicPartition{{
				ErrorCode: kerr.UnknownProducerID.Code, LogStartOffset: 1 << 40, CurrentLeader: kmsg.NewProduceResponseTopicPartitionCurrentLeader(),
			}}})
		}
		return response, nil, true
	})
	source.Exec(`INSERT INTO orders SELECT generate_series(1, 9000), 0`)
	<-forgotten
	f.Exec(wait)
	f.expectEachOnce(source, "orders")
}

// Only between two batches can a subscription be ended or changed, or a copy be committed.
// The rows are wide so that several segments of the log are left after the first part.
func TestABatchEndsWithItsLargeTransaction(t *testing.T) {
	t.Parallel()
	f, source, _ := newCounters(t)
	f.Exec(end)
	source.Exec(`INSERT INTO orders SELECT generate_series(1, 60000), 0, repeat('x', 100)`, `INSERT INTO orders VALUES (0, 0)`)
	f.Exec(`EXEC sp_cdc_readd_table 'FEED', 'orders';` + start + wait) // the first has the log take in both
	if records := f.topics.Read(orders); len(records) != 60001 || records[60000].Offset == records[59999].Offset+1 {
		t.Errorf("there are %d records, or no commit's marker before the last", len(records))
	}
}

func TestATopicIsAlteredUnderARunningSubscription(t *testing.T) {
	t.Parallel()
	f, source, _ := newCounters(t)
	source.Exec(`INSERT INTO orders VALUES (1, 0)`)
	f.Exec(wait)
	f.configure(orders, "max.message.bytes", "3000000")
	source.Exec(`INSERT INTO orders VALUES (2, 0, repeat('x', 2000000))`)
	f.Exec(wait)
	f.expectEachOnce(source, "orders")

	source.Exec(`DELETE FROM orders WHERE id = 2`)
	f.Exec(wait)
	f.deleteTopic(orders)
	f.Exec(flag)
	f.expect(orders, "t", "r {id:1} {id:1,n:0,note:null}")
}
