package pgsql

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/cockroachdb/apd/v3"
	pg "github.com/pganalyze/pg_query_go/v6"

	"millrace/engine/change"
	"millrace/wire/dialect/pgtypes"
)

// SQL Server's numbers, with PostgreSQL's SQLSTATEs.
var (
	ambiguousColumn = change.Code{Number: 209, SQLState: "42702"}
	wrongCount      = change.Code{Number: 213, SQLState: "42601"}
	tooManyRows     = change.Code{Number: 512, SQLState: "21000"}
	duplicateAlias  = change.Code{Number: 1013, SQLState: "42712"}
	duplicateColumn = change.Code{Number: 2705, SQLState: "42701"}
	duplicateTable  = change.Code{Number: 2714, SQLState: "42P07"}
	wrongObject     = change.Code{Number: 4909, SQLState: "42809"}
	badGrouping     = change.Code{Number: change.InvalidArgument.Number, SQLState: "42803"}
	badWindow       = change.Code{Number: change.InvalidArgument.Number, SQLState: "42P20"}
	badReference    = change.Code{Number: change.InvalidArgument.Number, SQLState: "42P10"}
	badShape        = change.Code{Number: change.InvalidArgument.Number, SQLState: "42601"}
)

// failure carries an error up to catch.
type failure struct{ err error }

func fail(err error) { panic(failure{err}) }

func check(err error) {
	if err != nil {
		fail(err)
	}
}

func must[V any](v V, err error) V {
	check(err)
	return v
}

// catch, when deferred, ends what fail began.
func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case failure:
		*err = r.err
	default:
		panic(r)
	}
}

func refuse(construct string) { fail(pgtypes.Unsupported(construct)) }

func refuseIf(present bool, construct string) {
	if present {
		refuse(construct)
	}
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

// spaced turns one of the parser's names, such as RangeTableSample, into words.
func spaced(name string) string { return strings.ToUpper(wordStart.ReplaceAllString(name, "$1 $2")) }

// constructs has the names in SQL of nodes that are refused.
var constructs = map[string]string{
	"RangeTableSample": "TABLESAMPLE", "RangeTableFunc": "XMLTABLE", "GroupingSet": "ROLLUP, CUBE or GROUPING SETS", "GroupingFunc": "GROUPING",
	"SetToDefault": "DEFAULT here", "NamedArgExpr": "a named argument", "CurrentOfExpr": "CURRENT OF", "TableLikeClause": "CREATE TABLE with LIKE",
}

func refuseNode(n *pg.Node) {
	_, kind, _ := strings.Cut(fmt.Sprintf("%T", n.GetNode()), "Node_")
	if construct, ok := constructs[kind]; ok {
		refuse(construct)
	}
	refuse(spaced(strings.TrimSuffix(kind, "Expr")))
}

// tick is called for every row, so that a statement can be cancelled.
func (b *binder) tick() {
	if b.ticks++; b.ticks%256 == 0 {
		check(b.Env.Ctx.Err())
	}
}

const maxHeldBytes = 1 << 30

// held estimates the memory of the rows that a sort, a grouping or a join keeps.
type held int

func (h *held) add(row []Value) {
	const perRow, perValue = 48, 32
	*h += held(perRow + perValue*len(row))
	for _, v := range row {
		switch v := v.(type) {
		case string:
			*h += held(len(v))
		case []byte:
			*h += held(len(v))
		case *apd.Decimal:
			*h += held(v.Size())
		case pgtypes.Array:
			h.add(v.Items)
		}
	}
	if *h > maxHeldBytes {
		fail(change.LimitExceeded.Errorf("the query would hold more than %d MiB of rows to sort, group or join them", maxHeldBytes>>20).
			Hintf("Narrow it with WHERE or LIMIT, or select fewer columns."))
	}
}
