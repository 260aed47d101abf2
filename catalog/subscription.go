package catalog

import (
	"github.com/google/uuid"

	"millrace/engine/change"
)

// OnDDL is what a subscription does when a source table changes without logging its rows.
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
	// Schemas lists the source schemas that were mapped whole, as 'schema.*'.
	Schemas []string `json:"schemas,omitzero"`
	// Started is the user's wish; a server that starts up resumes what is started.
	Started bool `json:"started,omitzero"`
	// Bookmarked is set before the first bookmark is written to the target.
	Bookmarked bool `json:"bookmarked,omitzero"`
	// Failure is why it stopped by itself. The next start clears it.
	Failure *change.Error `json:"failure,omitzero"`
}

func (s Subscription) key() string { return s.ID.String() }

// Subscription finds a subscription by name.
func (s *State) Subscription(name string) (Subscription, error) {
	found := s.Subscriptions.Where(func(sub Subscription) bool { return fold(sub.Name) == fold(name) })
	if len(found) == 0 {
		return Subscription{}, change.NotFound.Errorf("there is no subscription named %s", name).
			Hintf("sys.cdc_subscriptions lists them, and sp_cdc_add_subscription adds one.")
	}
	return found[0], nil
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
	for _, m := range s.MappingsOf(sub.ID) {
		s.Mappings.Delete(m)
	}
	s.Subscriptions.Delete(sub)
	s.shelveCaptureJob(sub.Source)
	if sub.Bookmarked {
		s.Datastores.Edit(sub.Target, func(d *Datastore) {
			d.StaleBookmarks = append([]uuid.UUID{sub.ID}, d.StaleBookmarks...)
		})
	}
}
