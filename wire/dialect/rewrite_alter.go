package dialect

import (
	"slices"
	"strings"
)

func (r *rewriter) alterTable() {
	r.expect("table")
	if r.ahead(0).is("if") {
		r.refuse("ALTER TABLE IF EXISTS")
	}
	name := r.objectName()
	r.words("alter table")
	r.emit(name...)
	if r.accept("with") && !r.accept("check") {
		r.refuseNext("ALTER TABLE")
	}
	// In T-SQL, ADD a int, b int and DROP COLUMN a, b do not repeat their verb.
	var verb Token
	for more := true; more && r.err == nil; more = r.accept(",") {
		if verb.Kind != end {
			r.words(",")
		}
		if r.accept("add", "drop", "alter", "rename") {
			verb = r.last()
		} else if !verb.is("add", "drop") {
			r.refuseNext("ALTER TABLE")
		}
		switch {
		case verb.is("add"):
			r.add()
		case verb.is("drop"):
			r.dropPart(name[len(name)-1].Value)
		case verb.is("alter"):
			r.alterColumn()
		default:
			r.renamePart()
		}
	}
	r.finish("ALTER TABLE")
}

func (r *rewriter) add() {
	if r.accept("column"); r.ahead(0).is("if") {
		r.refuse("ADD COLUMN IF NOT EXISTS")
	}
	if r.ahead(0).is("constraint") && r.ahead(2).is("default") {
		r.pos += 2
	}
	if r.accept("default") {
		value := r.defaultValue(columnType{})
		r.expect("for")
		r.words("alter column")
		r.emit(r.identifier())
		r.words("set default")
		r.emit(value...)
		return
	}
	var t table
	if r.element(&t); t.seed.Kind != end {
		r.refuse("adding an identity column with a seed")
	}
	if len(t.columns) > 0 {
		r.kept[strings.ToLower(t.columns[0].name.Value)] = Kept{Nulls: !t.columns[0].fills}
	}
	// A clause cannot see a column that another adds, so a new column's check stays with it.
	isCheck := func(c []Token) bool { return c[0].is("check") || at(c, 2).is("check") }
	if i := slices.IndexFunc(t.constraints, isCheck); i >= 0 && len(t.columns) > 0 {
		t.columns[0].options = append(t.columns[0].options, t.constraints[i]...)
		t.constraints = slices.Delete(t.constraints, i, i+1)
	}
	for i, element := range r.elements(&t) {
		if i > 0 {
			r.words(",")
		}
		r.words("add")
		r.emit(element...)
	}
}

func (r *rewriter) dropPart(table string) {
	switch {
	case r.accept("primary"):
		r.expect("key")
		r.words("drop primary key")
	case r.ahead(1).is("if"), r.ahead(0).is("if"):
		r.refuse("IF EXISTS inside ALTER TABLE")
	case !r.accept("constraint"):
		r.accept("column")
		r.words("drop column")
		r.emit(r.identifier())
	default:
		if name := r.identifier(); name.Value == table+"_pkey" || strings.EqualFold(name.Value, "primary") {
			r.words("drop primary key")
		} else {
			r.words("drop constraint")
			r.emit(name)
		}
	}
	r.accept("restrict")
}

func (r *rewriter) renamePart() {
	if r.ahead(0).is("constraint") {
		r.refuse("RENAME CONSTRAINT")
	}
	if r.words("rename"); !r.ahead(0).is("to") {
		r.accept("column")
		r.words("column")
		r.emit(r.identifier())
	}
	r.expect("to")
	r.words("to")
	r.emit(r.identifier())
}

// alterColumn emits MySQL's MODIFY, which restates a whole column, and notes what is to be kept of the old one.
func (r *rewriter) alterColumn() {
	r.accept("column")
	name := r.identifier()
	if r.ahead(1).is("default") && r.accept("set", "drop") {
		verb := r.last()
		r.pos++
		r.words("alter column")
		r.emit(name, verb)
		if r.words("default"); verb.is("set") {
			r.emit(r.defaultValue(columnType{})...)
		}
		return
	}
	r.words("modify column")
	r.emit(name)
	if r.words(r.columnType().spelling(false)); r.accept("not") {
		r.expect("null")
		r.words("not null")
	} else {
		r.accept("null")
	}
	if _, twice := r.kept[strings.ToLower(name.Value)]; twice {
		r.refuse("altering a column twice in one statement")
	}
	r.kept[strings.ToLower(name.Value)] = Kept{}
}
