package monitor

import (
	"context"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/singleflight"

	"millrace/catalog"
	"millrace/engine"
	"millrace/engine/capture"
	"millrace/engine/change"
	"millrace/engine/replicate"
)

// collector reads the engine's state at each scrape, so what was dropped or renamed leaves no series behind.
type collector struct {
	Server
	reads      *readLock
	datastores func() []*engine.DatastoreStatus
}

func newCollector(ctx context.Context, s Server, reads *readLock) collector {
	var asking singleflight.Group // scrapes at the same time cost a source one query
	return collector{s, reads, func() []*engine.DatastoreStatus {
		all, _, _ := asking.Do("", func() (any, error) { return s.Engine.Datastores(ctx), nil })
		return all.([]*engine.DatastoreStatus)
	}}
}

// Describe leaves the collector unchecked, since which metrics it has depends on what is defined.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	s := sheet{}
	c.reads.pass(func() { c.fill(s) })
	for key, value := range s {
		out <- prometheus.MustNewConstMetric(key.desc, key.kind, value, strings.Split(key.labels, separator)[1:]...)
	}
}

func (c collector) fill(s sheet) {
	s.add(buildInfo, 1, c.Version)
	s.add(logLimit, float64(c.MaxLogBytes))
	for _, d := range c.datastores() { // first, since it can take a while
		s.addDatastore(d)
	}
	for _, sub := range c.Engine.Subscriptions() {
		s.addSubscription(sub)
	}
	for _, m := range c.Engine.Mappings() {
		s.addMapping(m)
	}
	for _, job := range c.Engine.Jobs() {
		addChoice(s, jobState, job.State, jobStates, job.DatabaseName, string(job.Type))
	}
}

var (
	subscriptionStates = []replicate.State{replicate.Inactive, replicate.Refreshing, replicate.Mirroring, replicate.Reconnecting, replicate.Failed}
	readerStates       = []capture.State{capture.Idle, capture.Capturing, capture.Reconnecting, capture.Paused, capture.Failed}
	jobStates          = []capture.JobState{capture.JobRunning, capture.JobRetrying, capture.JobStopped, capture.JobFailed}
	tableStatuses      = []catalog.TableStatus{catalog.Refresh, catalog.Active, catalog.Parked}
)

// separator is in no valid UTF-8.
const separator = "\xff"

// sheet sums the values of a series. Two tables can show the same name, and a series that came twice would fail the whole scrape.
type sheet map[series]float64

type series struct {
	family
	// labels has a separator before each value.
	labels string
}

func (s sheet) add(f family, value float64, labels ...string) {
	key := series{family: f}
	for _, label := range labels {
		key.labels += separator + strings.ToValidUTF8(label, "\uFFFD")
	}
	s[key] += value
}

// addChoice has a series for every choice, so that an alert's query never finds one missing.
func addChoice[C ~string](s sheet, f family, chosen C, choices []C, labels ...string) {
	for _, choice := range choices {
		var value float64
		if choice == chosen {
			value = 1
		}
		s.add(f, value, append(labels, strings.ToLower(string(choice)))...)
	}
}

func (s sheet) addLag(f family, lag *time.Duration, name string) {
	if lag != nil {
		s.add(f, lag.Seconds(), name)
	}
}

func (s sheet) addErrors(number, total family, err *change.Error, troubles engine.Troubles, name string) {
	if s.add(number, 0, name); err != nil {
		s.add(number, float64(err.Code.Number), name)
	}
	s.add(total, float64(troubles.Warnings), name, "warning")
	s.add(total, float64(troubles.Errors), name, "error")
}

func (s sheet) addDatastore(d *engine.DatastoreStatus) {
	addChoice(s, datastoreState, d.State, readerStates, d.Name)
	s.addErrors(datastoreError, datastoreErrors, d.Err, d.Troubles, d.Name)
	s.add(logBytes, float64(d.LogBytes), d.Name)
	if d.Retained != nil {
		s.add(sourceRetained, float64(*d.Retained), d.Name)
	}
	if t := d.ChangeTables; t != nil {
		s.addLag(captureLag, t.Lag, d.Name)
		s.add(captureChanges, float64(t.Scans.Commands), d.Name)
		s.add(captureFailures, float64(t.Scans.Failed), d.Name)
		s.add(cleanupChanges, float64(t.Cleanups.Changes), d.Name)
		s.add(cleanupFailures, float64(t.Cleanups.Failed), d.Name)
	}
}

func (s sheet) addSubscription(sub engine.SubscriptionStatus) {
	s.add(subscriptionInfo, 1, sub.Name, sub.Source, sub.Target)
	addChoice(s, subscriptionState, sub.State, subscriptionStates, sub.Name)
	s.addLag(subscriptionLag, sub.Lag, sub.Name)
	s.addErrors(subscriptionError, subscriptionErrors, sub.Err, sub.Troubles, sub.Name)
	if sub.Refresh != nil {
		s.add(refreshProgress, float64(sub.Refresh.Percent)/100, sub.Name)
	}
}

func (s sheet) addMapping(m engine.MappingStatus) {
	table := m.Source.Name.String()
	addChoice(s, subscriptionTables, m.Status, tableStatuses, m.SubscriptionName)
	s.add(changes, float64(m.Moved.Inserts), m.SubscriptionName, table, "insert")
	s.add(changes, float64(m.Moved.Updates), m.SubscriptionName, table, "update")
	s.add(changes, float64(m.Moved.Deletes), m.SubscriptionName, table, "delete")
	s.add(refreshRows, float64(m.Moved.Copied), m.SubscriptionName, table)
}
