package engine

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"millrace/catalog"
	"millrace/engine/datastore"
)

var logLevels = map[catalog.Severity]slog.Level{catalog.Info: slog.LevelInfo, catalog.Warning: slog.LevelWarn, catalog.Error: slog.LevelError}

// report records an event, and logs it.
func (e *Engine) report(event catalog.Event) {
	attrs := slices.DeleteFunc([]slog.Attr{
		slog.String("datastore", event.Datastore), slog.String("subscription", event.Subscription), slog.String("table", event.SourceTable),
	}, func(a slog.Attr) bool { return a.Value.String() == "" })
	e.Logger.LogAttrs(context.Background(), logLevels[event.Severity], event.Message, attrs...)
	e.vitals.reported(e.Catalog.State(), event)
	e.logFailure("record an event", e.Catalog.Record(event))
}

func (e *Engine) logFailure(action string, err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		e.Logger.Error("cannot "+action, "error", err)
	}
}

func (e *Engine) reportOn(s *store, severity catalog.Severity, message string) {
	e.report(catalog.Event{Datastore: e.Catalog.State().DatastoreWithID(s.id).Name, Severity: severity, Message: message})
}

// noteFor takes the remarks of work that no client is waiting for.
func (e *Engine) noteFor(s *store) datastore.Notify {
	return func(text string) { e.reportOn(s, catalog.Info, text) }
}

func (e *Engine) note(sub catalog.Subscription, table, message string) {
	e.report(catalog.Event{Subscription: sub.Name, SubscriptionID: sub.ID, SourceTable: table, Severity: catalog.Info, Message: message})
}

func (e *Engine) noteEach(sub subscription, mappings []catalog.Mapping, done string) {
	for _, m := range mappings {
		e.note(sub.Subscription, m.Source.Name.String(), done)
	}
}

// tell passes on the remarks of a call that has succeeded.
func tell(remarks []string, notify datastore.Notify) {
	for _, remark := range remarks {
		notify(remark)
	}
}
