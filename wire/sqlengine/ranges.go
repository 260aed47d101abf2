package sqlengine

import (
	"cmp"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
)

// maxRanges bounds what an index is asked for. The engine lists every combination of the conditions on
// an index's columns, and then compares each range with every other.
const maxRanges = 5000

// fewRanges shows the engine's choice of an index only so many conditions. The others are tested on each row.
type fewRanges struct{}

// Next keeps first the conditions that list the most values, since those are likeliest to be on a key.
func (fewRanges) Next(condition sql.Expression) sql.Expression {
	if countRanges(condition) <= maxRanges {
		return condition
	}
	terms := expression.SplitConjunction(sql.NewEmptyContext(), condition)
	slices.SortStableFunc(terms, func(a, b sql.Expression) int { return cmp.Compare(countRanges(b), countRanges(a)) })
	shown := 1.0
	for i, term := range terms {
		if with := shown * countRanges(term); with <= maxRanges {
			shown = with
		} else {
			terms[i] = expression.NewIsTrue(term) // which no index serves
		}
	}
	return expression.JoinAnd(terms...)
}

func countRanges(condition sql.Expression) float64 {
	switch e := condition.(type) {
	case *expression.And:
		return countRanges(e.LeftChild) * countRanges(e.RightChild)
	case *expression.Or:
		return countRanges(e.LeftChild) + countRanges(e.RightChild)
	case *expression.Not:
		return countRanges(e.Child) + 1
	case *expression.InTuple, *expression.HashInTuple:
		return float64(max(1, len(e.(expression.Comparer).Right().Children())))
	}
	return 1
}
