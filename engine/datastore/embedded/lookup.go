package embedded

import (
	"bytes"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/datastore/embedded/codec"
	"millrace/engine/datastore/embedded/overlay"
)

// stretch is a span of an index that covers some of a lookup's ranges. It may hold more: a
// range can bound a later column, or have a bound that the column cannot hold exactly.
// So every row in it is tested against the ranges.
type stretch struct {
	overlay.Span
	// ranges is empty for a scan of the whole table.
	ranges []sql.MySQLRange
}

// stretches returns spans that are in order and do not overlap, so that rows come in order and once.
func (t *tableDef) stretches(ctx *sql.Context, k keys, index *indexDef, ranges sql.MySQLRangeCollection) []stretch {
	all := make([]stretch, 0, len(ranges))
	for _, r := range ranges {
		if span := t.span(ctx, k, index, r); bytes.Compare(span.Start, span.End) < 0 {
			all = append(all, stretch{span, []sql.MySQLRange{r}})
		}
	}
	slices.SortFunc(all, func(a, b stretch) int { return bytes.Compare(a.Start, b.Start) })
	merged := all[:0]
	for _, s := range all {
		if len(merged) == 0 || bytes.Compare(s.Start, merged[len(merged)-1].End) >= 0 {
			merged = append(merged, s)
			continue
		}
		last := &merged[len(merged)-1]
		if last.ranges = append(last.ranges, s.ranges...); bytes.Compare(s.End, last.End) > 0 {
			last.End = s.End
		}
	}
	return merged
}

// span uses the leading columns that are fixed, and the bounds of the one after.
func (t *tableDef) span(ctx *sql.Context, k keys, index *indexDef, r sql.MySQLRange) overlay.Span {
	var fixed []byte
	for p, column := range r[:min(len(r), len(index.Parts))] {
		typ, length := t.Columns[index.columns[p]].typ, index.Parts[p].Length
		lower, upper := []byte{codec.NotNull}, []byte{codec.Beyond}
		switch cut := column.LowerBound.(type) {
		case sql.BelowNull:
			lower = []byte{codec.Null}
		case sql.AboveAll:
			return overlay.Span{}
		case sql.Below, sql.Above:
			lower = boundKey(ctx, typ, length, sql.GetMySQLRangeCutKey(cut), lower)
		}
		switch cut := column.UpperBound.(type) {
		case sql.BelowNull:
			return overlay.Span{}
		case sql.AboveNull:
			upper = []byte{codec.Null}
		case sql.Below, sql.Above:
			upper = boundKey(ctx, typ, length, sql.GetMySQLRangeCutKey(cut), upper)
		}
		if !bytes.Equal(lower, upper) {
			return overlay.Span{
				Start: append(k.data(index.Storage, fixed), lower...),
				End:   append(append(k.data(index.Storage, fixed), upper...), codec.Beyond),
			}
		}
		fixed = append(fixed, lower...)
	}
	return k.beginning(index.Storage, fixed)
}

// boundKey returns the key of a neighbouring value that the column can hold, or else otherwise.
func boundKey(ctx *sql.Context, typ sql.Type, length int, bound any, otherwise []byte) []byte {
	var err error
	if _, text := bound.(string); !text || !types.IsText(typ) { // a string needs no room in the column to be compared
		if bound, err = codec.Conform(ctx, typ, bound); err != nil || bound == nil {
			return otherwise
		}
	}
	key, err := codec.AppendKey(nil, typ, bound, length)
	if err != nil {
		return otherwise
	}
	return key
}

func (s stretch) wants(ctx *sql.Context, t *tableDef, index *indexDef, values sql.Row) (bool, error) {
	for _, r := range s.ranges {
		if inside, err := t.inRange(ctx, index, r, values); inside || err != nil {
			return inside, err
		}
	}
	return len(s.ranges) == 0, nil
}

func (t *tableDef) inRange(ctx *sql.Context, index *indexDef, r sql.MySQLRange, values sql.Row) (bool, error) {
	for p, column := range r[:min(len(r), len(index.Parts))] {
		typ, v := t.Columns[index.columns[p]].typ, values[index.columns[p]]
		if above, err := isAbove(ctx, typ, v, column.LowerBound); !above || err != nil {
			return false, err
		}
		if above, err := isAbove(ctx, typ, v, column.UpperBound); above || err != nil {
			return false, err
		}
	}
	return true, nil
}

// isAbove reports which side of a cut a value is on. NULL is below every other value.
func isAbove(ctx *sql.Context, typ sql.Type, v any, cut sql.MySQLRangeCut) (bool, error) {
	switch cut.(type) {
	case sql.BelowNull:
		return true, nil
	case sql.AboveNull:
		return v != nil, nil
	case sql.AboveAll:
		return false, nil
	}
	if v == nil {
		return false, nil
	}
	bound := sql.GetMySQLRangeCutKey(cut)
	if raw, ok := bound.([]byte); ok && types.IsText(typ) {
		bound = string(raw) // bytes would be padded or refused to fit the column
	}
	order, err := typ.Compare(ctx, v, bound)
	_, inclusive := cut.(sql.Below)
	return order > 0 || order == 0 && inclusive, err
}
