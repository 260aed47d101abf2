package bench_test

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"hash/crc64"
	"strconv"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"millrace/tests/rig"
)

var debeziumHeap = flag.String("debezium-heap", "2G", "the most heap that Debezium's JVM may take; the default is Kafka Connect's")

// kafkaJava has the flags of Kafka's own scripts.
func kafkaJava(least, most string) []string {
	return []string{
		"-Xms" + least, "-Xmx" + most, "-server", "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20", "-XX:InitiatingHeapOccupancyPercent=35",
		"-XX:+ExplicitGCInvokesConcurrent", "-XX:MaxInlineLevel=15",
	}
}

// bus is a stage whose followers write to one broker, each to topics that begin with its name. A topic has one partition.
type bus struct {
	*stage
	broker  *rig.Kafka
	topics  *rig.Topics
	tables  []string
	schemas bool
	// changes is how many a round has. sum is their checksum as of the mark summed, from whichever side went first.
	changes, summed int
	sum             uint64
	// worker is Debezium's JVM.
	worker process
}

func newBus(b *testing.B, w backlog, changes int, schemas bool) *bus {
	s := &bus{stage: newStage(b, w.schema, w.fill), changes: changes, schemas: schemas}
	s.broker = rig.StartKafka(b, rig.BrokerJava(kafkaJava("1G", "1G")...), rig.BrokerProperties(rig.Properties{"log.segment.bytes": "134217728"}))
	s.topics = rig.TopicsAt(b, s.broker.Addr())
	s.tables = s.source.Query(`SELECT 'public.' || tablename FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'marks' ORDER BY 1`)
	return s
}

func (s *bus) topicsOf(f *follower) (topics []string) {
	for _, table := range s.tables {
		topics = append(topics, f.name+"."+table)
	}
	return topics
}

func (s *bus) newFollower(name string) *follower {
	f, marks := &follower{name: name}, name+".public.marks"
	s.topics.Create(1, append(s.topicsOf(f), marks)...)
	consumer, err := kgo.NewClient(kgo.SeedBrokers(s.broker.Addr()), kgo.ConsumeTopics(marks), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	must(s.b, err)
	s.b.Cleanup(consumer.Close)
	f.arrive = func() {
		ctx, cancel := context.WithTimeout(s.b.Context(), 10*time.Minute)
		defer cancel()
		for last, seen := fmt.Appendf(nil, `"after":{"n":%d}`, s.marks), false; !seen; {
			fetches := consumer.PollFetches(ctx)
			must(s.b, fetches.Err())
			fetches.EachRecord(func(r *kgo.Record) { seen = seen || bytes.Contains(r.Value, last) })
		}
	}
	f.tidy = func() {
		ends, err := s.topics.Admin.ListEndOffsets(s.b.Context(), s.topicsOf(f)...)
		must(s.b, err)
		deleted, err := s.topics.Admin.DeleteRecords(s.b.Context(), ends.Offsets())
		must(s.b, err)
		must(s.b, deleted.Error())
	}
	s.followers = append(s.followers, f)
	return f
}

// addDebezium gives it every advantage that we know of. Its JVM stays up, and so warm, from round to round. It has large batches,
// no headers, and no transactions. Like Millrace it compresses with Snappy, and waits for acks=all.
func (s *bus) addDebezium() {
	f := s.newFollower("Debezium")
	settings := s.source.DebeziumSource(f.name)
	settings["publication.name"], settings["snapshot.mode"], settings["extended.headers.enabled"] = "peer", "no_data", "false"
	settings["max.batch.size"], settings["max.queue.size"], settings["poll.interval.ms"] = "8192", "32768", "10"
	c := s.broker.NewConnect(s.b, rig.DebeziumPostgres, settings)
	c.Java, c.Worker["offset.flush.interval.ms"] = kafkaJava("256M", *debeziumHeap), "1000"
	c.Worker["key.converter.schemas.enable"], c.Worker["value.converter.schemas.enable"] = strconv.FormatBool(s.schemas), strconv.FormatBool(s.schemas)
	c.Worker["producer.compression.type"], c.Worker["producer.acks"] = "snappy", "all"
	c.Worker["producer.batch.size"], c.Worker["producer.linger.ms"] = "524288", "20"
	const active = `SELECT active FROM pg_replication_slots WHERE slot_name = 'debezium'`
	f.start = func() {
		c.Resume()
		s.source.Super.Await(active, "t")
	}
	f.stop = func() {
		c.Suspend()
		s.source.Super.Await(active, "f")
	}
	c.Start()
	s.worker = process(c.PID())
	s.source.Super.Await(active+` AND active_pid IN (SELECT pid FROM pg_stat_replication WHERE state <> 'startup')`, "t")
	s.mark()
	f.arrive()
	f.stop()
}

func (s *bus) addMillrace() {
	f, m := s.newFollower("Millrace"), startMillrace(s.b)
	f.millrace, f.start, f.stop = m, m.Start, m.Stop
	m.Exec(fmt.Sprintf(`EXEC sp_cdc_add_datastore 'shop', %s; EXEC sp_cdc_add_datastore 'bus', 'kafka://%s?compression=snappy&schemas=%t';
		EXEC sp_cdc_add_subscription 'Millrace', 'shop', 'bus'; EXEC sp_cdc_map_table 'Millrace', 'public.*';
		EXEC sp_cdc_mark_capture_point 'Millrace', 'public.*'; EXEC sp_cdc_start_mirror 'Millrace'; EXEC sp_cdc_wait 'Millrace', 600`,
		rig.Literal(s.source.SourceURL()), s.broker.Addr(), s.schemas))
	f.stop()
}

// catchUp starts a follower, and times it until a consumer sees the last mark.
// Millrace's time includes starting its process. Debezium's begins once it has taken its slot.
func (s *bus) catchUp(f *follower) sample {
	if f.millrace == nil {
		f.start()
	}
	before := s.worker.cpu(s.b)
	result := measure(s.b, postgresProcess(s.b, s.source), process(s.broker.PID()), func() {
		if f.millrace != nil {
			f.start()
		}
		f.arrive()
	})
	if f.millrace == nil {
		result.between, result.peak = s.worker.cpu(s.b)-before, rig.Peak(s.b, int(s.worker))
	} else {
		result = result.with(s.b, f.millrace)
	}
	f.stop()
	s.check(f)
	return result
}

// check counts a follower's records, and sums their keys and images. Those must be the other side's, to the byte and in order.
func (s *bus) check(f *follower) {
	records, sum := 0, crc64.New(crc64.MakeTable(crc64.ECMA))
	for _, topic := range s.topicsOf(f) {
		s.topics.Each(topic, func(r *kgo.Record) {
			records++
			sum.Write(r.Key[bytes.LastIndexByte(r.Key, '{')+1:])
			sum.Write(r.Value[bytes.LastIndex(r.Value, []byte(`{"before":`)):bytes.LastIndex(r.Value, []byte(`,"source":`))])
		})
	}
	if s.summed != s.marks {
		s.sum, s.summed = sum.Sum64(), s.marks
	}
	if records != s.changes || sum.Sum64() != s.sum {
		s.b.Fatalf("%s sent %d records with the checksum %x, and not %d with %x", f.name, records, sum.Sum64(), s.changes, s.sum)
	}
}

// BenchmarkKafka times catching up from PostgreSQL to Kafka, beside Debezium.
func BenchmarkKafka(b *testing.B) {
	bare := inserts()
	bare.name, bare.title = "bare", bare.title+", without schema blocks,"
	for _, w := range []struct {
		backlog
		changesEach int
		schemas     bool
	}{{tpcb(scaled(100_000)), 4, true}, {inserts(), 1000, true}, {bare, 1000, false}} {
		b.Run(w.name, func(b *testing.B) {
			s := newBus(b, w.backlog, w.transactions*w.changesEach, w.schemas)
			s.addDebezium()
			s.addMillrace()
			compare(b, w.title+" to Kafka", func() {
				s.settle(w.reset...)
				s.write(w.transactions, w.body)
			}, s.sides(s.catchUp)...)
		})
	}
}
