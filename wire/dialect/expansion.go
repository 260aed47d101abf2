package dialect

import (
	"reflect"
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"millrace/engine/change"
)

// The engine plans a WITH query again at each use, and the subject of a BETWEEN once for each bound.
// It goes over the operands of a division or a remainder again, for their type and scale.
// Nested, these multiply at each level, and none can be cancelled.
const (
	maxExpansion = 1 << 24
	maxWithUses  = 4096
	// divisionCopies is more than the visits, since each is slow. It leaves room for 12 levels.
	divisionCopies = 3.5
)

// revisiting has the engine's functions that go over an argument more than once, for its value, its type or its collation.
var revisiting = map[string]float64{"nullif": 2, "uuid_to_bin": 2, "mod": divisionCopies}

// expansion counts the nodes of a tree as the engine would copy it out.
type expansion struct {
	dialect Dialect
	with    map[string]float64
}

func (q *Query) checkExpansion(tree sqlparser.Statement) error {
	if !slices.ContainsFunc(q.tokens, func(t Token) bool {
		return t.is("with", "between", "case", "/", "%") || t.isName() && revisiting[strings.ToLower(t.Value)] > 0
	}) ||
		(expansion{q.Dialect, map[string]float64{}}).of(reflect.ValueOf(tree)) <= maxExpansion {
		return nil
	}
	return change.LimitExceeded.Errorf("the query is too large once its repeated parts are written out").
		Hintf("Keep to %d uses of WITH queries, counting those inside others, and nest /, %%, BETWEEN, NULLIF and CASE less deeply.", maxWithUses)
}

func (e expansion) of(v reflect.Value) (size float64) {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return 0
	}
	parts := slices.Collect(children(reflect.Indirect(v)))
	if at := slices.IndexFunc(parts, func(p reflect.Value) bool { return p.Type() == reflect.TypeFor[*sqlparser.With]() }); at > 0 {
		parts[0], parts[at] = parts[at], parts[0] // its names come before their uses
	}
	node, _ := reflect.TypeAssert[sqlparser.SQLNode](v)
	subject, copies := e.repeated(node)
	for _, part := range parts {
		times := 1.0
		if subject != nil && part.Kind() == reflect.Interface && part.Elem().Kind() == reflect.Pointer && part.Interface() == subject ||
			subject == nil && copies > 0 {
			times = copies
		}
		size += times * e.of(part)
	}
	switch n := node.(type) {
	case *sqlparser.CommonTableExpr:
		name := strings.ToLower(n.As.String())
		e.with[name] = max(e.with[name], size+maxExpansion/maxWithUses)
	case sqlparser.TableName:
		size += e.with[strings.ToLower(n.Name.String())]
	case sqlparser.Expr:
		size++
	}
	return size
}

// repeated says which operand of node is copied, and how often. With no subject, all are.
func (e expansion) repeated(node sqlparser.SQLNode) (subject sqlparser.Expr, copies float64) {
	switch n := node.(type) {
	case *sqlparser.RangeCond:
		return n.Left, 2
	case *sqlparser.CaseExpr:
		if e.dialect == MySQL && n.Expr != nil {
			return n.Expr, float64(len(n.Whens))
		}
	case *sqlparser.FuncExpr:
		if copies := revisiting[n.Name.Lowered()]; e.dialect == MySQL && copies > 0 {
			return nil, copies
		}
	case *sqlparser.BinaryExpr:
		if e.dialect == MySQL && (n.Operator == sqlparser.DivStr || n.Operator == sqlparser.ModStr) {
			return nil, divisionCopies
		}
	}
	return nil, 0
}
