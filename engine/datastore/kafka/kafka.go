// Package kafka is a Kafka cluster as a target: a topic for each table, and a record for each change.
//
// A subscription has one transactional producer. Taking it over fences the last, and each of its transactions
// that moves the subscription on has the bookmark in it. So a consumer that reads committed sees each change once.
package kafka

import (
	"context"
	"hash/fnv"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// patience is how long the brokers may stay silent before they count as out of reach.
const patience = 15 * time.Second

// Config is what a Datastore works with.
type Config struct {
	URL string
	// Version is Millrace's, for the records.
	Version string
	// Tables describes the topics that are mapped. A topic has no columns of its own: they are whatever it is sent.
	Tables func() []*change.Table
}

// Datastore is one cluster.
type Datastore struct {
	config  Config
	address address
	admin   *kgo.Client

	mu        sync.Mutex
	producers map[uuid.UUID]*producer
}

var _ datastore.Feed = (*Datastore)(nil)

// Open checks the URL, and does not connect.
func Open(config Config) (_ *Datastore, err error) {
	d := &Datastore{config: config, producers: map[uuid.UUID]*producer{}}
	if d.address, err = parseAddress(config.URL); err != nil {
		return nil, err
	}
	d.admin, err = d.newClient()
	return d, err
}

func (d *Datastore) newClient(more ...kgo.Opt) (*kgo.Client, error) {
	client, err := kgo.NewClient(append(append(d.address.options(),
		kgo.ClientID("millrace"), kgo.DisableClientMetrics(), kgo.DialTimeout(patience/3), kgo.RetryTimeout(patience/3),
		kgo.MetadataMinAge(50*time.Millisecond),
		kgo.RetryBackoffFn(func(tries int) time.Duration { return min(time.Duration(tries)*20*time.Millisecond, time.Second) }),
	), more...)...)
	if err != nil {
		return nil, errMalformed
	}
	return client, nil
}

// Close implements datastore.Datastore.
func (d *Datastore) Close() { d.admin.Close() }

// URL implements datastore.Datastore.
func (d *Datastore) URL() string { return d.address.shown }

// Identify implements datastore.Datastore.
func (d *Datastore) Identify(ctx context.Context) (_ string, err error) {
	defer d.explain(&err)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := d.admin.Ping(ctx); err != nil { // it does not retry, so a mistake is told at once
		return "", err
	}
	cluster, err := kadm.NewClient(d.admin).BrokerMetadata(ctx)
	return "kafka " + cluster.Cluster, err
}

// Tables implements datastore.Datastore.
func (d *Datastore) Tables(context.Context) (listing datastore.Listing, _ error) {
	for _, t := range d.config.Tables() {
		listing.Tables = append(listing.Tables, datastore.Listed{ID: idOf(t.Name), Name: t.Name, Unmappable: "is a topic"})
	}
	return listing, nil
}

// Describe implements datastore.Datastore.
func (d *Datastore) Describe(_ context.Context, ids []change.TableID) (map[change.TableID]*change.Table, error) {
	all, wanted := map[change.TableID]*change.Table{}, map[change.TableID]*change.Table{}
	for _, t := range d.config.Tables() {
		t.ID = idOf(t.Name)
		all[t.ID] = t
	}
	for _, id := range ids {
		if t := all[id]; t != nil {
			wanted[id] = t
		}
	}
	return wanted, nil
}

func idOf(topic change.TableName) change.TableID {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(topic.Name))
	return change.TableID(hash.Sum64())
}

// Accepts implements datastore.Target. A record can have any column.
func (*Datastore) Accepts(context.Context, *change.Table) error { return nil }

// Alter implements datastore.Target. Each record has its own schema, so there is nothing to do.
func (*Datastore) Alter(context.Context, change.Alteration, []datastore.UserType) error { return nil }

// Parents implements datastore.Target.
func (*Datastore) Parents(context.Context) (map[change.TableName][]change.TableName, error) {
	return map[change.TableName][]change.TableName{}, nil
}
