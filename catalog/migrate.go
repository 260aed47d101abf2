package catalog

import (
	"slices"
	"strings"
)

// migrate fills in what format 1 did not store. It changes nothing the second time, so it runs at every Open.
func (s *State) migrate() error {
	for _, d := range s.Datastores.Where(func(d Datastore) bool { return d.Number == 0 }) {
		d.Number = s.nextDatabaseNumber()
		s.Datastores.Put(d)
	}
	for _, m := range s.Mappings.Where(func(m Mapping) bool { return m.Text == "" }) {
		m.Unlike, m.Text = s.Engines(s.SubscriptionWithID(m.Subscription))
		s.Mappings.Put(m)
	}
	for _, sub := range s.Subscriptions.Where(func(sub Subscription) bool { return len(sub.Schemas) > 0 }) {
		mappings := s.MappingsOf(sub.ID)
		for _, schema := range sub.Schemas {
			w := Wildcard{Schema: schema, Request: Request{Type: Standard, Method: Mirror}, Unsurveyed: true}
			if at := slices.IndexFunc(mappings, func(m Mapping) bool { return m.Source.Name.Schema == schema }); at >= 0 {
				w.Request.Target = `"` + strings.ReplaceAll(mappings[at].Target.Schema, `"`, `""`) + `".*`
			}
			sub.Wildcards = append(sub.Wildcards, w)
		}
		sub.Schemas = nil
		s.Subscriptions.Put(sub)
	}
	return nil
}
