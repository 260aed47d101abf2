package kafka

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	transactionalPrefix = "millrace-"
	transactionTimeout  = time.Minute
	// maxRecordBytes is our own limit on a record, and on all that wait to be sent.
	maxRecordBytes = 64 << 20
	// byKey, as a record's partition, leaves the choice to its key.
	byKey = -1
)

// producer is a subscription's transactional client. It ends at its first failure, since only the
// stored bookmark can then tell what was committed, and a client that was fenced must never come back.
type producer struct {
	client *kgo.Client
	ctx    context.Context
	fail   context.CancelCauseFunc
	// watchdog ends it after a silence of the brokers, if somebody is waiting for them.
	watchdog *time.Timer
	waiting  atomic.Bool
	// limits has the most bytes of a batch, by topic.
	limits sync.Map
	// sent is each record's promise, made once.
	sent func(*kgo.Record, error)

	// turn is held by the recorder that uses the client, and guards the rest.
	turn chan struct{}
	// opened is when the open transaction began; zero without one.
	opened time.Time
	// openedAs is who the client was then.
	openedAs identity
	last     stored
}

// identity is what the brokers know a producer by. The client takes a new one by itself when a partition
// has forgotten it. That aborts the open transaction, and the client goes on as if it had not.
type identity struct {
	id    int64
	epoch int16
}

func (p *producer) identify() (now identity, err error) {
	now.id, now.epoch, err = p.client.ProducerID(p.ctx)
	return now, err
}

// newProducer fences the subscription's earlier producers. It lasts no longer than ctx.
func (d *Datastore) newProducer(ctx context.Context, subscription uuid.UUID) (p *producer, err error) {
	p = &producer{turn: make(chan struct{}, 1)}
	if p.client, err = d.newClient(
		kgo.TransactionalID(transactionalPrefix+subscription.String()), kgo.TransactionTimeout(transactionTimeout), kgo.ConcurrentTransactionsBackoff(2*time.Millisecond),
		kgo.RecordPartitioner(kgo.BasicConsistentPartitioner(partitioner)), kgo.ProducerBatchCompression(d.address.compression),
		kgo.MaxBufferedRecords(4096), kgo.MaxBufferedBytes(maxRecordBytes), kgo.ProducerBatchMaxBytesFn(p.limit), kgo.StopProducerOnDataLossDetected(),
		kgo.WithHooks(p),
	); err != nil {
		return nil, err
	}
	p.ctx, p.fail = context.WithCancelCause(ctx)
	p.watchdog = time.AfterFunc(patience, func() {
		if p.waiting.Load() {
			p.fail(context.DeadlineExceeded)
		}
	})
	p.sent = func(_ *kgo.Record, err error) {
		if err != nil {
			p.fail(err)
		}
	}
	if err := p.do(func() error { _, err := p.identify(); return err }); err != nil {
		p.client.Close()
		return nil, err
	}
	return p, nil
}

// partitioner puts a key where Java's client would, so that topics can be joined with others.
func partitioner(topic string) func(*kgo.Record, int) int {
	hashing := kgo.StickyKeyPartitioner(nil).ForTopic(topic)
	return func(r *kgo.Record, partitions int) int {
		if r.Partition == byKey {
			return hashing.Partition(r, partitions)
		}
		return int(r.Partition)
	}
}

// limit is also asked of the bookmark topic, whose batches are a single record.
func (p *producer) limit(topic string) int32 {
	if limit, ok := p.limits.Load(topic); ok {
		return limit.(int32)
	}
	return maxRecordBytes
}

// OnProduceBatchWritten implements kgo.HookProduceBatchWritten. Brokers that are slow are not silent.
func (p *producer) OnProduceBatchWritten(kgo.BrokerMetadata, string, int32, kgo.ProduceBatchMetrics) {
	p.watchdog.Reset(patience)
}

// do runs work that waits for the client.
func (p *producer) do(work func() error) error {
	if p.ctx.Err() == nil {
		p.watchdog.Reset(patience)
		p.waiting.Store(true)
		defer p.waiting.Store(false)
		if err := work(); err != nil {
			p.fail(err)
		}
	}
	return context.Cause(p.ctx)
}

// send adds records to the transaction, which it opens if need be. It waits only for room.
func (p *producer) send(records []kgo.Record) error {
	return p.do(func() (err error) {
		if p.opened.IsZero() {
			if p.openedAs, err = p.identify(); err != nil {
				return err
			}
			if err := p.client.BeginTransaction(); err != nil {
				return err
			}
			p.opened = time.Now()
		}
		for i := range records {
			p.client.Produce(p.ctx, &records[i], p.sent)
		}
		return nil
	})
}

// end ends the transaction, if one is open.
func (p *producer) end(outcome kgo.TransactionEndTry) error {
	if p.opened.IsZero() {
		return context.Cause(p.ctx)
	}
	if err := p.do(func() error { return p.client.Flush(p.ctx) }); err != nil {
		return err
	}
	return p.do(func() error {
		if now, err := p.identify(); err != nil || now != p.openedAs {
			return cmp.Or(err, errRenewed)
		}
		if err := p.client.EndTransaction(p.ctx, outcome); err != nil {
			return err
		}
		p.opened = time.Time{}
		return nil
	})
}

// close needs the turn. It tries to abort what is open, which would hold up consumers until it timed out.
func (p *producer) close() {
	p.fail(context.Canceled)
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if !p.opened.IsZero() && p.client.AbortBufferedRecords(ctx) == nil {
		_ = p.client.EndTransaction(ctx, kgo.TryAbort)
	}
	p.client.Close()
}
