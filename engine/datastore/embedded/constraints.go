package embedded

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
)

// foreignKey goes by names, as the engine does: with its checks off, the parent need not exist.
type foreignKey struct {
	Name          string                          `json:"name"`
	Columns       []string                        `json:"columns"`
	Parent        change.TableName                `json:"parent"`
	ParentColumns []string                        `json:"parent_columns"`
	OnUpdate      sql.ForeignKeyReferentialAction `json:"on_update"`
	OnDelete      sql.ForeignKeyReferentialAction `json:"on_delete"`
	Match         sql.ForeignKeyMatchType         `json:"match,omitzero"`
	Resolved      bool                            `json:"resolved"`
}

func (s schema) constraint(child *tableDef, key foreignKey) sql.ForeignKeyConstraint {
	return sql.ForeignKeyConstraint{
		Name: key.Name, Database: s.engineName(child.Name.Schema), Table: child.Name.Name, Columns: slices.Clone(key.Columns),
		ParentDatabase: s.engineName(key.Parent.Schema), ParentTable: key.Parent.Name, ParentColumns: slices.Clone(key.ParentColumns),
		OnUpdate: key.OnUpdate, OnDelete: key.OnDelete, MatchType: key.Match, IsResolved: key.Resolved,
	}
}

func (s schema) foreignKey(defs *definitions, c sql.ForeignKeyConstraint) (foreignKey, error) {
	given, ours := s.sibling(c.ParentDatabase)
	parent, exists := defs.schema(given)
	if !ours {
		return foreignKey{}, change.NotSupported.Errorf("foreign key %s refers to another database", c.Name).Hintf("Keep both tables in one database.")
	} else if !exists {
		return foreignKey{}, errNoSchema(given)
	}
	return foreignKey{
		Name: c.Name, Columns: slices.Clone(c.Columns), Parent: change.TableName{Schema: parent, Name: c.ParentTable}, ParentColumns: slices.Clone(c.ParentColumns),
		OnUpdate: c.OnUpdate, OnDelete: c.OnDelete, Match: c.MatchType, Resolved: c.IsResolved,
	}, nil
}

func (t *tableDef) foreignKeyNamed(name string) int {
	return slices.IndexFunc(t.ForeignKeys, func(key foreignKey) bool { return strings.EqualFold(key.Name, name) })
}

func byName(a, b sql.ForeignKeyConstraint) int { return strings.Compare(a.Name, b.Name) }

func (t *table) GetDeclaredForeignKeys(*sql.Context) (all []sql.ForeignKeyConstraint, _ error) {
	def := t.def()
	for _, key := range def.ForeignKeys {
		all = append(all, t.schema.constraint(def, key))
	}
	slices.SortFunc(all, byName)
	return all, nil
}

func (t *table) GetReferencedForeignKeys(ctx *sql.Context) (all []sql.ForeignKeyConstraint, err error) {
	defs, err := t.schema.definitions(ctx)
	if err != nil {
		return nil, err
	}
	for child, key := range defs.referrers(t.def()) {
		all = append(all, t.schema.constraint(child, key))
	}
	slices.SortFunc(all, byName)
	return all, nil
}

// referrers yields the foreign keys that refer to a table.
func (d *definitions) referrers(parent *tableDef) iter.Seq2[*tableDef, foreignKey] {
	return func(yield func(*tableDef, foreignKey) bool) {
		name := folded(parent.Name)
		for _, child := range d.tables {
			for _, key := range child.ForeignKeys {
				if folded(key.Parent) == name && !yield(child, key) {
					return
				}
			}
		}
	}
}

// referrerElsewhere finds a foreign key from another schema, where the engine does not look before it empties or drops a table.
func (d *definitions) referrerElsewhere(ctx *sql.Context, parent *tableDef) (_ *tableDef, name string) {
	if checked, _ := ctx.GetSessionVariable(ctx, "foreign_key_checks"); checked == int8(0) {
		return nil, ""
	}
	for child, key := range d.referrers(parent) {
		if child.Name.Schema != parent.Name.Schema {
			return child, key.Name
		}
	}
	return nil, ""
}

// checkStillReferable refuses a definition that takes away the index by which a foreign key finds its parents.
func (d *definitions) checkStillReferable(old, next *tableDef) error {
	for _, key := range d.referrers(old) {
		serves := func(index *indexDef) bool {
			return slices.EqualFunc(index.Parts[:min(len(index.Parts), len(key.ParentColumns))], key.ParentColumns, func(p part, name string) bool {
				i := old.columnWithID(p.Column)
				return i >= 0 && strings.EqualFold(old.Columns[i].Name, name)
			})
		}
		if at := slices.IndexFunc(old.allIndexes(), serves); at >= 0 && !slices.ContainsFunc(next.allIndexes(), serves) {
			return sql.ErrForeignKeyDropIndex.New(old.allIndexes()[at].Name, key.Name)
		}
	}
	return nil
}

func (t *table) CreateIndexForForeignKey(ctx *sql.Context, def sql.IndexDef) error {
	return t.CreateIndex(ctx, def)
}

func (t *table) AddForeignKey(ctx *sql.Context, c sql.ForeignKeyConstraint) error {
	return t.alter(ctx, func(tx *txn, next *tableDef) error {
		for _, other := range tx.defs.tables {
			if other.Name.Schema == next.Name.Schema && other.foreignKeyNamed(c.Name) >= 0 {
				return sql.ErrForeignKeyDuplicateName.New(c.Name)
			}
		}
		key, err := t.schema.foreignKey(tx.defs, c)
		next.ForeignKeys = append(next.ForeignKeys, key)
		return err
	})
}

func (t *table) DropForeignKey(ctx *sql.Context, name, _, _ string) error {
	return t.alter(ctx, func(_ *txn, next *tableDef) error {
		i := next.foreignKeyNamed(name)
		if i < 0 {
			return sql.ErrForeignKeyNotFound.New(name, next.Name.Name)
		}
		next.ForeignKeys = slices.Delete(next.ForeignKeys, i, i+1)
		return nil
	})
}

func (t *table) UpdateForeignKey(ctx *sql.Context, name string, c sql.ForeignKeyConstraint) error {
	return t.alter(ctx, func(tx *txn, next *tableDef) (err error) {
		i := next.foreignKeyNamed(name)
		if i < 0 {
			return sql.ErrForeignKeyNotFound.New(name, next.Name.Name)
		}
		next.ForeignKeys[i], err = t.schema.foreignKey(tx.defs, c)
		return err
	})
}

func (t *tableDef) checkNamed(name string) int {
	return slices.IndexFunc(t.Checks, func(c checkDef) bool { return strings.EqualFold(c.Name, name) })
}

func (t *table) GetChecks(*sql.Context) (all []sql.CheckDefinition, _ error) {
	for _, c := range t.def().Checks {
		all = append(all, sql.CheckDefinition{Name: c.Name, CheckExpression: c.Expression, Enforced: c.Enforced})
	}
	return all, nil
}

func (t *table) CreateCheck(ctx *sql.Context, check *sql.CheckDefinition) error {
	return t.alter(ctx, func(_ *txn, next *tableDef) error {
		name := check.Name
		for n := 1; check.Name == "" && (name == "" || next.checkNamed(name) >= 0); n++ {
			name = fmt.Sprintf("%s_chk_%d", next.Name.Name, n)
		}
		if next.checkNamed(name) >= 0 {
			return sql.ErrDuplicateCheckName.New(name)
		}
		next.Checks = append(next.Checks, checkDef{name, check.CheckExpression, check.Enforced})
		return nil
	})
}

// DropCheck takes a check that is gone already: DROP COLUMN asks once for each mention of the column.
func (t *table) DropCheck(ctx *sql.Context, name string) error {
	return t.alter(ctx, func(_ *txn, next *tableDef) error {
		next.Checks = slices.DeleteFunc(next.Checks, func(c checkDef) bool { return strings.EqualFold(c.Name, name) })
		return nil
	})
}
