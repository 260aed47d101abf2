package codec

import (
	"context"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"millrace/engine/change"
)

// Type is a column's type as it is stored.
type Type struct {
	// Name is as a column definition spells it, but for an enum or a set, whose Labels are kept apart.
	Name      string   `json:"name"`
	Labels    []string `json:"labels,omitzero"`
	Collation string   `json:"collation,omitzero"`
	SRID      *uint32  `json:"srid,omitzero"`
}

// DescribeType returns the stored form of t. Text with no collation of its own gets the table's.
func DescribeType(t sql.Type, table sql.CollationID) (Type, error) {
	if t.Type() == sqltypes.Null {
		return Type{}, change.NotSupported.Errorf("an embedded table cannot have a column of type %s", t).Hintf("Give the column another type.")
	}
	stored := Type{Name: t.String()}
	if collated, ok := t.(sql.TypeWithCollation); ok {
		collation := collated.Collation()
		if stored.Name = collated.StringWithTableCollation(collation); collation == sql.Collation_Unspecified {
			collation = table
		}
		if collation.Sorter() == nil || collation.CharacterSet().Encoder() == nil {
			return Type{}, change.NotSupported.Errorf("the collation %s is not supported", collation.Name()).
				Hintf("Use utf8mb4_0900_bin, or utf8mb4_0900_ai_ci to ignore case.")
		}
		stored.Collation = collation.Name()
	}
	switch t := t.(type) {
	case sql.EnumType:
		stored.Name, stored.Labels = "enum", t.Values()
	case sql.SetType:
		stored.Name, stored.Labels = "set", t.Values()
	case sql.SpatialColumnType:
		if srid, defined := t.GetSpatialTypeSRID(); defined {
			stored.SRID = &srid
		}
	}
	return stored, nil
}

// Parse reverses DescribeType.
func (t Type) Parse() (sql.Type, error) {
	collation, err := sql.ParseCollation("", t.Collation, false)
	if err != nil {
		return nil, err
	}
	switch t.Name {
	case "enum":
		return types.CreateEnumType(t.Labels, collation)
	case "set":
		return types.CreateSetType(t.Labels, collation)
	}
	text := t.Name
	if t.Collation != "" && collation != sql.Collation_binary {
		text += " COLLATE " + collation.Name()
	}
	parsed, err := planbuilder.ParseColumnTypeString(context.Background(), text)
	if spatial, ok := parsed.(sql.SpatialColumnType); ok && t.SRID != nil {
		return spatial.SetSRID(*t.SRID), nil
	}
	return parsed, err
}
