package change

// Alteration is a set of changes to one table's definition, made in the order of the fields.
type Alteration struct {
	Table TableName
	// Before names the columns that the table is expected to have.
	Before []string
	// Retyped has columns under their present names, with their new types.
	Retyped []Column
	// Emptied has the rows deleted first, so that a new type need not take the old one's values.
	Emptied bool
	// Nullable names the columns that lose their NOT NULL.
	Nullable []string
	// Renamed takes effect all at once, so two columns can swap names.
	Renamed []Rename
	Added   []Addition
	// Overwrites lets a Fill replace the values in a column that exists. Otherwise those refuse the alteration.
	Overwrites bool
	// Name, if set, is the table's new name.
	Name TableName
}

// Rename gives a column another name.
type Rename struct{ From, To string }

// Addition is a new column, which can be NULL and has no default.
type Addition struct {
	Column
	// Fill is what the rows that exist get, as the target's text. Absent means NULL.
	Fill Value
	// Exists is set if someone has added the column already, so that only Fill is left to do.
	Exists bool
}

// Empty reports whether there is nothing to do.
func (a Alteration) Empty() bool {
	return len(a.Retyped)+len(a.Nullable)+len(a.Renamed)+len(a.Added) == 0 && a.Name == TableName{}
}
