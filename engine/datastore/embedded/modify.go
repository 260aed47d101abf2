package embedded

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/change"
	"millrace/engine/datastore/embedded/codec"
	"millrace/engine/value"
)

// modify stages every row for a change to one column. The engine's own pass would keep a set's bits
// under other labels, write a date as a timestamp, and leave generated columns as they were.
func (r *rewriter) modify(ctx *sql.Context, tx *txn, modified int) error {
	rules, err := layOut(ctx, r.next.described, r.next)
	if err != nil {
		return err
	}
	was := make([]int, len(r.next.Columns))
	for i, c := range r.next.Columns {
		was[i] = r.old.columnWithID(c.ID)
	}
	column := r.next.Columns[modified]
	return r.old.eachRow(ctx, &tx.View, tx.db.keys, func(old *row) (err error) {
		values := make(sql.Row, len(was))
		for i := range values {
			values[i] = old.values[was[i]]
		}
		if column.Generated == "" {
			if values[modified], err = retype(ctx, values[modified], r.old.Columns[was[modified]].typ, column); err != nil {
				return err
			}
		}
		if column.AutoIncrement && isUnnumbered(ctx, values[modified]) {
			values[modified] = r.next.nextAutomatic(r.stage.count)
		}
		if err := rules.enforce(ctx, values); err != nil {
			return err
		}
		for i, c := range r.next.Columns {
			if i == modified || c.Generated != "" {
				r.compare(c, r.old.Columns[was[i]], old.values[was[i]], values[i])
			}
		}
		return r.Insert(ctx, values)
	})
}

// compare notes a lapse if a column's value no longer reads as it did.
func (r *rewriter) compare(column, was columnDef, old, next any) {
	if r.did.Lapse == nil && !readAlike(was.typ, old, column.typ, next) {
		r.did.Lapse = &change.Lapse{Cause: fmt.Sprintf("had the values of its column %s rewritten", column.Name), Routine: true, Rewritten: true}
	}
}

func isUnnumbered(ctx *sql.Context, v any) bool {
	order, _ := types.Float64.Compare(ctx, v, 0.0)
	return v == nil || order == 0
}

// retype converts a value, by way of its text if that is what it means.
func retype(ctx *sql.Context, v any, from sql.Type, column columnDef) (any, error) {
	to := column.typ
	if v == nil || v == uint16(0) && types.IsEnum(to) { // an enum's error value stays one
		return v, nil
	}
	labelled := types.IsEnum(from) || types.IsSet(from)
	if labelled && types.IsText(to) || family(to) == "text" && slices.Contains([]string{"text", "instant"}, family(from)) {
		text, err := value.Append(nil, from, v)
		if err != nil {
			return nil, err
		}
		if v = string(text); types.IsJSON(to) {
			return value.ParseJSON(text)
		}
	}
	converted, err := codec.Convert(ctx, to, v)
	switch {
	case sql.ErrTruncatedIncorrect.Is(err):
		err = sql.ErrInvalidValue.New(v, to)
	case types.ErrConvertingToEnum.Is(err) && types.IsEnum(from):
		err = types.ErrDataTruncatedForColumn.New(column.Name)
	case types.ErrLengthBeyondLimit.Is(err): // whose message has the bytes as numbers
		err = types.ErrLengthBeyondLimit.New(fmt.Sprintf("%.60v", v), to)
	}
	return converted, err
}

func readAlike(typeA sql.Type, a any, typeB sql.Type, b any) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	textA, errA := value.Append(nil, typeA, a)
	textB, errB := value.Append(nil, typeB, b)
	return errA == nil && errB == nil && bytes.Equal(textA, textB)
}
