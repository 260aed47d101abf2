package dialect

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// DeclareCursor is PostgreSQL's DECLARE name CURSOR FOR query.
type DeclareCursor struct {
	Name  string
	Hold  bool
	Query *Query
}

// Fetch is PostgreSQL's FETCH, or MOVE.
type Fetch struct {
	Cursor    string
	Direction Direction
	// Count is negative for a step back, and math.MaxInt64 for ALL.
	Count int64
	Move  bool
}

// Direction says what the Count of a Fetch counts.
type Direction uint8

// Forward reads Count rows. The others read one: that many on, or that many from the start.
const (
	Forward Direction = iota
	Relative
	Absolute
)

// CloseCursor is PostgreSQL's CLOSE. Name is empty for ALL.
type CloseCursor struct{ Name string }

func (*DeclareCursor) action() {}
func (*Fetch) action()         {}
func (*CloseCursor) action()   {}

// foldedName takes a name as PostgreSQL reads it.
func (p *parser) foldedName() string {
	if p.token.Kind == Word {
		return strings.ToLower(p.name())
	}
	return p.name()
}

func (p *parser) declareCursor() *DeclareCursor {
	d := &DeclareCursor{Name: p.foldedName()}
	for p.err == nil && !p.accept("cursor") {
		switch {
		case p.token.is("scroll", "binary"):
			p.refuse("a " + strings.ToUpper(p.token.Text) + " cursor")
		case p.accept("no"):
			p.expect("scroll")
		default:
			p.expect("insensitive", "asensitive")
		}
	}
	if d.Hold = p.token.is("with"); p.accept("with", "without") {
		p.expect("hold")
	}
	if p.expect("for"); p.atTerminator() {
		p.unexpected()
	}
	if d.Query = p.query(Postgres); p.err == nil && !selects(d.Query.tokens) {
		p.refuse("a cursor for anything but a query")
	}
	return d
}

// selects reports whether a statement only returns rows. It errs on the side of false.
func selects(tokens []Token) bool {
	if !tokens[0].is("select", "with", "values", "table", "(") {
		return false
	}
	for i, t := range tokens[1:] {
		if before := tokens[i]; t.is("into") && !before.is("as", ".") || t.is("update", "delete") && before.is("(", ")") {
			return false
		}
	}
	return true
}

var fetchWords = map[string]Fetch{
	"next": {Count: 1}, "prior": {Count: -1}, "first": {Direction: Absolute, Count: 1}, "last": {Direction: Absolute, Count: -1},
}

func (p *parser) fetch() *Fetch {
	move := p.advance().is("move")
	f, named := fetchWords[strings.ToLower(p.token.Text)]
	switch {
	case named:
		p.advance()
	case p.accept("absolute"):
		f = Fetch{Direction: Absolute, Count: p.fetchCount()}
	case p.accept("relative"):
		f = Fetch{Direction: Relative, Count: p.fetchCount()}
	case p.accept("backward"):
		f.Count = -p.fetchCount()
	default:
		p.accept("forward")
		f.Count = p.fetchCount()
	}
	p.accept("from", "in")
	f.Cursor, f.Move = p.foldedName(), move
	return &f
}

// fetchCount takes a number or ALL. With neither, the count is 1.
func (p *parser) fetchCount() int64 {
	if p.accept("all") {
		return math.MaxInt64
	}
	if p.token.Kind != Number && !p.token.is("-", "+") {
		return 1
	}
	written := p.constant()
	count, err := strconv.ParseInt(written.Value, 10, 32)
	if err != nil {
		p.fail(syntaxError(written.Line, "the count %.32s is not an integer", written.Value))
	}
	return count
}

func (p *parser) closeCursor() *CloseCursor {
	if p.accept("all") {
		return &CloseCursor{}
	}
	return &CloseCursor{p.foldedName()}
}

// postgresStatement takes a statement that only the postgres dialect has, if one starts here.
func (p *parser) postgresStatement() (Action, bool) {
	switch {
	case p.token.is("declare") && p.peek().isName():
		p.advance()
		return p.declareCursor(), true
	case p.token.is("fetch", "move"):
		return p.fetch(), true
	case p.accept("close"):
		return p.closeCursor(), true
	case p.accept("copy"):
		return p.copy(), true
	case p.accept("discard"):
		what := strings.ToUpper(p.token.Text)
		p.expect("all", "plans", "sequences", "temp", "temporary")
		return &Discard{strings.TrimSuffix(what, "ORARY")}, true
	}
	return nil, false
}

func returnsRows(tokens []Token) bool {
	return selects(tokens) || tokens[0].is("insert", "update", "delete") && slices.ContainsFunc(tokens, func(t Token) bool { return t.is("returning") })
}
