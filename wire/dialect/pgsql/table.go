package pgsql

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	pg "github.com/pganalyze/pg_query_go/v6"

	"millrace/wire/dialect/pgtypes"
)

// table is one mention of one of the SQL engine's tables.
type table struct {
	*binder
	sql.Table
	*relation
	schema  sql.Schema
	columns []column
	indexes []index
}

type index struct {
	sql.Index
	columns []int
}

// storedColumns converts a value only when it is read, so a column that a query does not name costs nothing.
func (b *binder) storedColumns(r *relation, schema sql.Schema, oid uint32) (columns []column) {
	for i, stored := range schema {
		t := pgtypes.ColumnOf(stored)
		if oid != 0 {
			t.Table, t.Number = oid, int16(i+1)
		}
		e := b.slot(r, i, stored.Name, &expr{Column: t})
		if _, own := stored.Type.(pgtypes.Column); !own {
			e.eval = func() Value {
				if r.row == nil {
					return nil
				}
				return must(t.FromEngine(b.Env.Ctx, stored.Type, r.row[i]))
			}
		}
		columns = append(columns, column{e, stored.Name})
	}
	return columns
}

func (b *binder) tableSource(found Relation, alias *pg.Alias) *source {
	ctx := b.Env.Ctx
	t := &table{binder: b, Table: found.Table, relation: new(relation), schema: found.Table.Schema(ctx)}
	t.columns = b.storedColumns(t.relation, t.schema, found.OID)
	src := b.leaf(t.relation, t.columns, found.Name, alias, nil)
	src.table, src.plan = t, func(conditions []*expr) scan { return t.read(t.bestIndex(conditions), conditions) }
	if indexed, ok := found.Table.(sql.IndexAddressable); ok {
		src.size = logSize
		for _, i := range must(indexed.GetIndexes(ctx)) {
			t.indexes = append(t.indexes, index{i, IndexColumns(i, t.schema)})
		}
	}
	if counted, ok := found.Table.(sql.StatisticsTable); ok {
		src.size, _, _ = counted.RowCount(ctx) // reading it meets the error again
	}
	for i, stored := range t.schema {
		if stored.PrimaryKey {
			src.tables[0].key = append(src.tables[0].key, t.columns[i].expr)
		}
	}
	return src
}

// IndexColumns returns the places in a table's schema of an index's columns.
func IndexColumns(i sql.Index, schema sql.Schema) (places []int) {
	for _, qualified := range i.Expressions() {
		name := qualified[len(i.Table())+1:]
		places = append(places, slices.IndexFunc(schema, func(c *sql.Column) bool { return c.Name == name }))
	}
	return places
}

// bound is a condition that compares a column with a value from elsewhere.
type bound struct {
	column    int
	op        string
	value     *expr
	collation sql.CollationID
}

func boundsOn(r *relation, conditions []*expr) (bounds []bound) {
	for _, condition := range conditions {
		c := condition.comparison
		if c == nil || c.op == "<>" || condition.volatile {
			continue
		}
		for i, op := range []string{c.op, strings.NewReplacer("<", ">", ">", "<").Replace(c.op)} {
			own, other := c.sides[i], c.sides[1-i]
			if own.cell != nil && own.cell.relation == r && !slices.Contains(other.reads, r) && (i == 0 || op != anyOf) {
				bounds = append(bounds, bound{own.cell.index, op, other, c.collation})
			}
		}
	}
	return bounds
}

// alike says whether the engine tells a column's values apart, and orders them, as this dialect does.
func (t *table) alike(column int) (equality, order bool) {
	stored, own := t.schema[column].Type, t.columns[column]
	if text, ok := stored.(sql.StringType); ok && types.IsTextOnly(stored) {
		equality = own.Of == pgtypes.UUID || own.Of.Category == pgtypes.StringCategory
		return equality, equality && (text.Collation() == sql.Collation_utf8mb4_0900_bin || own.Of == pgtypes.UUID)
	}
	order = !types.IsEnum(stored) && !types.IsSet(stored) && !types.IsBit(stored) && !types.IsYear(stored) && !types.IsFloat(stored)
	return order, order
}

// seek is a way into an index: a value for each of its first columns, and perhaps a list or a range for the next.
type seek struct {
	index
	bounds  [][]bound
	reverse bool
}

// follows reports whether it goes by the rows of other relations.
func (s *seek) follows() bool {
	return s != nil && slices.ContainsFunc(slices.Concat(s.bounds...), func(b bound) bool { return len(b.value.reads) > 0 })
}

func (t *table) seekOf(i index, conditions []*expr) (s *seek, score int) {
	s, all := &seek{index: i}, boundsOn(t.relation, conditions)
	for _, column := range i.columns {
		equality, order := t.alike(column)
		usable := slices.DeleteFunc(slices.Clone(all), func(b bound) bool {
			return b.column != column || !equality || b.collation != 0 && b.collation != t.columns[column].Collation || !order && b.op[0] != '='
		})
		if at := slices.IndexFunc(usable, func(b bound) bool { return b.op == "=" }); at >= 0 {
			s.bounds, score = append(s.bounds, usable[at:at+1]), score+4
			continue
		}
		if at := slices.IndexFunc(usable, func(b bound) bool { return b.op == anyOf }); at >= 0 {
			usable, score = usable[at:at+1], score+2
		}
		if len(usable) > 0 {
			s.bounds, score = append(s.bounds, usable), score+min(len(usable), 2)
		}
		break
	}
	return s, score
}

// bestIndex returns nil if none helps.
func (t *table) bestIndex(conditions []*expr) (best *seek) {
	bestScore := 0
	for _, i := range t.indexes {
		if s, score := t.seekOf(i, conditions); score > bestScore {
			best, bestScore = s, score
		}
	}
	return best
}

// inOrder returns a scan that needs no sort, or nil.
func (t *table) inOrder(keys ordering, conditions []*expr) scan {
	bestScore := 0
	if best := t.bestIndex(conditions); best != nil {
		_, bestScore = t.seekOf(best.index, conditions)
	}
	for _, i := range t.indexes {
		s, score := t.seekOf(i, conditions)
		s.reverse = keys[0].descending
		if ordered, ok := i.Index.(sql.OrderedIndex); ok && ordered.Reversible(t.Env.Ctx) && score == bestScore && t.sortedBy(s, keys) {
			return t.read(s, conditions)
		}
	}
	return nil
}

// sortedBy allows for an index's having NULLs first.
func (t *table) sortedBy(s *seek, keys ordering) bool {
	for at, column := range s.columns {
		if len(keys) == 0 {
			break
		}
		key := keys[0]
		_, order := t.alike(column)
		switch fixed := at < len(s.bounds) && s.bounds[at][0].op == "="; {
		case !order:
			return false
		case key.cell != nil && *key.cell == *t.columns[column].cell:
			if key.descending != s.reverse || t.schema[column].Nullable && key.nullsFirst == key.descending {
				return false
			}
			keys = keys[1:]
		case !fixed:
			return false
		}
	}
	return len(keys) == 0
}

// read tests every condition, so a seek need only leave nothing out. s may be nil.
func (t *table) read(s *seek, conditions []*expr) scan {
	ctx := t.Env.Ctx
	return t.filter(t.over(func(yield func([]Value) bool) {
		if s == nil {
			t.drain(sql.NewTableRowIter(ctx, t.Table, must(t.Partitions(ctx))), yield)
		} else if ranges := t.ranges(s); len(ranges) > 0 {
			t.lookUp(t.Table.(sql.IndexAddressable), sql.IndexLookup{Index: s.Index, Ranges: ranges, IsReverse: s.reverse}, yield)
		}
	}), conditions)
}

func (b *binder) lookUp(in sql.IndexAddressable, lookup sql.IndexLookup, yield func([]Value) bool) {
	ctx := b.Env.Ctx
	indexed := in.IndexedAccess(ctx, lookup)
	b.drain(sql.NewTableRowIter(ctx, indexed, must(indexed.LookupPartitions(ctx, lookup))), yield)
}

// ranges include their ends, since a value may have been rounded for its column.
func (t *table) ranges(s *seek) (all sql.MySQLRangeCollection) {
	var common sql.MySQLRange
	for _, column := range s.columns {
		common = append(common, sql.AllRangeColumnExpr(t.schema[column].Type))
	}
	for at, bounds := range s.bounds {
		for _, b := range bounds {
			v := b.value.eval()
			if v == nil {
				return nil
			} else if b.op != anyOf {
				t.narrow(&common[at], b, b.value.Of, v)
				continue
			}
			for _, item := range slices.DeleteFunc(slices.Clone(v.(pgtypes.Array).Items), isNull) {
				all = append(all, slices.Clone(common))
				t.narrow(&all[len(all)-1][at], b, b.value.Of.Element, item)
			}
			return all
		}
	}
	return append(all, common)
}

// narrow leaves the range open if the column cannot hold the value.
func (t *table) narrow(r *sql.MySQLRangeColumnExpr, b bound, of *pgtypes.Type, v Value) {
	cell, err := of.Column().ToStored(r.Typ, v)
	if err != nil {
		return
	}
	key, fit, err := r.Typ.Convert(t.Env.Ctx, cell)
	if err != nil || fit != sql.InRange {
		return
	}
	if b.op[0] != '<' {
		r.LowerBound = sql.Below{Key: key, Typ: r.Typ}
	}
	if b.op[0] != '>' {
		r.UpperBound = sql.Above{Key: key, Typ: r.Typ}
	}
}
