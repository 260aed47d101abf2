package dialect

import (
	"reflect"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// adapt turns an operator into a call of the function that gives the dialect's answer, since
// only a function is shown its operands' types. It returns nil to leave the node as it is.
func (d Dialect) adapt(node sqlparser.SQLNode) (sqlparser.Expr, error) {
	if f, ok := node.(*sqlparser.FuncExpr); ok && f.Distinct && strings.HasPrefix(f.Name.Lowered(), "count") {
		for _, arg := range f.Exprs {
			if arg, ok := arg.(*sqlparser.AliasedExpr); ok {
				arg.Expr = call("@distinct", arg.Expr)
			}
		}
	}
	if d == MySQL {
		return adaptMySQL(node)
	}
	switch n := node.(type) {
	case *sqlparser.BinaryExpr:
		if divisor, ok := n.Right.(*sqlparser.SQLVal); ok && n.Operator == sqlparser.DivStr && (divisor.Type == sqlparser.IntVal || divisor.Type == sqlparser.FloatVal) {
			return call("@quotient", n.Left, n.Right, sqlparser.NewStrVal(divisor.Val)), nil
		}
		if right, ok := n.Right.(*sqlparser.FuncExpr); ok && n.Operator == sqlparser.BitAndStr && (right.Name.EqualString("@+") || right.Name.EqualString("@-")) {
			return nil, d.Unsupported("& before + or -").Hintf("Add parentheses.") // to T-SQL they bind alike
		}
		return call("@"+n.Operator, n.Left, n.Right), nil
	case *sqlparser.UnaryExpr:
		return call("@sign", n.Expr, sqlparser.NewStrVal([]byte(n.Operator))), nil
	case *sqlparser.ComparisonExpr:
		return d.adaptComparison(n)
	case *sqlparser.RangeCond:
		return negateIf(n.Operator == sqlparser.NotBetweenStr, call("@between", n.Left, n.From, n.To)), nil
	case *sqlparser.CaseExpr:
		return adaptCase(n), nil
	case *sqlparser.FuncExpr:
		return d.adaptCall(n)
	}
	return nil, nil
}

// adaptMySQL steers round the engine's faults.
func adaptMySQL(node sqlparser.SQLNode) (sqlparser.Expr, error) {
	switch n := node.(type) {
	case *sqlparser.ComparisonExpr:
		if n.Operator == sqlparser.InStr || n.Operator == sqlparser.NotInStr {
			return MySQL.adaptComparison(n)
		}
		for _, operand := range []*sqlparser.Expr{&n.Left, &n.Right} {
			if mayBeDecimalConstant(*operand) {
				*operand = call("@unrounded", *operand)
			}
		}
	case *sqlparser.ConvertExpr:
		if n.Type != nil && strings.EqualFold(n.Type.Type, "decimal") {
			n.Expr = call("@digits", n.Expr)
		}
	case *sqlparser.FuncExpr:
		if watchAggregate(n); n.Name.Lowered() == "avg" && n.Over == nil && len(n.Exprs) == 1 { // its own is a float, whatever it is given
			if exact, err := MySQL.adaptAverage(n); err == nil {
				return exact, nil
			}
		}
		// It takes a call with no arguments for a column that is missing from GROUP BY.
		if name := n.Name.Lowered(); len(n.Exprs) == 0 && (name == "now" || name == "current_timestamp" || name == "utc_timestamp") {
			return call(name, sqlparser.NewIntVal([]byte("0"))), nil
		}
	}
	return nil, nil
}

// adaptVariable makes a constant of @name. The engine would want it in GROUP BY, like a column.
func adaptVariable(column *sqlparser.ColName) sqlparser.Expr {
	if name := variableName(column); name != "" {
		return call("@variable", sqlparser.NewStrVal([]byte(name)))
	}
	return nil
}

// variableName is empty unless node is @name.
func variableName(node sqlparser.SQLNode) string {
	if column, ok := node.(*sqlparser.ColName); ok && column.Qualifier.IsEmpty() {
		if name, ok := strings.CutPrefix(column.Name.String(), "@"); ok && !strings.HasPrefix(name, "@") {
			return name
		}
	}
	return ""
}

func call(name string, args ...sqlparser.Expr) *sqlparser.FuncExpr {
	f := &sqlparser.FuncExpr{Name: sqlparser.NewColIdent(name)}
	for _, arg := range args {
		f.Exprs = append(f.Exprs, &sqlparser.AliasedExpr{Expr: arg})
	}
	return f
}

func negateIf(negated bool, expr sqlparser.Expr) sqlparser.Expr {
	if negated {
		return &sqlparser.NotExpr{Expr: expr}
	}
	return expr
}

func (d Dialect) adaptComparison(c *sqlparser.ComparisonExpr) (sqlparser.Expr, error) {
	op, negated := strings.CutPrefix(c.Operator, "not ")
	args := []sqlparser.Expr{c.Left, c.Right}
	switch op {
	case sqlparser.InStr:
		list, ok := c.Right.(sqlparser.ValTuple)
		if !ok {
			return nil, nil // a subquery, whose type Conform checks
		}
		args = append(args[:1], list...)
	case sqlparser.NotEqualStr:
		op, negated = sqlparser.EqualStr, true
	}
	if c.Escape != nil {
		args = append(args, c.Escape)
	}
	return negateIf(negated, call("@"+op, args...)), nil
}

// adaptCase passes each WHEN and THEN, then the ELSE, and then the subject if there is one.
func adaptCase(c *sqlparser.CaseExpr) sqlparser.Expr {
	var args []sqlparser.Expr
	for _, when := range c.Whens {
		args = append(args, when.Cond, when.Val)
	}
	if args = append(args, c.Else); c.Else == nil {
		args[len(args)-1] = &sqlparser.NullVal{}
	}
	if c.Expr != nil {
		args = append(args, c.Expr)
	}
	return call("@case", args...)
}

func (d Dialect) adaptCall(f *sqlparser.FuncExpr) (sqlparser.Expr, error) {
	name := f.Name.Lowered()
	switch {
	case name == "count" && len(f.Exprs) != 1:
		return nil, d.Unsupported("count of anything but one argument")
	case name == "count_big":
		f.Name = sqlparser.NewColIdent("count")
	case name == "iif" && len(f.Exprs) == 3:
		f.Name = sqlparser.NewColIdent("@case")
	case name == "avg":
		return d.adaptAverage(f)
	case f.Distinct && name != "count" && name != "sum" && name != "min" && name != "max":
		return nil, d.Unsupported("DISTINCT in " + name)
	}
	return nil, nil
}

// adaptAverage divides as the dialect does. That names the argument twice, so it must not nest.
func (d Dialect) adaptAverage(f *sqlparser.FuncExpr) (sqlparser.Expr, error) {
	err := walk(reflect.ValueOf(f.Exprs), func(node sqlparser.SQLNode) error {
		inner, isCall := node.(*sqlparser.FuncExpr)
		if _, isQuery := node.(*sqlparser.Subquery); isQuery || isCall && inner.Name.Lowered() == "sum" {
			return d.Unsupported("a subquery or an aggregate inside avg")
		}
		return nil
	}, nil)
	sum, count := *f, *f
	sum.Name, count.Name = sqlparser.NewColIdent("sum"), sqlparser.NewColIdent("count")
	return call("@avg", &sum, &count), err
}

// adaptAlias reads T-SQL's SELECT name = value, where the name may be a string.
func (d Dialect) adaptAlias(column *sqlparser.AliasedExpr) error {
	c, ok := column.Expr.(*sqlparser.ComparisonExpr)
	if !ok || d != TSQL {
		return nil
	}
	name, ok := c.Left.(*sqlparser.ColName)
	if text, isValue := c.Left.(*sqlparser.SQLVal); isValue && text.Type == sqlparser.StrVal {
		name, ok = sqlparser.NewColName(string(text.Val)), true
	}
	switch {
	case !ok || c.Operator != sqlparser.EqualStr || !name.Qualifier.IsEmpty() || !column.As.IsEmpty():
		return d.Unsupported("a comparison as a value")
	case strings.HasPrefix(name.Name.String(), "@"):
		return d.Unsupported("SELECT @variable = value inside another statement").Hintf("Write SET %s = (SELECT …).", name.Name)
	}
	column.As, column.Expr, column.InputExpression = name.Name, c.Right, ""
	return nil
}

// mayBeDecimalConstant finds what the engine would round to the type of the column beside it.
func mayBeDecimalConstant(e sqlparser.Expr) bool {
	switch e := e.(type) {
	case *sqlparser.ParenExpr:
		return mayBeDecimalConstant(e.Expr)
	case *sqlparser.UnaryExpr:
		return mayBeDecimalConstant(e.Expr)
	case *sqlparser.SQLVal:
		return e.Type == sqlparser.FloatVal || e.Type == sqlparser.ValArg
	case *sqlparser.FuncExpr:
		return e.Name.String() == "@variable"
	}
	return variableName(e) != ""
}

// watchAggregate shows the limit on memory what a JSON aggregate keeps, through its last argument.
func watchAggregate(f *sqlparser.FuncExpr) {
	if len(f.Exprs) == 0 || !f.Name.EqualString("json_arrayagg") && !f.Name.EqualString("json_objectagg") {
		return
	}
	if arg, ok := f.Exprs[len(f.Exprs)-1].(*sqlparser.AliasedExpr); ok {
		arg.Expr = call("@copied", arg.Expr)
	}
}
