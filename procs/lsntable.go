package procs

import (
	"io"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
	"millrace/engine/changelog"
)

// lsnTable is a table that is read from the change log, in the order of its first column, an LSN.
// It offers that order as a primary key, so that ranges, MIN, MAX and ORDER BY need no full scan.
type lsnTable struct {
	tableInfo
	// key lists the columns by which the rows are in order.
	key  []int
	open func(span) (sql.RowIter, error)
}

var (
	_ sql.IndexAddressableTable = (*lsnTable)(nil)
	_ sql.PrimaryKeyTable       = (*lsnTable)(nil)
	_ sql.OrderedIndex          = lsnIndex{}
)

// span is a stretch of a table, and the direction to read it in.
type span struct {
	changelog.Range
	reverse bool
}

var everything = span{Range: changelog.Range{To: changelog.Latest}}

func (span) Key() []byte { return nil }

func newLSNTable(info tableInfo, key []int, open func(span) (sql.RowIter, error)) *lsnTable {
	for _, i := range key {
		info.schema[i].PrimaryKey = true
	}
	return &lsnTable{info, key, open}
}

func (t *lsnTable) PrimaryKeySchema(*sql.Context) sql.PrimaryKeySchema {
	return sql.NewPrimaryKeySchema(t.schema, t.key...)
}

func (t *lsnTable) GetIndexes(*sql.Context) ([]sql.Index, error) {
	return []sql.Index{lsnIndex{t}}, nil
}
func (t *lsnTable) IndexedAccess(*sql.Context, sql.IndexLookup) sql.IndexedTable { return t }

// PreciseMatch keeps the query's own conditions, since a lookup goes by the LSN alone.
func (t *lsnTable) PreciseMatch() bool { return false }

func (t *lsnTable) Partitions(*sql.Context) (sql.PartitionIter, error) {
	return sql.PartitionsToPartitionIter(everything), nil
}

func (t *lsnTable) PartitionRows(_ *sql.Context, p sql.Partition) (sql.RowIter, error) {
	return t.open(p.(span))
}

func (t *lsnTable) LookupPartitions(_ *sql.Context, lookup sql.IndexLookup) (sql.PartitionIter, error) {
	var ranges []changelog.Range
	asked, _ := lookup.Ranges.(sql.MySQLRangeCollection)
	for _, r := range asked {
		if lookup.IsEmptyRange || r[0].LowerBound == (sql.AboveAll{}) {
			continue
		}
		ranges = append(ranges, changelog.Range{From: boundOf(r[0].LowerBound, change.LSN{}), To: boundOf(r[0].UpperBound, changelog.Latest)})
	}
	slices.SortFunc(ranges, func(a, b changelog.Range) int { return a.From.Compare(b.From) })
	var spans []sql.Partition
	for i := 0; i < len(ranges); {
		merged := span{ranges[i], lookup.IsReverse}
		for i++; i < len(ranges) && !merged.To.Before(ranges[i].From); i++ {
			merged.To = slices.MaxFunc([]change.LSN{merged.To, ranges[i].To}, change.LSN.Compare)
		}
		spans = append(spans, merged)
	}
	if lookup.IsReverse {
		slices.Reverse(spans)
	}
	return sql.PartitionsToPartitionIter(spans...), nil
}

// boundOf returns an LSN that leaves out nothing which the bound lets in.
func boundOf(cut sql.MySQLRangeCut, open change.LSN) change.LSN {
	if !sql.MySQLRangeCutIsBinding(cut) {
		return open
	}
	var lsn change.LSN
	switch key := sql.GetMySQLRangeCutKey(cut).(type) {
	case []byte:
		lsn = lsnOf(key)
	case string:
		lsn = lsnOf([]byte(key))
	default:
		return open
	}
	return slices.MinFunc([]change.LSN{lsn, changelog.Latest}, change.LSN.Compare)
}

type lsnIndex struct{ table *lsnTable }

func (x lsnIndex) ID() string                                 { return "PRIMARY" }
func (x lsnIndex) Database() string                           { return x.table.database }
func (x lsnIndex) Table() string                              { return x.table.name }
func (x lsnIndex) IsUnique() bool                             { return true }
func (x lsnIndex) IsSpatial() bool                            { return false }
func (x lsnIndex) IsFullText() bool                           { return false }
func (x lsnIndex) IsVector() bool                             { return false }
func (x lsnIndex) IsGenerated() bool                          { return false }
func (x lsnIndex) Comment() string                            { return "" }
func (x lsnIndex) IndexType() string                          { return "BTREE" }
func (x lsnIndex) PrefixLengths() []uint16                    { return nil }
func (x lsnIndex) CanSupport(*sql.Context, ...sql.Range) bool { return true }
func (x lsnIndex) CanSupportOrderBy(sql.Expression) bool      { return false }
func (x lsnIndex) CoversColumns([]string) bool                { return true }
func (x lsnIndex) Order(*sql.Context) sql.IndexOrder          { return sql.IndexOrderAsc }
func (x lsnIndex) Reversible(*sql.Context) bool               { return true }

func (x lsnIndex) Expressions() (names []string) {
	for _, column := range x.ColumnExpressionTypes(nil) {
		names = append(names, column.Expression)
	}
	return names
}

func (x lsnIndex) ColumnExpressionTypes(*sql.Context) (columns []sql.ColumnExpressionType) {
	for _, i := range x.table.key {
		column := x.table.schema[i]
		columns = append(columns, sql.ColumnExpressionType{Type: column.Type, Expression: x.table.name + "." + column.Name})
	}
	return columns
}

// rowIter is a sql.RowIter made of functions. next returns nil at the end.
type rowIter struct {
	next  func(*sql.Context) (sql.Row, error)
	close func() error
}

func (it rowIter) Close(*sql.Context) error { return it.close() }

func (it rowIter) Next(ctx *sql.Context) (sql.Row, error) {
	row, err := it.next(ctx)
	if row == nil && err == nil {
		err = io.EOF
	}
	return row, err
}
