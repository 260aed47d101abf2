package dialect

import (
	"strings"
)

// words emits keywords and punctuation of the engine's grammar.
func (r *rewriter) words(text string) { r.emit(r.spelled(text)...) }

func (r *rewriter) spelled(text string) (tokens []Token) {
	for word := range strings.FieldsSeq(text) {
		kind := operator
		if isLetter(word[0]) {
			kind = Word
		}
		tokens = append(tokens, r.made(kind, word))
	}
	return tokens
}

func (r *rewriter) identifier() Token {
	if !r.ahead(0).isName() {
		r.unexpected()
	}
	return r.quoted(r.next())
}

// objectName reads a name and its qualifiers.
func (r *rewriter) objectName() []Token {
	if r.ahead(0).is("#") {
		r.refuse("a temporary table")
	} else if r.ahead(0).Kind == Variable {
		r.refuse("a table variable")
	}
	name := []Token{r.identifier()}
	for r.err == nil && r.ahead(0).is(".") {
		if name = append(name, r.next()); !r.ahead(0).is(".") {
			name = append(name, r.identifier())
		}
	}
	return name
}

// columnList reads (a, b DESC). An index is read in either direction, so the direction is dropped.
func (r *rewriter) columnList() []Token {
	r.expect("(")
	list := r.spelled("(")
	for more := true; more && r.err == nil; more = r.accept(",") {
		if r.ahead(0).is("(") || r.ahead(1).is("(") {
			r.refuse("an expression in place of a column")
		}
		list = append(list, r.identifier(), r.made(operator, ","))
		r.accept("asc", "desc")
	}
	r.expect(")")
	return append(list[:len(list)-1], r.made(operator, ")"))
}

// condition passes on IF EXISTS or IF NOT EXISTS.
func (r *rewriter) condition() {
	if r.accept("if") {
		if r.words("if"); r.accept("not") {
			r.words("not")
		}
		r.expect("exists")
		r.words("exists")
	}
}

// finish refuses, by its first word, whatever is left of a definition.
func (r *rewriter) finish(statement string) {
	if r.ahead(0).Kind != end {
		r.refuseNext(statement)
	}
}

func (r *rewriter) refuseNext(statement string) {
	if r.ahead(0).Kind != Word {
		r.unexpected()
		return
	}
	r.refuse(statement + " with " + strings.ToUpper(r.next().Text))
}

// create stops before the query, if the statement has one.
func (r *rewriter) create() {
	if r.words("create"); r.accept("or") {
		r.expect("replace", "alter")
		r.words("or replace")
	}
	switch {
	case r.accept("table"):
		r.createTable()
	case r.accept("view"):
		r.words("view")
		if r.emit(r.objectName()...); r.ahead(0).is("(") {
			r.emit(r.columnList()...)
		}
		if !r.accept("as") {
			r.refuseNext("CREATE VIEW")
		}
		r.words("as")
	default:
		r.createIndex()
	}
}

func (r *rewriter) createTable() {
	r.words("table")
	r.condition()
	r.emit(r.objectName()...)
	if !r.accept("(") {
		r.refuseNext("CREATE TABLE")
	}
	var t table
	for more := true; more && r.err == nil && !r.ahead(0).is(")"); more = r.accept(",") {
		r.element(&t)
	}
	r.expect(")")
	r.storage()
	r.finish("CREATE TABLE")
	r.words("(")
	for i, element := range r.elements(&t) {
		if i > 0 {
			r.words(",")
		}
		r.emit(element...)
	}
	if r.words(")"); t.seed.Kind != end {
		r.words("auto_increment =")
		r.emit(t.seed)
	}
}

func (r *rewriter) createIndex() {
	kind := "index"
	if r.accept("unique") {
		kind = "unique index"
	}
	r.accept("clustered", "nonclustered")
	r.expect("index")
	r.words(kind)
	r.condition()
	r.emit(r.identifier())
	r.expect("on")
	r.words("on")
	r.emit(r.objectName()...)
	r.emit(r.columnList()...)
	r.storage()
	r.finish("CREATE INDEX")
}

// layoutOptions change how SQL Server lays rows out, and nothing that a query can see.
var layoutOptions = strings.Fields(`allow_page_locks allow_row_locks data_compression fillfactor maxdop online
	optimize_for_sequential_key pad_index sort_in_tempdb statistics_norecompute`)

// storage passes over what says only where and how a table or index is kept.
func (r *rewriter) storage() {
	for r.err == nil {
		switch {
		case r.accept("include"):
			r.columnList()
		case r.accept("on", "textimage_on"):
			r.identifier()
		case r.ahead(1).is("(") && r.accept("with"):
			r.pos++
			for more := true; more; more = r.accept(",") {
				option := r.next()
				if r.expect("="); !r.next().is("off") && !option.is(layoutOptions...) {
					r.refuse("the option " + strings.ToUpper(option.Text))
				}
			}
			r.expect(")")
		default:
			return
		}
	}
}

func (r *rewriter) drop() {
	r.expect("table", "view", "index")
	kind := strings.ToUpper(r.last().Text)
	r.words("drop " + kind)
	r.condition()
	name := r.objectName()
	switch last := len(name) - 1; {
	case kind != "INDEX":
		for r.emit(name...); r.accept(","); r.emit(r.objectName()...) {
			r.words(",")
		}
	case r.accept("on"):
		r.emit(name...)
		r.words("on")
		r.emit(r.objectName()...)
	default:
		r.emit(name[last])
		r.words("on")
		r.emit(append(name[:last], r.made(QuotedName, Unnamed))...)
	}
	r.accept("restrict")
	r.finish("DROP " + kind)
}

func (r *rewriter) truncate() {
	r.expect("table")
	r.words("truncate table")
	if r.emit(r.objectName()...); r.ahead(0).is(",") {
		r.refuse("TRUNCATE of several tables")
	}
	if r.accept("restart") {
		r.expect("identity")
	}
	r.finish("TRUNCATE")
}
