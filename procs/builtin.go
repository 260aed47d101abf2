package procs

import (
	"slices"

	"millrace/engine"
)

// topic is a heading of the reference page's index, and what stands under it, in the order in which a user meets it.
type topic struct {
	title string
	procs []Proc
	views []View
}

// New returns the procedures, views and functions of an instance.
func New(eng *engine.Engine) *Registry {
	cat := eng.Catalog
	topics := []topic{
		{"Databases", slices.Concat(datastoreProcs(eng), databaseProcs(eng)), append([]View{datastoresView(eng)}, systemViews(eng)...)},
		{"Subscriptions", subscriptionProcs(eng), []View{subscriptionsView(eng), refreshOrderView(eng), eventsView(eng), throughputView(eng)}},
		{"Table mappings", mappingProcs(eng), []View{tableMappingsView(eng)}},
		{"Columns and conflicts", expressionProcs(eng), []View{columnMappingsView(eng), derivedColumnsView(eng), conflictsView(eng)}},
		{"Change tables", slices.Concat(captureProcs(eng), captureHelpProcs(eng)), captureViews(eng)},
		{"Capture and cleanup jobs", jobProcs(eng), jobViews(eng)},
		{"Logins and roles", slices.Concat(loginProcs(cat), principalProcs(cat)), securityViews(cat)},
	}
	var procs []Proc
	var views []View
	for _, t := range topics {
		procs, views = append(procs, t.procs...), append(views, t.views...)
	}
	r := NewRegistry(cat, procs, views)
	r.engine, r.topics, r.functions = eng, topics, slices.Concat(lsnFunctions(eng), objectFunctions(eng))
	return r
}
