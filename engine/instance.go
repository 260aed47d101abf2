package engine

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
)

// SQL Server's numbers for what is wrong with a new capture instance.
var (
	nullableIndex     = cdcCode(22838)
	keyTooWide        = cdcCode(22865)
	tooManyColumns    = cdcCode(22925)
	instanceExists    = cdcCode(22926)
	instanceNameLong  = cdcCode(22927)
	noSuchIndex       = cdcCode(22928)
	indexNotUnique    = cdcCode(22929)
	noSuchColumn      = cdcCode(22930)
	noSuchTable       = change.Code{Number: 22931, SQLState: "42P01"}
	badInstanceName   = cdcCode(22932)
	badRoleName       = cdcCode(22938)
	netNeedsKey       = cdcCode(22939)
	keyNotCaptured    = cdcCode(22943)
	tooManyInstances  = cdcCode(22962)
	badColumnList     = cdcCode(22965)
	tableInCDCSchema  = cdcCode(22974)
	reservedColumnUse = cdcCode(22975)
)

const (
	allInstances = "all"
	indexRule    = "@index_name must name a unique index on plain columns, without a condition."
	// A mask has 128 bytes, and a change table six columns of its own.
	maxCapturedColumns = 1024 - 6
	maxNetKeyColumns   = 14
	// FirstObjectID is the lowest object_id of a change table. A source's own stay below it for two billion objects.
	FirstObjectID = 2_000_000_100
)

// NewInstance is a request for a capture instance. What is empty or nil takes its default.
type NewInstance struct {
	Schema, Table, Name string
	Net                 *bool
	Role, Index         string
	// Columns is a list of names.
	Columns   string
	Filegroup string
}

func newInstance(state *catalog.State, d catalog.Datastore, table *change.Table, request NewInstance) (catalog.Instance, error) {
	i := catalog.Instance{
		ID: uuid.New(), Database: d.ID, Name: cmp.Or(request.Name, table.Name.Schema+"_"+table.Name.Name), ObjectID: FirstObjectID,
		Table: table.ID, Source: table.Name, Definition: table,
		Role: request.Role, Filegroup: request.Filegroup, Created: time.Now(),
	}
	siblings := 0
	for _, other := range state.InstancesOf(d.ID) {
		if i.ObjectID = other.ObjectID + 1; other.Table == table.ID {
			siblings++
		}
	}
	switch other, taken := state.Instance(d.ID, i.Name); {
	case utf8.RuneCountInString(i.Name) > catalog.MaxInstanceName:
		return i, instanceNameLong.Errorf("the capture instance name %s is longer than %d characters", i.Name, catalog.MaxInstanceName).Hintf("Give a shorter @capture_instance.")
	case strings.ContainsFunc(i.Name, unicode.IsControl) || strings.EqualFold(i.Name, allInstances):
		return i, badInstanceName.Errorf("%q is not a valid name for a capture instance", i.Name).Hintf("Give another @capture_instance.")
	case taken:
		return i, instanceExists.Errorf("there is already a capture instance %s, for %s", other.Name, other.Source).Hintf("Give another @capture_instance.")
	case siblings >= 2:
		return i, tooManyInstances.Errorf("%s already has two capture instances", table.Name).Hintf("Remove one with sp_cdc_disable_table.")
	}
	if i.Role != "" {
		trial := *state // a State is copied on write
		if err := trial.EnsureRole(d.ID, i.Role); err != nil {
			return i, badRoleName.Errorf("@role_name cannot be a gating role: %s", change.Explain(err).Message).Hintf("Give a role, a new name, or NULL for none.")
		}
	}

	index, err := identifyingIndex(table, request.Index)
	if err != nil {
		return i, err
	}
	if i.Columns, err = capturedColumns(table, request.Columns); err != nil {
		return i, err
	}
	if i.Index, i.Net = index.Name, len(index.Columns) > 0; request.Net != nil {
		i.Net = *request.Net
	}
	return i, setKey(&i, index)
}

// identifyingIndex returns the named unique index, or else the primary key if there is one.
func identifyingIndex(table *change.Table, name string) (change.Index, error) {
	var names []string
	for _, index := range table.Unique {
		if name == "" && index.Primary {
			return index, nil
		}
		names = append(names, index.Name)
	}
	if name == "" {
		return change.Index{}, nil
	}
	found, err := word{text: name}.pick(names)
	if found == "" {
		return change.Index{}, cmp.Or(err, error(noSuchIndex.Errorf("%s has no index %s", table.Name, name).Hintf(indexRule)))
	}
	index := table.Unique[slices.Index(names, found)]
	for _, at := range index.Columns {
		if c := table.Columns[at]; !c.NotNull {
			return index, nullableIndex.Errorf("column %s of index %s can be NULL, so the index does not identify a row", c.Name, found).Hintf("Make the column NOT NULL.")
		}
	}
	return index, nil
}

var (
	listItem   = regexp.MustCompile(`"(?:[^"]|"")+"|\[(?:[^\]]|\]\])+\]|[^\s,"\[][^\s,]*`)
	listSyntax = regexp.MustCompile(`^[\s,]*(?:(?:` + listItem.String() + `)(?:[\s,]+|$))*$`)
)

// capturedColumns returns the columns in a list, or all of them, in the table's order.
func capturedColumns(table *change.Table, list string) ([]change.Column, error) {
	if !listSyntax.MatchString(list) {
		return nil, badColumnList.Errorf("@captured_column_list has a quote or a bracket that is not closed").Hintf("Write names with commas between them, as in 'id, [unit price]'.")
	}
	var names, chosen []string
	for _, c := range table.Columns {
		names = append(names, c.Name)
	}
	for _, item := range listItem.FindAllString(list, -1) {
		w := parseWord(item)
		w.quoted = w.quoted && item[0] == '"' // brackets do not make case matter
		name, err := w.pick(names)
		if name == "" {
			return nil, cmp.Or(err, error(noSuchColumn.Errorf("%s has no column %.200s", table.Name, w.text).Hintf("It has %s.", strings.Join(names, ", "))))
		}
		chosen = append(chosen, name)
	}
	columns := slices.DeleteFunc(slices.Clone(table.Columns), func(c change.Column) bool { return len(chosen) > 0 && !slices.Contains(chosen, c.Name) })
	for at, c := range columns {
		if catalog.NameClashes(columns, at) {
			return nil, reservedColumnUse.Errorf("the name of column %s would clash with another in the change table", c.Name).Hintf("Leave it out of @captured_column_list, or rename it.")
		}
		if c.Encoding == change.PostgresBinary {
			columns[at].Encoding = change.PostgresText // a captured source streams text
		}
	}
	if len(columns) > maxCapturedColumns {
		return nil, tooManyColumns.Errorf("a capture instance can have %d columns, and this would have %d", maxCapturedColumns, len(columns)).Hintf("Name fewer in @captured_column_list.")
	}
	return columns, nil
}

func setKey(i *catalog.Instance, index change.Index) error {
	for _, at := range index.Columns {
		column := i.Definition.Columns[at]
		captured := slices.IndexFunc(i.Columns, func(c change.Column) bool { return c.ID == column.ID && c.Generated == "" })
		if captured < 0 && i.Net {
			return keyNotCaptured.Errorf("net changes need the key column %s, which would not be captured", column.Name).
				Hintf("Put it in @captured_column_list, or pass @supports_net_changes = 0. A generated column is never captured.")
		} else if captured < 0 {
			i.Key = nil
			return nil
		}
		i.Key = append(i.Key, captured)
	}
	switch {
	case i.Net && len(i.Key) == 0:
		return netNeedsKey.Errorf("net changes need a key, and %s has no primary key", i.Source).Hintf("Give @index_name, or pass @supports_net_changes = 0.")
	case i.Net && len(i.Key) > maxNetKeyColumns:
		return keyTooWide.Errorf("net changes take a key of at most %d columns", maxNetKeyColumns).Hintf("Give another @index_name, or pass @supports_net_changes = 0.")
	}
	return nil
}
