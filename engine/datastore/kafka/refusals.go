package kafka

import (
	"context"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// ErrNoSource refuses to read changes from Kafka.
var ErrNoSource = change.NotSupported.Errorf("a Kafka datastore can only be a target").
	Hintf("Capture changes in a PostgreSQL, MySQL, MariaDB or embedded database.")

// ErrNoRows refuses what needs a table.
var ErrNoRows = change.NotSupported.Errorf("a Kafka topic holds a record of each change, and no rows to look at or update").
	Hintf("That needs a database as the target.")

// noSource is the part of the contract that is for databases alone. The engine refuses such uses before they come here.
type noSource struct{}

func (noSource) UseText(bool)                                    {}
func (noSource) Leftovers() string                               { return "" }
func (noSource) Release(context.Context, datastore.Notify) error { return nil }
func (noSource) Publish(context.Context, []change.TableID, datastore.Notify) error {
	return ErrNoSource
}
func (noSource) Stream(context.Context, change.Position, datastore.Sink) error { return ErrNoSource }
func (noSource) Mark(context.Context, string) error                            { return ErrNoSource }
func (noSource) Retained(context.Context) (int64, error)                       { return 0, ErrNoSource }
func (noSource) HasRows(context.Context, change.TableName) (bool, error)       { return false, ErrNoRows }
func (noSource) View(context.Context, []change.TableName) (datastore.View, error) {
	return nil, ErrNoRows
}
func (noSource) Fit(context.Context, change.TableName, datastore.Fitting) error    { return ErrNoRows }
func (noSource) Advance(context.Context, change.TableName, map[string]int64) error { return ErrNoRows }

func (noSource) PublishWhole(context.Context, []change.TableID, datastore.Notify) error {
	return ErrNoSource
}

func (noSource) Retain(context.Context, []change.TableID, []change.TableID, datastore.Notify) error {
	return ErrNoSource
}

func (noSource) Pin(context.Context, datastore.Notify) (change.Position, error) {
	return change.Position{}, ErrNoSource
}

func (noSource) Snapshot(context.Context, datastore.Notify) (datastore.Snapshot, error) {
	return nil, ErrNoSource
}

func (noSource) Types(context.Context, []change.TableID) ([]datastore.UserType, error) {
	return nil, ErrNoSource
}

func (noSource) Sizes(context.Context, []change.TableID) (map[change.TableID]datastore.Size, error) {
	return nil, ErrNoSource
}

func (noSource) Fittings(context.Context, change.TableID) ([]datastore.Fitting, error) {
	return nil, ErrNoRows
}

func (noSource) Surroundings(context.Context, []string) ([]datastore.Fitting, error) {
	return nil, ErrNoRows
}

// noRows is likewise for a writer.
type noRows struct{}

func (noRows) Apply(context.Context, []change.Change) error                    { return ErrNoRows }
func (noRows) ApplyNet(context.Context, []datastore.Net) error                 { return ErrNoRows }
func (noRows) SetAll(context.Context, *change.Table, change.Row) error         { return ErrNoRows }
func (noRows) Load(context.Context, *change.Table, datastore.Rows) error       { return ErrNoRows }
func (noRows) Search(context.Context, datastore.Search) ([]change.Row, error)  { return nil, ErrNoRows }
func (noRows) Spellings(context.Context, datastore.Spelling) ([]string, error) { return nil, ErrNoRows }

func (noRows) Find(context.Context, *change.Table, []change.Row, bool) ([]change.Row, error) {
	return nil, ErrNoRows
}
