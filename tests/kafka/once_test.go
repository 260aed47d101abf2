package kafka_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"millrace/tests/rig"
)

// broker is one that a test can kill.
type broker interface {
	Addr() string
	Kill()
	Start()
}

// counted is a row whose n goes up by one with each update.
type counted struct{ ID, N int }

// expectEachOnce checks that a topic takes each key of a table from its copy or insert to its present value, one step at a time.
func (f *feed) expectEachOnce(source *rig.Database, table string) {
	f.t.Helper()
	partitions := map[int32]map[int]int{}
	f.topics.Each("FEED.public."+table, func(r *kgo.Record) {
		b, row := bareOf(f.t, r), counted{}
		if b.Op == "t" || partitions[r.Partition] == nil {
			partitions[r.Partition] = map[int]int{}
		}
		if b.Op == "t" {
			return
		}
		must(f.t, json.Unmarshal(b.After, &row))
		if n, known := partitions[r.Partition][row.ID]; known != (b.Op == "u") || known && row.N != n+1 {
			f.t.Fatalf("%s has %s %s after n = %d (%t)", table, b.Op, b.After, n, known)
		}
		partitions[r.Partition][row.ID] = row.N
	})
	rows, sum := 0, 0
	for _, keys := range partitions {
		for id, n := range keys {
			rows, sum = rows+1, sum+id*(n+1)
		}
	}
	source.Expect(`SELECT count(*), sum(id::bigint * (n + 1)) FROM `+table, fmt.Sprint(rows, "|", sum))
}

// testKills writes small and large transactions while Millrace and the broker are killed, in a seeded order.
func testKills(t *testing.T, b broker, kills, bulk int) {
	source := rig.StartPostgres(t).NewDatabase(t)
	source.Exec(fmt.Sprintf(`CREATE TABLE counters (id int PRIMARY KEY, n int); INSERT INTO counters SELECT generate_series(1, 50), 0;
		CREATE TABLE bulk (id int PRIMARY KEY, n int); INSERT INTO bulk SELECT generate_series(1, %d), 0`, bulk))
	f := newFeed(t, source.SourceURL(), b.Addr(), "schemas=false&partitions=3")
	f.Exec(mapAll + start)

	var writing errgroup.Group
	stop, session := make(chan struct{}), source.Connect()
	writing.Go(func() error {
		for i := 0; ; i++ {
			select {
			case <-stop:
				return nil
			default:
			}
			if err := session.Try(fmt.Sprintf(`UPDATE counters SET n = n + 1 WHERE id IN (%d, %d); SELECT pg_sleep(0.002)`, i%50+1, i%7+1)); err != nil {
				return err
			}
		}
	})
	random := rand.New(rand.NewPCG(1, 2))
	for kill := range kills {
		before := f.written("FEED.public.bulk")
		if kill > 0 {
			source.Exec(`UPDATE bulk SET n = n + 1`)
		}
		for goal := before + 1 + random.Int64N(int64(bulk)); f.written("FEED.public.bulk") < goal; {
			f.Exec(state) // which takes a moment
		}
		if kill%3 == 2 {
			b.Kill()
			b.Start()
		} else {
			f.Restart()
		}
	}
	close(stop)
	must(t, writing.Wait())
	f.Exec(wait)
	f.expectEachOnce(source, "counters")
	f.expectEachOnce(source, "bulk")
}

// written counts all that a topic has, committed or not.
func (f *feed) written(topic string) (n int64) {
	rig.Await(f.t, func() error {
		ends, err := f.topics.Admin.ListEndOffsets(f.t.Context(), topic)
		n = 0
		for _, end := range ends[topic] {
			n += end.Offset
		}
		return errors.Join(err, ends.Error())
	})
	return n
}

func TestKillsLeaveEachChangeOnce(t *testing.T) {
	t.Parallel()
	testKills(t, startFake(t, kfake.DataDir(t.TempDir())), 5, 5000)
}

// testLargeRecord stops a transaction and a copy part of the way through, where some of each is committed.
func testLargeRecord(t *testing.T, b broker) {
	source := rig.StartPostgres(t).NewDatabase(t)
	source.Exec(`CREATE TABLE orders (id int PRIMARY KEY, n int, note text); CREATE TABLE other (id int PRIMARY KEY, n int)`)
	f := newFeed(t, source.SourceURL(), b.Addr(), "schemas=false")
	f.Exec(mapAll + start + wait + end)
	f.configure(orders, "max.message.bytes", "100000")
	source.Exec(`BEGIN; INSERT INTO other SELECT generate_series(1, 100), 0;
		INSERT INTO orders SELECT id, 0, CASE id WHEN 79000 THEN repeat('x', 200000) END FROM generate_series(1, 80000) id;
		UPDATE other SET n = 1; COMMIT`)
	f.Exec(start)
	f.Refuses(wait, rowRejected, "(id = 79000)", "public.orders", "takes 100000", "max.message.bytes", "@exclude_columns")
	if sent := len(f.topics.Read(orders)); sent == 0 || sent >= 79000 {
		t.Fatalf("%d records of the transaction were committed before the one that is too large", sent)
	}
	f.Restart()
	f.Exec(`EXEC sp_cdc_change_mapping 'FEED', 'orders', @exclude_columns = 'note';` + start + wait)
	f.expectEachOnce(source, "orders")
	f.expectEachOnce(source, "other")

	f.Exec(`EXEC sp_cdc_change_mapping 'FEED', 'orders', @exclude_columns = '';` + flag)
	f.Refuses(wait, rowRejected, "(id = 79000)")
	f.configure(orders, "max.message.bytes", "300000")
	f.Exec(start + wait)
	f.expectEachOnce(source, "orders")
}

func TestALargeRecordStopsAndLosesNothing(t *testing.T) {
	t.Parallel()
	testLargeRecord(t, startFake(t))
}

func TestARestartedCopyBeginsWithATruncation(t *testing.T) {
	t.Parallel()
	source := rig.SharedPostgres(t).NewDatabase(t)
	source.Exec(`CREATE TABLE orders (id int PRIMARY KEY, n int, note text);
		INSERT INTO orders SELECT id, 0, CASE id WHEN 4000 THEN 'held here' END FROM generate_series(1, 5000) id`)
	network := source.Server.NewProxy(t)
	f := newFeed(t, network.Route(source.SourceURL()), startFake(t).Addr(), "schemas=false")
	hold := network.HoldData("held here")
	f.Exec(mapAll + start)
	hold.Await()
	rig.Await(t, func() error { // what a stalled copy has sent is committed, so that it holds up no consumer
		if len(f.topics.Read(orders)) == 0 {
			return errors.New("nothing is committed")
		}
		return nil
	})
	f.Restart()
	f.Exec(wait)
	f.expectEachOnce(source, "orders")
	if !slices.ContainsFunc(f.topics.Read(orders), func(r *kgo.Record) bool { return bareOf(t, r).Op == "t" }) {
		t.Error("there is no truncation")
	}
}

func TestAnAbsentBrokerIsRetried(t *testing.T) {
	t.Parallel()
	source, b := rig.SharedPostgres(t).NewDatabase(t), startFake(t, kfake.DataDir(t.TempDir()))
	source.Exec(ordersTable)
	f := newFeed(t, source.SourceURL(), b.Addr(), "schemas=false")
	f.Exec(mapAll + start)
	f.expect(orders, "r {id:1} {id:1,item:rye}")
	b.Kill()
	f.Restart()
	source.Exec(`INSERT INTO orders VALUES (2, 'oat')`)
	f.Await(`SELECT state, last_error LIKE '%cannot reach Kafka%' FROM sys.cdc_subscriptions`, "RECONNECTING|t")
	b.Start()
	f.expect(orders, "c {id:2} {id:2,item:oat}")
}

func TestALostReplyToACommitRepeatsNothing(t *testing.T) {
	t.Parallel()
	source, b := rig.SharedPostgres(t).NewDatabase(t), startFake(t)
	source.Exec(ordersTable)
	f := newFeed(t, source.SourceURL(), b.Addr(), "schemas=false")
	f.Exec(mapAll + start)
	f.expect(orders, "r {id:1} {id:1,item:rye}")
	for id := range 2 {
		// Millrace is frozen as it asks to commit. The first time the broker drops the request, and the second it commits.
		asked := make(chan struct{})
		b.ControlKey(kmsg.EndTxn.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
			b.DropControl()
			f.Freeze()
			close(asked)
			return nil, errors.New("dropped"), id == 0
		})
		source.Exec(fmt.Sprintf(`INSERT INTO orders VALUES (%d, 'oat')`, id+2))
		<-asked
		f.Restart()
		f.expect(orders, fmt.Sprintf("c {id:%d} {id:%[1]d,item:oat}", id+2))
	}
}

// testFencing has a copy of the instance take over from one that is frozen, and then thaws that.
func testFencing(t *testing.T, b broker) {
	f := newFeed(t, rig.SharedPostgres(t).NewDatabase(t).SourceURL(), b.Addr(), "schemas=false")
	f.Exec(`CREATE DATABASE own; USE own; CREATE TABLE notes (id int PRIMARY KEY); EXEC sp_cdc_add_subscription 'OWN', 'own', 'bus';
		EXEC sp_cdc_map_table 'OWN', 'notes', 'notes'; EXEC sp_cdc_start_mirror 'OWN'; EXEC sp_cdc_wait 'OWN'`)
	f.Freeze()
	second := f.Clone()
	second.Start()
	second.Exec(`USE own; INSERT INTO notes VALUES (1); EXEC sp_cdc_wait 'OWN'`)
	f.Thaw()
	f.Exec(`INSERT INTO notes VALUES (2)`)
	f.Await(`SELECT state, last_error LIKE '%another Millrace%' FROM sys.cdc_subscriptions WHERE name = 'OWN'`, "FAILED|t")
	second.Exec(`INSERT INTO notes VALUES (3); EXEC sp_cdc_wait 'OWN'`)
	f.expectNow("notes", "c {id:1} {id:1}", "c {id:3} {id:3}")
}

func TestAStaleProducerIsFenced(t *testing.T) {
	t.Parallel()
	testFencing(t, startFake(t))
}

func TestWhatIsLostOnTheBrokerIsAnError(t *testing.T) {
	t.Parallel()
	f, source := newShop(t, ordersTable)
	f.Exec(mapAll + start + wait)
	f.deleteTopic(orders)
	source.Exec(`DELETE FROM orders`, `INSERT INTO orders VALUES (2, 'oat')`)
	f.Refuses(wait, targetNotReady, "was deleted", "sp_cdc_flag_for_refresh")
	f.Exec(flag + start)
	f.expect(orders, "t", "r {id:2} {id:2,item:oat}")

	f.deleteTopic("millrace_bookmarks")
	f.Refuses(wait, gap, "sp_cdc_flag_for_refresh")
	f.Exec(flag + start)
	f.expect(orders, "t", "r {id:2} {id:2,item:oat}")

	f.Exec(end)
	f.configure("millrace_bookmarks", "cleanup.policy", "delete")
	f.Refuses(start, targetNotReady, "cleanup.policy=compact")
	f.configure("millrace_bookmarks", "cleanup.policy", "compact")

	bookmarks := f.topics.Read("millrace_bookmarks")
	client, err := kgo.NewClient(kgo.SeedBrokers(f.broker))
	must(t, err)
	defer client.Close()
	key := bookmarks[len(bookmarks)-1].Key
	must(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: "millrace_bookmarks", Key: key, Value: []byte(`{"format":2,"lsn":"another form"}`)}).FirstErr())
	f.Refuses(start+wait, newerFormat, "format 2")

	f.Exec(`EXEC sp_cdc_drop_subscription 'FEED'`)
	bookmarks = f.topics.Read("millrace_bookmarks")
	if last := bookmarks[len(bookmarks)-1]; !slices.Equal(last.Key, key) || last.Value != nil {
		t.Errorf("a dropped subscription left %s %s", last.Key, last.Value)
	}
}
