// Package kafka_test tests Kafka as a target, from outside: against kfake, and under the tag "slow" against a real broker.
package kafka_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"millrace/tests/rig"
)

// The error numbers, as clients see them.
const (
	invalidArgument = 50001
	alreadyExists   = 50003
	notSupported    = 50005
	newerFormat     = 50009
	unreachable     = 50011
	loginRefused    = 50012
	targetNotReady  = 50014
	gap             = 50015
	rowRejected     = 50017
)

const (
	start = `EXEC sp_cdc_start_mirror 'FEED';`
	end   = `EXEC sp_cdc_end_replication 'FEED';`
	state = `SELECT state FROM sys.cdc_subscriptions WHERE name = 'FEED'`
	// orders is the topic of the table that most tests have.
	orders = "FEED.public.orders"
)

var wait = fmt.Sprintf(`EXEC sp_cdc_wait 'FEED', %d;`, int(rig.Patience.Seconds())*2/3)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fake is a kfake cluster of one broker, whose topics have one partition unless asked.
type fake struct {
	*kfake.Cluster
	t       *testing.T
	options []kfake.Opt
	addr    string
}

func startFake(t *testing.T, options ...kfake.Opt) *fake {
	t.Helper()
	port := rig.FreePort()
	f := &fake{t: t, addr: fmt.Sprint("127.0.0.1:", port), options: append(options, kfake.Ports(port), kfake.DefaultNumPartitions(1))}
	f.Start()
	t.Cleanup(func() { f.Close() })
	return f
}

func (f *fake) Addr() string { return f.addr }
func (f *fake) Kill()        { f.Close() }

func (f *fake) Start() {
	var err error
	f.Cluster, err = kfake.NewCluster(f.options...)
	must(f.t, err)
}

// feed is the subscription FEED, from the datastore shop to bus.
type feed struct {
	*rig.Millrace
	t      *testing.T
	broker string
	topics *rig.Topics
	// seen counts the records of each topic that expect has checked.
	seen map[string]int
}

// newFeed takes the source's URL, and the options of the broker's.
func newFeed(t *testing.T, source, broker, options string) *feed {
	t.Helper()
	f := &feed{rig.StartMillrace(t), t, broker, rig.TopicsAt(t, broker), map[string]int{}}
	f.Exec(fmt.Sprintf(`EXEC sp_cdc_add_datastore 'shop', %s; EXEC sp_cdc_add_datastore 'bus', 'kafka://%s?%s';
		EXEC sp_cdc_add_subscription 'FEED', 'shop', 'bus'`, rig.Literal(source), broker, options))
	return f
}

// newShop is a feed from PostgreSQL to a fake broker, without schema blocks.
func newShop(t *testing.T, schema string) (*feed, *rig.Database) {
	t.Helper()
	source := rig.SharedPostgres(t).NewDatabase(t)
	source.Exec(schema)
	return newFeed(t, source.SourceURL(), startFake(t).Addr(), "schemas=false"), source
}

// bare is the value of a record that has no schema block.
type bare struct {
	Op            string
	Before, After json.RawMessage
}

func bareOf(t *testing.T, r *kgo.Record) (b bare) {
	t.Helper()
	must(t, json.Unmarshal(r.Value, &b))
	return b
}

// brief is a record's op, key and last image, without the quotes.
func brief(t *testing.T, r *kgo.Record) string {
	t.Helper()
	parts := []string{"tombstone", string(r.Key)}
	if r.Value != nil {
		b := bareOf(t, r)
		if parts[0] = b.Op; b.Op != "d" && b.Op != "t" {
			parts = append(parts, string(b.After))
		}
	}
	return strings.ReplaceAll(strings.Join(strings.Fields(strings.Join(parts, " ")), " "), `"`, "")
}

// expect waits for the subscription, and checks the records that a topic of one partition has gained.
func (f *feed) expect(topic string, want ...string) {
	f.t.Helper()
	f.Exec(wait)
	f.expectNow(topic, want...)
}

func (f *feed) expectNow(topic string, want ...string) {
	f.t.Helper()
	var got []string
	for _, r := range f.topics.Read(topic)[f.seen[topic]:] {
		got = append(got, brief(f.t, r))
	}
	if f.seen[topic] += len(got); !slices.Equal(got, want) {
		f.t.Fatalf("%s gained\n%s\nand not\n%s", topic, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func (f *feed) configure(topic, setting, value string) {
	f.t.Helper()
	altered, err := f.topics.Admin.AlterTopicConfigs(f.t.Context(), []kadm.AlterConfig{{Name: setting, Value: &value}}, topic)
	must(f.t, err)
	must(f.t, altered[0].Err)
	rig.Await(f.t, func() error {
		all, err := f.topics.Admin.DescribeTopicConfigs(f.t.Context(), topic)
		if err == nil && !slices.ContainsFunc(all[0].Configs, func(c kadm.Config) bool { return c.Key == setting && c.MaybeValue() == value }) {
			return fmt.Errorf("%s does not show its new %s", topic, setting)
		}
		return err
	})
}

func (f *feed) deleteTopic(topic string) {
	f.t.Helper()
	_, err := f.topics.Admin.DeleteTopic(f.t.Context(), topic)
	must(f.t, err)
}
