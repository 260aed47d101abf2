// Package datastore is the contract between the engine and a kind of datastore, which is a [Database] or
// a [Feed]. All that is particular to one kind lives in a package below this one.
//
// A source gives each commit once, in a snapshot or in the stream after it. A target commits
// changes together with their bookmark, or neither.
//
// Errors are *change.Error. One with the code change.Unreachable is passing, and the engine
// tries again; any other stops the work until a person acts.
package datastore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"millrace/engine/change"
)

// Datastore is what every kind has. It connects when first used, and is safe for concurrent use.
type Datastore interface {
	Target

	// URL returns the address without its secrets.
	URL() string
	// Identify returns a text that two datastores share just when they are the same one.
	Identify(ctx context.Context) (string, error)
	// Check tests each prerequisite of a role.
	Check(ctx context.Context, role Role) ([]Prerequisite, error)
	// Tables lists the tables that a name can refer to.
	Tables(ctx context.Context) (Listing, error)
	// Describe returns the present definitions of tables. One that is gone is left out.
	Describe(ctx context.Context, tables []change.TableID) (map[change.TableID]*change.Table, error)
	Close()
}

// Database is a Datastore that holds rows. It can be a source too, and be verified and cut over to.
type Database interface {
	Datastore
	Source
	Outfitter

	// Indexes names all of a table's indexes, of which a definition has only those that identify rows.
	Indexes(ctx context.Context, table change.TableID) ([]string, error)
	// HasRows reports whether a table holds any row.
	HasRows(ctx context.Context, table change.TableName) (bool, error)
	// View freezes what some tables hold. They may not be alterable until it is closed.
	View(ctx context.Context, tables []change.TableName) (View, error)
	// OpenWriter connects on behalf of a subscription.
	OpenWriter(ctx context.Context, subscription uuid.UUID) (Writer, error)
}

// Role is a use to which a datastore can be put.
type Role string

// The roles.
const (
	AsSource Role = "source"
	AsTarget Role = "target"
)

// Prerequisite is one thing that a role needs of a datastore.
type Prerequisite struct {
	Role Role
	Name string
	Met  bool
	// Detail is what was found.
	Detail string
	// Cure is the statement that meets it.
	Cure string
}

// Require returns an error that names each prerequisite of role that the datastore does not meet, so that one
// restart can meet them all. It has only the first cure, since MySQL's clients cut a message at 512 bytes.
func Require(ctx context.Context, d Datastore, role Role) error {
	all, err := d.Check(ctx, role)
	if err != nil {
		return err
	}
	unmet := slices.DeleteFunc(all, func(p Prerequisite) bool { return p.Met })
	if len(unmet) == 0 {
		return nil
	}
	var details []string
	for _, p := range unmet {
		details = append(details, p.Detail)
	}
	cure := fmt.Sprintf("Run on the %s: %s", role, unmet[0].Cure)
	if advice, ok := strings.CutPrefix(unmet[0].Cure, "-- "); ok {
		cure = fmt.Sprintf("On the %s, %s.", role, advice)
	}
	if len(unmet) > 1 {
		cure = "sp_cdc_check_datastore gives every cure; here is the first. " + cure
	}
	code := map[Role]change.Code{AsSource: change.SourceNotReady, AsTarget: change.TargetNotReady}[role]
	return code.Errorf("the %s is not ready: %s", role, strings.Join(details, "; ")).Hintf("%s", cure)
}

// DescribeNamed returns the definitions of those of some tables that exist.
func DescribeNamed(ctx context.Context, db Datastore, names []change.TableName) (map[change.TableName]*change.Table, error) {
	listing, err := db.Tables(ctx)
	if err != nil {
		return nil, err
	}
	listed := map[change.TableName]Listed{}
	for _, t := range listing.Tables {
		listed[t.Name] = t
	}
	var ids []change.TableID
	for _, name := range names {
		if t, ok := listed[name]; ok {
			ids = append(ids, t.ID)
		}
	}
	tables, err := db.Describe(ctx, ids)
	if err != nil {
		return nil, err
	}
	named := map[change.TableName]*change.Table{}
	for _, name := range names {
		t, exists := listed[name]
		if named[name] = tables[t.ID]; exists && named[name] == nil {
			return nil, change.InvalidArgument.Errorf("%s %s", name, t.Unmappable).Hintf("Only tables can be mapped.")
		}
	}
	return named, nil
}

// Listing is what a datastore holds.
type Listing struct {
	DefaultSchema string
	// Lowers is set if the engine takes an unquoted name to be in lower case.
	Lowers  bool
	Schemas []string
	Tables  []Listed
}

// Listed is one table in a Listing.
type Listed struct {
	ID   change.TableID
	Name change.TableName
	// Unmappable, if set, says why it cannot be a mapping's source, as for a view or a
	// partition. It completes a sentence that begins with the name. 'schema.*' leaves these out.
	Unmappable string
	View       bool
}

// Notify passes on a remark about work in progress.
type Notify func(text string)
