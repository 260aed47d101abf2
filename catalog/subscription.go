package catalog

import (
	"cmp"
	"time"

	"github.com/google/uuid"

	"millrace/engine/change"
)

// OnDDL is what a subscription does when a source table's definition changes, or its rows do without being logged.
type OnDDL string

// The choices of OnDDL.
const (
	Follow OnDDL = "follow"
	Stop   OnDDL = "stop"
)

// Subscription keeps a set of tables in one datastore equal to those in another.
type Subscription struct {
	ID     uuid.UUID `json:"id"`
	Name   string    `json:"name"`
	Source uuid.UUID `json:"source"`
	Target uuid.UUID `json:"target"`
	OnDDL  OnDDL     `json:"on_ddl"`
	// Wildcards has the source schemas that were mapped whole, as 'schema.*'. Format 1 had only their names, in Schemas.
	Wildcards []Wildcard `json:"wildcards,omitzero"`
	Schemas   []string   `json:"schemas,omitzero"`
	// Started is the user's wish; a server that starts up resumes what is started.
	Started bool `json:"started,omitzero"`
	// End, if set, is where it stops by itself, and Ended is set from then until the next start.
	End   *End `json:"end,omitzero"`
	Ended bool `json:"ended,omitzero"`
	// Bookmarked is set before the first bookmark is written to the target.
	Bookmarked bool `json:"bookmarked,omitzero"`
	// Failure is why it stopped by itself. The next start clears it.
	Failure *change.Error `json:"failure,omitzero"`
}

// End is a scheduled end. It comes once every table is copied and level, and the target has the commits up to LSN and Time.
type End struct {
	LSN  change.LSN `json:"lsn,omitzero"`
	Time time.Time  `json:"time,omitzero"`
}

func (s Subscription) key() string { return s.ID.String() }

// Subscription finds a subscription by name.
func (s *State) Subscription(name string) (Subscription, error) {
	found, ok := s.Subscriptions.find(func(sub Subscription) bool { return fold(sub.Name) == fold(name) })
	if !ok {
		return Subscription{}, change.NotFound.Errorf("there is no subscription named %s", cmp.Or(name, "'' or NULL")).
			Hintf("sys.cdc_subscriptions lists them, and sp_cdc_add_subscription adds one.")
	}
	return found, nil
}

// SubscriptionWithID returns the subscription that another entry refers to.
func (s *State) SubscriptionWithID(id uuid.UUID) Subscription {
	sub, _ := s.Subscriptions.get(id.String())
	return sub
}

// SubscriptionsFrom returns the subscriptions that read a datastore.
func (s *State) SubscriptionsFrom(source uuid.UUID) []Subscription {
	return s.Subscriptions.Where(func(sub Subscription) bool { return sub.Source == source })
}

// Engines returns a Shape's Unlike and Text for the mappings of a subscription.
func (s *State) Engines(sub Subscription) (unlike bool, text change.Encoding) {
	from, to := s.DatastoreWithID(sub.Source).Kind, s.DatastoreWithID(sub.Target).Kind
	if to == Kafka {
		to = from
	}
	if to == Postgres {
		return from != to, change.PostgresText
	}
	return from != to, change.MySQLText
}

// ToKafka reports whether a subscription's targets are topics.
func (s *State) ToKafka(sub Subscription) bool { return s.DatastoreWithID(sub.Target).Kind == Kafka }

// AddSubscription adds sub if its name is valid and free.
func (s *State) AddSubscription(sub Subscription) error {
	if err := checkName("subscription", sub.Name); err != nil {
		return err
	}
	if other, err := s.Subscription(sub.Name); err == nil {
		return change.AlreadyExists.Errorf("there is already a subscription named %s", other.Name).Hintf("Choose another name.")
	}
	s.Subscriptions.Put(sub)
	s.shelveCaptureJob(sub.Source)
	return nil
}

// DropSubscription removes sub with its mappings, and notes that its bookmark must go too.
func (s *State) DropSubscription(sub Subscription) {
	s.Mappings.deleteWhere(func(m Mapping) bool { return m.Subscription == sub.ID })
	s.Subscriptions.Delete(sub)
	s.shelveCaptureJob(sub.Source)
	if sub.Bookmarked {
		s.Datastores.Edit(sub.Target, func(d *Datastore) {
			d.StaleBookmarks = append([]uuid.UUID{sub.ID}, d.StaleBookmarks...)
		})
	}
}
