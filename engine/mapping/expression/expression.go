package expression

import (
	"bytes"
	"slices"

	"millrace/engine/change"
)

// Expression is a compiled expression. It never changes.
type Expression struct {
	text    string
	root    term
	natural change.Column
	depends dependence
	needs   []*Expression
	// source is the index of the column that is the whole expression, or -1.
	source       int
	sourceColumn change.Column
}

// Eval computes a result for the row in a frame. The result's bytes are the caller's to keep.
//
// An error matches ErrAbsent, or is a *change.Error whose message is a clause about the value:
// the caller adds the row and the column.
type Eval func(*Frame) (change.Value, error)

// Column returns the embedded column, without a name, that holds every result.
// For numbers that may be too long for a decimal, that is a longtext whose Declared is "numeric".
func (e *Expression) Column() change.Column { return e.natural }

// Uses returns the indexes of the columns that it reads, directly or through a %VAR, in order.
func (e *Expression) Uses() []int { return slices.Clone(e.depends.columns) }

// UsesBefore is Uses for the columns read through %BEFORE.
func (e *Expression) UsesBefore() []int { return slices.Clone(e.depends.before) }

// Volatile reports whether a refresh might give another result for the same row.
// It knows nothing of how the derived columns that it names were computed.
func (e *Expression) Volatile() bool { return e.depends.volatile }

// Needs returns the earlier expressions that set a %VAR which it reads. They must be evaluated first, on the same row.
func (e *Expression) Needs() []*Expression { return slices.Clone(e.needs) }

// Source returns the index of a column, if the expression is nothing but that column.
func (e *Expression) Source() (int, bool) { return max(e.source, 0), e.source >= 0 }

// Holds reports whether a condition is true for the row in f. NULL is false.
func (e *Expression) Holds(f *Frame) (bool, error) {
	if e.root.kind != boolKind && e.root.kind != nullKind {
		return false, change.InvalidArgument.Errorf("the expression gives %s, not a boolean", e.root.kind)
	}
	v, err := f.run(e.root)
	holds, _ := v.(bool)
	return holds, err
}

// As returns the evaluation whose results are the text that to's engine reads, each checked to fit to exactly.
func (e *Expression) As(to change.Column) (_ Eval, err error) {
	defer locate(e.text, &err)
	if to.Encoding != change.MySQLText && to.Encoding != change.PostgresText {
		return nil, change.NotSupported.Errorf("an expression cannot be written in the encoding %q", to.Encoding)
	}
	if from := e.sourceColumn; e.source >= 0 && from.Encoding == to.Encoding && from.Type == to.Type && from.Declared == to.Declared {
		return e.copied, nil
	}
	c := &compiler{frame: &Frame{}}
	root := c.assigned(e.root, to)
	write, ok := writer(root.shape, to)
	if !ok {
		panic(cannotTake(e.root, to))
	}
	eval := func(f *Frame) (change.Value, error) {
		v, err := f.run(root)
		if err != nil {
			return change.Value{}, err
		}
		if v == nil {
			return change.Value{State: change.Null}, nil
		}
		data, err := write(v)
		if err != nil {
			return change.Value{}, err
		}
		return change.Value{Data: data, State: change.Present}, nil
	}
	if root.constant {
		if _, err := eval(c.frame); err != nil {
			panic(failed(root.at, err))
		}
	}
	return eval, nil
}

// copied serves a column that goes to its own type, which may be one that expressions know only as text.
func (e *Expression) copied(f *Frame) (change.Value, error) {
	v, err := f.image.raw(e.source, e.sourceColumn.Name)
	return change.Value{Data: bytes.Clone(v.Data), State: v.State}, err
}
