package dialect

import "millrace/engine/change"

// Limits on a query, in every dialect. Planning recurses over its tree, and some passes take quadratic time.
const (
	maxNesting = 64
	maxChain   = 2000
	maxTables  = 200
	// maxListed bounds the tables that commas join.
	maxListed = 1000
	// maxColumns bounds one select list, GROUP BY or ORDER BY. It is MySQL's for a table.
	maxColumns = 4096
	// MaxNumberBytes is more than the longest numeric of PostgreSQL's takes here.
	MaxNumberBytes = 32 << 10
)

// ErrNumberTooLong refuses a number beyond MaxNumberBytes.
var ErrNumberTooLong = change.LimitExceeded.Errorf("the number has more than %d digits when written out", MaxNumberBytes).Hintf("Keep such a value as text.")

// list is what commas separate, inside one pair of parentheses.
type list struct {
	// start is the length of the chain at its opening.
	start  int
	tables bool
	// columns counts those so far, and is 0 in any other kind of list.
	columns int
}

// checkSize bounds q's tree before there is one. No operator spans a comma,
// so the tokens since the last comma, at each open parenthesis, bound an expression's depth.
func (q *Query) checkSize() error {
	var outer []list
	var in list
	chain, tables, listed := 0, 0, 0
	for i, t := range q.tokens {
		chain++
		switch before := at(q.tokens, i-1); {
		case t.is("(", "["):
			outer, in = append(outer, in), list{start: chain, tables: in.tables && t.is("(") && before.is("from", "join", ",", "(")}
		case t.is(")", "]") && len(outer) > 0:
			chain, in, outer = in.start, outer[len(outer)-1], outer[:len(outer)-1]
		case t.is(","):
			if chain = in.start; in.tables {
				listed++
			} else if in.columns > 0 {
				in.columns++
			}
		case t.Kind != Word:
		case t.is("select", "join", "union", "except", "intersect"):
			tables++
			in.tables, in.columns = t.is("join"), 1
		case t.is("from"):
			in.tables = !before.is("distinct")
		case t.is("group", "order", "returning"):
			in.tables, in.columns = false, 1
		case t.is("where", "window", "values", "update", "set", "into"):
			in.tables, in.columns = false, 0
		}
		switch refuse := change.LimitExceeded.Errorf; {
		case t.Kind == Number && len(t.Value) > MaxNumberBytes:
			return &LineError{t.Line, ErrNumberTooLong}
		case in.columns > maxColumns:
			return &LineError{t.Line, refuse("the query lists more than %d columns", maxColumns).Hintf("Select, group or sort by fewer at a time.")}
		case listed > maxListed:
			return &LineError{t.Line, refuse("the query lists more than %d tables", maxListed).Hintf("Join fewer at a time.")}
		case len(outer) > maxNesting || chain > maxChain || tables > maxTables:
			return &LineError{t.Line, refuse("the query is too deep").
				Hintf("Keep to %d nested parentheses, %d tokens between commas, and %d selects, joins and unions.", maxNesting, maxChain, maxTables)}
		}
	}
	return nil
}
