package kafka

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

const maxTopicName = 249

var notInTopic = regexp.MustCompile(`[^\w.-]`)

// TopicFor returns the topic that a mapping's @target_table names. An asterisk at its end stands for the source table's name.
func TopicFor(typed, subscription string, source change.TableName) (change.TableName, error) {
	legal := func(name string) string { return notInTopic.ReplaceAllString(name, "_") }
	name := strings.TrimSpace(typed)
	if prefix, star := strings.CutSuffix(name, "*"); star {
		name = prefix + legal(source.Name)
	} else if name == "" {
		name = legal(subscription + "." + source.String())
	}
	if name != legal(name) || len(name) > maxTopicName || name == "." || name == ".." || strings.HasPrefix(name, "__") || name == datastore.BookmarkTable {
		return change.TableName{}, change.InvalidArgument.Errorf("%.300q cannot be the topic of %s", name, source).
			Hintf("Give a @target_table of up to %d ASCII letters, digits, periods, hyphens and underscores, which is not one of Kafka's or Millrace's own.", maxTopicName)
	}
	return change.TableName{Name: name}, nil
}

// topic is what has to be known of one to write to it.
type topic struct {
	maxBytes           int
	compacted, expires bool
}

// describe fails with kerr.UnknownTopicOrPartition if there is no such topic.
func (d *Datastore) describe(ctx context.Context, name string) (t topic, _ error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	all, err := kadm.NewClient(d.admin).DescribeTopicConfigs(ctx, name)
	var settings kadm.ResourceConfig
	if err == nil {
		settings, err = all.On(name, func(c *kadm.ResourceConfig) error { return c.Err })
	}
	if err != nil {
		return t, fmt.Errorf("topic %s: %w", name, err)
	}
	for _, setting := range settings.Configs {
		switch value := setting.MaybeValue(); setting.Key {
		case "max.message.bytes":
			t.maxBytes, err = strconv.Atoi(value)
		case "cleanup.policy":
			t.compacted, t.expires = strings.Contains(value, "compact"), strings.Contains(value, "delete")
		}
	}
	return t, err
}

// ensure creates a topic if it is missing. One that exists needs no right to create.
func (d *Datastore) ensure(ctx context.Context, name string, partitions int32, settings map[string]*string) (topic, error) {
	t, err := d.describe(ctx, name)
	if !errors.Is(err, kerr.UnknownTopicOrPartition) {
		return t, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if created, err := kadm.NewClient(d.admin).CreateTopic(ctx, partitions, d.address.replicas, settings, name); err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
		return t, fmt.Errorf("topic %s: %w %s", name, err, created.ErrMessage)
	}
	for pause := time.Millisecond; ; pause = min(2*pause, time.Second) { // the brokers hear of it a little later
		if t, err = d.describe(ctx, name); !errors.Is(err, kerr.UnknownTopicOrPartition) {
			return t, err
		}
		time.Sleep(pause)
	}
}

// Create implements datastore.Target. A topic that it has made stays, though a later one is refused.
func (d *Datastore) Create(ctx context.Context, tables []*change.Table, _ []datastore.UserType) (err error) {
	defer d.explain(&err)
	for _, table := range tables {
		t, err := d.ensure(ctx, table.Name.Name, d.address.partitions, nil)
		if err != nil {
			return err
		}
		if err := t.takes(table); err != nil {
			return err
		}
	}
	return nil
}

// takes says why a topic cannot have a table's records.
func (t topic) takes(table *change.Table) error {
	if t.compacted && len(table.Identity) == 0 {
		return change.TargetNotReady.Errorf("topic %s is compacted, and its table has no key", table.Name).
			Hintf("Name the columns that identify a row in @key_columns, or set the topic's cleanup.policy to delete.")
	}
	return nil
}

// partitions returns those of a topic, and whether any has ever had a record.
func (d *Datastore) partitions(ctx context.Context, name string) (ids []int32, used bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for pause := time.Millisecond; ; pause = min(2*pause, time.Second) { // a new topic's leaders take a moment
		ends, err := kadm.NewClient(d.admin).ListEndOffsets(ctx, name)
		if err == nil {
			err = ends.Error()
		}
		if kerr.IsRetriable(err) && ctx.Err() == nil {
			time.Sleep(pause)
			continue
		}
		for id, end := range ends[name] {
			ids, used = append(ids, id), used || end.Offset > 0
		}
		slices.Sort(ids)
		return ids, used, err
	}
}
