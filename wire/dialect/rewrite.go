package dialect

import (
	"slices"
	"strings"
)

// keywords have the same place in T-SQL's grammar and the engine's. Every other word of a tsql
// query reaches the engine as a quoted name, so nothing of MySQL's own can be read into it.
var keywords = strings.Fields(`all and as asc between by case cross desc distinct else end escape except exists false
	from group having in inner intersect is join left like natural not null on or order outer right select then true
	union using when where with`)

// bareFunctions are called without parentheses.
var bareFunctions = strings.Fields("current_timestamp current_user session_user system_user")

// Functions that stand in for syntax start with @, as a user's names cannot.
const (
	castFunction  = "@cast"
	styleFunction = "@style"
	// noLimit leaves room for the engine to add an offset.
	noLimit = "1000000000000000000"
)

// rewriter respells a tsql statement in the engine's grammar.
type rewriter struct {
	in, out []Token
	pos     int
	// levels has the query, and then each parenthesis that is open.
	levels []level
	// body is where the statement's head ends, and its query or its expressions start.
	body int
	// kept has the columns that ALTER TABLE restates, in lower case.
	kept map[string]Kept
	err  error
}

// level is what has to wait for a closing parenthesis, or for the end of the query.
type level struct {
	limit, offset Token
	top, union    bool
	// cast is set inside CAST, until its AS. convertTo is the type that CONVERT named first.
	cast      bool
	convertTo []Token
	// start is where CONVERT's value starts in the output.
	start int
}

func (q *Query) rewrite() *rewriter {
	r := &rewriter{in: q.tokens, levels: []level{{}}, kept: map[string]Kept{}}
	if q.step != nil {
		r.kept = q.step.kept
	}
	if q.Dialect != TSQL {
		r.out = q.tokens
		return r
	}
	r.dropHints()
	switch {
	case r.accept("insert"):
		r.insert()
	case r.accept("update"):
		r.update()
	case r.accept("delete"):
		r.delete()
	case r.accept("create"):
		r.create()
	case r.accept("alter"):
		r.alterTable()
	case r.accept("drop"):
		r.drop()
	case r.accept("truncate"):
		r.truncate()
	}
	r.body = r.pos
	for i := r.body; r.err == nil && i < len(r.in); i++ {
		if construct := foreign(r.in, i); construct != "" {
			r.err = &LineError{r.in[i].Line, TSQL.Unsupported(construct)}
		}
	}
	for r.err == nil && r.pos < len(r.in) {
		r.step()
	}
	r.closeLevel()
	return r
}

func (r *rewriter) ahead(n int) Token { return at(r.in, r.pos+n) }
func (r *rewriter) level() *level     { return &r.levels[len(r.levels)-1] }

func (r *rewriter) next() Token {
	r.pos++
	return r.ahead(-1)
}

func (r *rewriter) accept(words ...string) bool {
	if !r.ahead(0).is(words...) {
		return false
	}
	r.pos++
	return true
}

func (r *rewriter) expect(words ...string) {
	if !r.accept(words...) {
		r.unexpected()
	}
}

func (r *rewriter) last() Token { return r.in[min(max(r.pos, 1), len(r.in))-1] }

func (r *rewriter) unexpected() {
	if t := r.ahead(0); r.err == nil {
		t.Line = max(t.Line, r.last().Line)
		r.err = unexpected(t)
	}
}

func (r *rewriter) refuse(construct string) {
	if r.err == nil {
		r.err = &LineError{r.last().Line, TSQL.Unsupported(construct)}
	}
}

// made returns a new token that errors will show as the one last read.
func (r *rewriter) made(kind Kind, value string) Token {
	t := r.last()
	t.Kind, t.Value = kind, value
	return t
}

func (r *rewriter) emit(tokens ...Token) { r.out = append(r.out, tokens...) }
func (r *rewriter) syntax(text string)   { r.emit(r.made(operator, text)) }

func (r *rewriter) open(function string) {
	r.emit(r.made(QuotedName, function))
	r.syntax("(")
}

func (r *rewriter) step() {
	before, t := r.ahead(-1), r.next()
	switch {
	case t.is("("):
		r.levels = append(r.levels, level{})
		r.emit(t)
	case t.is(")") && len(r.levels) > 1:
		r.closeLevel()
		r.emit(t)
	case t.is(",") && r.level().convertTo != nil:
		r.convertStyle()
	case t.Kind == systemVariable && slices.Contains(tsqlGlobals, strings.ToLower(t.Value[1:])):
		r.open("@variable")
		r.emit(r.made(String, strings.ToLower(t.Value[1:])), r.made(operator, ")"))
	case t.Kind == String && before.Kind == String: // an alias, which the engine would join to the value
		r.words("as")
		r.name(t)
	case t.Kind != Word:
		r.emit(t)
	case before.is(".", "as") && r.pos-1 != r.body:
		r.name(t)
	case !r.writeWord(t):
		r.word(t)
	}
}

// tsqlGlobals are T-SQL's @@ variables, which the session keeps as variables whose names start with @.
var tsqlGlobals = []string{"@rowcount", "@trancount"}

func (r *rewriter) name(t Token) { r.emit(r.quoted(t)) }

func (r *rewriter) quoted(t Token) Token {
	t.Kind = QuotedName
	return t
}

// convertStyle reads the last argument of CONVERT, and applies it to the value that has been emitted.
func (r *rewriter) convertStyle() {
	if r.ahead(0).Kind != Number || !r.ahead(1).is(")") {
		r.refuse("CONVERT with a style that is not a number")
	}
	r.out = slices.Insert(r.out, r.level().start, r.made(QuotedName, styleFunction), r.made(operator, "("))
	r.emit(r.made(operator, ","), r.made(String, r.next().Value), r.made(operator, ","), r.level().convertTo[0], r.made(operator, ")"))
}

func (r *rewriter) word(t Token) {
	after := r.ahead(0)
	switch {
	case t.is("cast") && r.accept("("):
		r.open(castFunction)
		r.levels = append(r.levels, level{cast: true})
	case t.is("as") && r.level().cast:
		r.syntax(",")
		r.emit(r.typeName()...)
		if r.level().cast = false; !r.ahead(0).is(")") {
			r.unexpected()
		}
	case t.is("convert") && r.accept("("):
		r.open(castFunction)
		r.levels = append(r.levels, level{convertTo: r.typeName(), start: len(r.out)})
		r.expect(",")
	case t.is("dateadd", "datediff", "datediff_big", "datepart") && after.is("(") && r.ahead(1).Kind == Word:
		r.name(t)
		r.step()
		r.emit(r.made(String, r.next().Value))
	case t.is("top"):
		r.top()
	case t.is("limit", "offset", "fetch"):
		r.pos--
		r.paging()
	case t.is(bareFunctions...) && !after.is("("):
		r.open(strings.ToLower(t.Value))
		r.syntax(")")
	case after.is("."):
		r.name(t)
	case t.is(keywords...) && (!t.is("left", "right") || !after.is("(")):
		r.level().union = r.level().union || t.is("union", "intersect", "except")
		r.emit(t)
	default:
		r.name(t)
	}
}

// typeName reads a type, and returns it as arguments: its name, and then its sizes.
func (r *rewriter) typeName() []Token {
	if !r.ahead(0).isName() {
		r.unexpected()
		return nil
	}
	name := strings.ToLower(r.next().Value)
	if name == "double" && r.accept("precision") || name == "character" && r.accept("varying") {
		name += " " + strings.ToLower(r.last().Value)
	}
	args := []Token{r.made(String, name)}
	if r.accept("(") {
		for more := true; more; more = r.accept(",") {
			if size := r.ahead(0); size.Kind != Number && !size.is("max") {
				r.unexpected()
				return nil
			}
			args = append(args, r.made(operator, ","), r.made(String, strings.ToLower(r.next().Value)))
		}
		r.expect(")")
	}
	return args
}

func (r *rewriter) closeLevel() {
	l := r.level()
	switch {
	case l.top && l.union:
		r.refuse("TOP beside UNION, INTERSECT or EXCEPT")
	case l.cast:
		r.pos--
		r.unexpected()
	case l.convertTo != nil:
		r.syntax(",")
		r.emit(l.convertTo...)
	case l.limit.Kind == end && l.offset.Kind != end:
		l.limit = r.made(Number, noLimit)
	}
	if l.limit.Kind != end {
		r.emit(r.made(Word, "limit"), l.limit)
	}
	if l.offset.Kind != end {
		r.emit(r.made(Word, "offset"), l.offset)
	}
	r.levels = r.levels[:len(r.levels)-1]
}

// readHints ask for no more than every query is given: rows that have been committed.
var readHints = strings.Fields("nolock readuncommitted readcommitted rowlock paglock noexpand forceseek forcescan")

// dropHints takes out WITH (NOLOCK) and its like. Any other hint stays, to be refused.
func (r *rewriter) dropHints() {
	var kept []Token
	for i := 0; i < len(r.in); i++ {
		open := i
		if r.in[i].is("with") {
			open++
		}
		last := open + 1
		for at(r.in, last).is(readHints...) && at(r.in, last+1).is(",") {
			last += 2
		}
		if at(r.in, i-1).isName() && at(r.in, open).is("(") && at(r.in, last).is(readHints...) && at(r.in, last+1).is(")") {
			i = last + 1
			continue
		}
		kept = append(kept, r.in[i])
	}
	r.in = kept
}
