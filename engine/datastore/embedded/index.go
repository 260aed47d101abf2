package embedded

import (
	"context"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/change"
)

const maxIndexes = 64

var errIndexKind = change.NotSupported.Errorf("an embedded table has only plain and unique indexes on columns").
	Hintf("To index an expression, make it a generated column.")

// index is one index, as the SQL engine sees it.
type index struct {
	def      *indexDef
	table    *tableDef
	database string
}

var _ sql.OrderedIndex = index{}

func (i index) ID() string                               { return i.def.Name }
func (i index) Database() string                         { return i.database }
func (i index) Table() string                            { return i.table.Name.Name }
func (i index) IsUnique() bool                           { return i.def.Unique }
func (i index) Comment() string                          { return i.def.Comment }
func (index) IsSpatial() bool                            { return false }
func (index) IsFullText() bool                           { return false }
func (index) IsVector() bool                             { return false }
func (index) IsGenerated() bool                          { return false }
func (index) IndexType() string                          { return "BTREE" }
func (index) CanSupport(*sql.Context, ...sql.Range) bool { return true }
func (index) CanSupportOrderBy(sql.Expression) bool      { return false }
func (i index) CoversColumns([]string) bool              { return i.def == &i.table.Primary }
func (i index) Reversible(*sql.Context) bool             { return !i.def.partial() }

func (i index) Order(*sql.Context) sql.IndexOrder {
	if i.def.partial() {
		return sql.IndexOrderNone
	}
	return sql.IndexOrderAsc
}

func (i index) Expressions() (all []string) {
	for _, c := range i.def.columns {
		all = append(all, i.Table()+"."+i.table.Columns[c].Name)
	}
	return all
}

func (i index) ColumnExpressionTypes(*sql.Context) (all []sql.ColumnExpressionType) {
	for p, expression := range i.Expressions() {
		all = append(all, sql.ColumnExpressionType{Expression: expression, Type: i.table.Columns[i.def.columns[p]].typ})
	}
	return all
}

func (i index) PrefixLengths() (all []uint16) {
	if i.def.partial() {
		for _, p := range i.def.Parts {
			all = append(all, uint16(p.Length))
		}
	}
	return all
}

func (t *table) GetIndexes(*sql.Context) (all []sql.Index, _ error) {
	def := t.def()
	for _, i := range def.allIndexes() {
		all = append(all, index{i, def, t.schema.Name()})
	}
	secondary := all[len(all)-len(def.Indexes):]
	slices.SortFunc(secondary, func(a, b sql.Index) int { return strings.Compare(a.ID(), b.ID()) })
	return all, nil
}

// PreciseMatch lets the engine drop a filter, since a scan tests each row against the lookup's ranges.
// But the range that it makes of "<> 0.5" is every value, which is right only for integers.
func (t *table) PreciseMatch() bool {
	def := t.def()
	for _, index := range def.allIndexes() {
		for _, i := range index.columns {
			if typ := def.Columns[i].typ; types.IsDecimal(typ) || types.IsFloat(typ) {
				return false
			}
		}
	}
	return true
}

func (t *table) IndexedAccess(*sql.Context, sql.IndexLookup) sql.IndexedTable { return t }

func (t *table) LookupPartitions(_ *sql.Context, lookup sql.IndexLookup) (sql.PartitionIter, error) {
	return sql.PartitionsToPartitionIter(partition{lookup}), nil
}

func (t *table) CreateIndex(ctx *sql.Context, def sql.IndexDef) error {
	if def.IsFullText() || def.IsSpatial() || def.IsVector() || def.Predicate != nil {
		return errIndexKind
	}
	return t.alter(ctx, func(tx *txn, next *tableDef) error {
		added := indexDef{Name: def.Name, Unique: def.IsUnique(), Comment: def.Comment}
		for _, c := range def.Columns {
			i := next.columnNamed(c.Name)
			if c.Expression != nil {
				return errIndexKind
			} else if i < 0 {
				return sql.ErrKeyColumnDoesNotExist.New(c.Name)
			}
			added.Parts = append(added.Parts, part{next.Columns[i].ID, int(c.Length)})
		}
		if added.Name == "" {
			added.Name, _ = sql.GenerateMySqlIndexName(ctx, def, t) // fails only as GetIndexes does
		}
		if err := next.checkIndexName(added.Name); err != nil {
			return err
		}
		if len(next.Indexes) >= maxIndexes {
			return change.LimitExceeded.Errorf("%s has %d indexes, which is the most that a table can", next.Name, maxIndexes).Hintf("Drop one first.")
		}
		next.Indexes = append(next.Indexes, added)
		if err := next.complete(); err != nil {
			return err
		}
		return tx.fillIndex(ctx, next, &next.Indexes[len(next.Indexes)-1])
	})
}

func (t *tableDef) checkIndexName(name string) error {
	if t.indexNamed(name) != nil || strings.EqualFold(name, primaryName) {
		return sql.ErrDuplicateKey.New(name)
	}
	return checkName("index", name)
}

func (tx *txn) fillIndex(ctx context.Context, t *tableDef, index *indexDef) error {
	k, stage := tx.db.keys, tx.db.newStage(&index.Storage)
	defer stage.close()
	err := t.eachRow(ctx, &tx.View, k, func(r *row) error {
		entry, unique, err := t.entry(k, index, r)
		if unique && err == nil {
			var holder []byte
			if holder, err = stage.Get(entry); holder != nil {
				err = t.checkFree(tx, k, index, holder)
			}
		}
		if err == nil {
			stage.Put(entry, r.key)
		}
		return err
	})
	if err != nil {
		return err
	}
	return tx.adopt(stage)
}

func (t *table) ShouldBuildIndex(*sql.Context, sql.IndexDef) (bool, error) { return false, nil }

// BuildIndex has nothing left to do. Without it, the engine would rewrite the table for a unique index.
func (t *table) BuildIndex(*sql.Context, sql.IndexDef) (sql.RowInserter, error) {
	return builtIndex{}, nil
}

type builtIndex struct{}

func (builtIndex) StatementBegin(*sql.Context)              {}
func (builtIndex) DiscardChanges(*sql.Context, error) error { return nil }
func (builtIndex) StatementComplete(*sql.Context) error     { return nil }
func (builtIndex) Insert(*sql.Context, sql.Row) error       { return nil }
func (builtIndex) Close(*sql.Context) error                 { return nil }

func (t *tableDef) secondary(name string) (int, error) {
	i := slices.IndexFunc(t.Indexes, func(index indexDef) bool { return strings.EqualFold(index.Name, name) })
	if i < 0 {
		return 0, sql.ErrIndexNotFound.New(name)
	}
	return i, nil
}

func (t *table) DropIndex(ctx *sql.Context, name string) error {
	return t.alter(ctx, func(_ *txn, next *tableDef) error {
		i, err := next.secondary(name)
		if err == nil {
			next.Indexes = slices.Delete(next.Indexes, i, i+1)
		}
		return err
	})
}

func (t *table) RenameIndex(ctx *sql.Context, from, to string) error {
	return t.alter(ctx, func(_ *txn, next *tableDef) error {
		i, err := next.secondary(from)
		if err == nil && !strings.EqualFold(from, to) {
			err = next.checkIndexName(to)
		}
		if err == nil {
			next.Indexes[i].Name = to
		}
		return err
	})
}

// pruneIndexes takes dropped columns out of a draft's indexes, and lengths off columns that are no longer strings.
func (t *tableDef) pruneIndexes() {
	for i := range t.Indexes {
		var kept []part
		for _, p := range t.Indexes[i].Parts {
			c := t.columnWithID(p.Column)
			if c < 0 {
				continue
			}
			if typ, err := t.Columns[c].Type.Parse(); err == nil && !types.IsText(typ) {
				p.Length = 0
			}
			kept = append(kept, p)
		}
		t.Indexes[i].Parts = kept
	}
	t.Indexes = slices.DeleteFunc(t.Indexes, func(index indexDef) bool { return len(index.Parts) == 0 })
}
