package datastore

import (
	"context"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"millrace/engine/change"
)

// Outfitter carries over what an application needs of a database beside its rows.
type Outfitter interface {
	// Fittings describes those of a table.
	Fittings(ctx context.Context, table change.TableID) ([]Fitting, error)
	// Surroundings describes what some schemas hold apart from tables and their fittings.
	Surroundings(ctx context.Context, schemas []string) ([]Fitting, error)
	// Fit gives a table a fitting, unless it has one like it. It can take any time.
	// It fails with change.NotSupported if the database cannot have it, or its rows break it.
	Fit(ctx context.Context, table change.TableName, f Fitting) error
	// Advance takes each of a table's counters past its rows, and at least to the next value given for its column.
	Advance(ctx context.Context, table change.TableName, next map[string]int64) error
}

// Kind is a kind of Fitting, as people call it.
type Kind string

// The kinds that can be carried.
const (
	Sequence   Kind = "sequence"
	Index      Kind = "index"
	Counter    Kind = "identity"
	Default    Kind = "default"
	OnUpdate   Kind = "on update"
	Constraint Kind = "constraint"
	ForeignKey Kind = "foreign key"
)

// Kinds that are only listed.
const (
	// Domain is the rules of a column's type, which a like target got with the table.
	Domain Kind = "domain"
	// NextValue is how far a sequence has got, where that cannot be read.
	NextValue Kind = "next value"
)

// Carried lists the kinds that can be carried, each after the ones that it may need.
var Carried = []Kind{Sequence, Index, Constraint, Counter, Default, OnUpdate, ForeignKey}

// Fitting is something that a database has beside its tables' columns, keys and rows.
type Fitting struct {
	Kind Kind
	// Name is empty for what belongs to a column. Schema is set for what does not belong to a table.
	Name, Schema string
	Columns      []string
	// Native defines it to a like engine, in a way that only that engine's Fit knows.
	Native string
	// Portable is set if Columns and the following fields tell all that matters.
	Portable bool

	Unique bool
	// Next is what a Counter or a Sequence would give next; nil if that is not known.
	Next *int64
	// A Default or an OnUpdate has a Function, or else a Constant in its column's text.
	Function Function
	Constant []byte

	Parent     change.TableName
	References []string
	// OnDelete and OnUpdate are in SQL's words, or empty for no action.
	OnDelete, OnUpdate string

	// Obstacle, if set, says why it cannot be carried.
	Obstacle string
}

// Function is one that every engine has.
type Function string

// The functions.
const (
	Now     Function = "now"
	Today   Function = "today"
	NewUUID Function = "uuid"
)

var (
	functions = map[Function]*regexp.Regexp{
		Now:     regexp.MustCompile(`(?i)^\(*(now|(current|transaction|statement|clock)_timestamp|localtimestamp)(\(\d?\))?\)*$`),
		Today:   regexp.MustCompile(`(?i)^\(*(curdate|current_date)(\(\))?\)*$`),
		NewUUID: regexp.MustCompile(`(?i)^\(*(uuid|gen_random_uuid|(\w+\.)?uuid_generate_v[14])\(\)\)*$`),
	}
	numberLiteral = regexp.MustCompile(`^\(*(-?[\d.]+(e[-+]?\d+)?)\)*$`)
	mysqlString   = regexp.MustCompile(`^\(?(?:_\w+)?'((?:[^'\\]|''|\\.)*)'\)?$`)
	mysqlBits     = regexp.MustCompile(`^b'([01]+)'$`)
	mysqlEscapes  = strings.NewReplacer(`''`, `'`, `\'`, `'`, `\"`, `"`, `\\`, `\`, `\n`, "\n", `\r`, "\r", `\t`, "\t", `\0`, "\x00", `\Z`, "\x1a")
)

// ValueFitting returns a Default or an OnUpdate. It is Portable if its expression is a number or a Function.
func ValueFitting(kind Kind, column, expression string) Fitting {
	f := Fitting{Kind: kind, Columns: []string{column}, Native: expression}
	for function, spelling := range functions {
		if spelling.MatchString(expression) {
			f.Function, f.Portable = function, true
		}
	}
	if m := numberLiteral.FindStringSubmatch(expression); m != nil {
		f.Constant, f.Portable = []byte(m[1]), true
	}
	return f
}

// MySQLValueFitting is ValueFitting, and knows the other literals of MySQL's dialect.
func MySQLValueFitting(kind Kind, column, expression string) Fitting {
	f := ValueFitting(kind, column, expression)
	if m := mysqlString.FindStringSubmatch(expression); m != nil {
		f.Constant, f.Portable = []byte(mysqlEscapes.Replace(m[1])), true
	} else if m := mysqlBits.FindStringSubmatch(expression); m != nil {
		n, _ := new(big.Int).SetString(m[1], 2)
		f.Constant, f.Portable = n.FillBytes(make([]byte, (len(m[1])+7)/8)), true
	} else if digit, ok := map[string]string{"true": "1", "false": "0"}[strings.ToLower(expression)]; ok {
		f.Constant, f.Portable = []byte(digit), true
	}
	return f
}

// MySQL returns a function in MySQL's dialect, for a column with so many digits in its fractions of a second.
func (f Function) MySQL(precision int) string {
	return map[Function]string{Now: fmt.Sprintf("CURRENT_TIMESTAMP(%d)", precision), Today: "(CURDATE())", NewUUID: "(UUID())"}[f]
}

// Actions returns a foreign key's clauses for those.
func (f Fitting) Actions() (clauses string) {
	if f.OnDelete != "" {
		clauses += " ON DELETE " + f.OnDelete
	}
	if f.OnUpdate != "" {
		clauses += " ON UPDATE " + f.OnUpdate
	}
	return clauses
}

// ServedBy reports whether a table that has another fitting needs this one no more.
func (f Fitting) ServedBy(present Fitting) bool {
	indexes := func(f Fitting) bool { return f.Kind == Index || f.Kind == Constraint }
	alike := slices.Equal(f.Columns, present.Columns)
	switch f.Kind {
	case Counter, Default:
		return alike && (present.Kind == Counter || present.Kind == Default)
	case ForeignKey:
		return alike && present.Kind == ForeignKey && f.Parent == present.Parent && slices.Equal(f.References, present.References)
	case Index, Constraint: // an application may go by the name of one that a like engine can repeat
		return indexes(present) && (f.Native != "" && f.Name == present.Name || f.Native == "" && alike && present.Portable && (present.Unique || !f.Unique))
	}
	return alike && f.Kind == present.Kind
}
