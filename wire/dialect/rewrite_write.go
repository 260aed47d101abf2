package dialect

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// insert respells what comes between INSERT and its rows.
func (r *rewriter) insert() {
	r.accept("into")
	r.words("insert into")
	r.targetTable()
	if r.ahead(0).is("(") && !r.ahead(1).is("select", "with") {
		r.emit(r.columnList()...)
	}
	switch {
	case r.ahead(0).is("output", "overriding", "exec", "execute", "as"):
		r.refuse("INSERT with " + strings.ToUpper(r.next().Text))
	case r.accept("default"):
		r.expect("values")
		r.words("( ) values ( )")
	case r.accept("values"):
		r.words("values")
	}
}

func (r *rewriter) update() {
	r.words("update")
	r.targetTable()
	r.alias()
	r.expect("set")
	r.words("set")
}

func (r *rewriter) delete() {
	r.accept("from")
	r.words("delete from")
	r.targetTable()
	if r.alias() { // which the engine takes only in MySQL's DELETE a FROM t AS a
		r.out = slices.Insert(r.out, 1, r.out[len(r.out)-1])
	}
}

func (r *rewriter) targetTable() {
	if r.ahead(0).is("top") {
		r.refuse("TOP in a write")
	}
	if r.emit(r.objectName()...); r.ahead(0).is("with") && r.ahead(1).is("(") {
		r.refuse("a table hint")
	}
}

func (r *rewriter) alias() bool {
	aliased := r.accept("as") || r.ahead(0).isName() && !r.ahead(0).is("set", "where", "from", "using", "returning", "output")
	if aliased {
		r.words("as")
		r.emit(r.identifier())
	}
	return aliased
}

// writeWord handles a word that has a meaning only in INSERT, UPDATE or DELETE, and reports whether t is one.
func (r *rewriter) writeWord(t Token) bool {
	verb, outer := r.in[0], len(r.levels) == 1
	switch {
	case !verb.is("insert", "update", "delete"):
		return false
	case t.is("default"):
		r.emit(t)
	case !outer:
		return false
	case t.is("on") && r.ahead(0).is("conflict"):
		r.refuse("ON CONFLICT")
	case t.is("returning", "output"), t.is("from", "using") && !verb.is("insert"):
		r.refuse(strings.ToUpper(verb.Text) + " with " + strings.ToUpper(t.Text))
	default:
		return false
	}
	return true
}

// impliedColumns lists the columns of a T-SQL INSERT that names none: all but an identity column.
func impliedColumns(schema sql.Schema, rows sqlparser.InsertRows) (columns sqlparser.Columns) {
	if listed, ok := rows.(*sqlparser.AliasedValues); ok && len(listed.Values[0]) == 0 { // DEFAULT VALUES
		return nil
	}
	for _, column := range schema {
		if !column.AutoIncrement {
			columns = append(columns, sqlparser.NewColIdent(column.Name))
		}
	}
	return columns
}
