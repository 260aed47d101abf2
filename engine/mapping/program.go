package mapping

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/mapping/expression"
	"millrace/engine/value"
)

// program is a shape's expressions, compiled for rows of one definition. Each is evaluated at most once
// for an image, and only if something asks for it.
type program struct {
	shape  catalog.Shape
	system string
	scope  *expression.Scope
	inputs []input
	// derived has the formulas of the shape's derived columns, and all has every formula.
	derived, all []*formula
	filter       *formula

	frame *expression.Frame
	// source and earlier are the rows as they were logged; image and before are what the frame reads.
	source, earlier, image, before change.Row
	// loads tells the formulas' results for this image from older ones.
	loads int
	// sparing leaves NULL the derived columns that are evaluated for after images only.
	sparing bool
}

// input is a source column, as expressions read it.
type input struct {
	change.Column
	// from is its place in the rows, or -1 if they are older than it. text is nil if its values cannot be read.
	from int
	text value.Transcode
}

// formula is one expression of a mapping.
type formula struct {
	*expression.Expression
	// title names it in messages.
	title string
	eval  expression.Eval
	needs []*formula
	// slot is a derived column's place in the image, or else 0. afterOnly is set if it is not evaluated for before images.
	slot      int
	afterOnly bool
	// These take in what it needs: the inputs that it reads, the first derived column for after images only, and all their text.
	reads                []int
	spared               string
	definition           string
	volatile, usesBefore bool

	result change.Value
	load   int
}

func newProgram(s catalog.Shape, rows *change.Table) (_ *program, err error) {
	p := &program{shape: s}
	var columns []change.Column
	for _, c := range s.Source.Columns {
		in := input{Column: c, from: rows.ColumnWithID(c.ID)}
		if in.from >= 0 {
			in.Column = rows.Columns[in.from]
		}
		if in.Name, in.text = c.Name, value.AsText(in.Column); in.Encoding == change.PostgresBinary {
			in.Encoding = change.PostgresText
		}
		p.inputs, columns = append(p.inputs, in), append(columns, in.Column)
	}
	p.scope = expression.NewScope(columns)
	for i, d := range s.Derived {
		f, err := p.add("derived column "+d.Name, d.Expression, &d.Column)
		if err != nil {
			return nil, err
		}
		if f.slot, f.afterOnly, f.definition = len(columns)+i+1, !d.Both, f.definition+" "+d.Type.Name; !d.Both {
			f.spared = d.Name
		}
		p.derived = append(p.derived, f)
		p.scope.Add(d.Column)
	}
	if s.Filter != "" {
		p.filter, err = p.link("the row filter", s.Filter, p.scope.Condition)
	}
	return p, err
}

// add compiles an expression, whose results are to suit a column if one is given.
func (p *program) add(title, text string, to *change.Column) (*formula, error) {
	f, err := p.link(title, text, p.scope.Compile)
	if err != nil || to == nil {
		return f, err
	}
	if f.eval, err = f.As(*to); err != nil {
		return nil, p.mistake(title, err)
	}
	return f, nil
}

func (p *program) link(title, text string, compile func(string) (*expression.Expression, error)) (*formula, error) {
	e, err := compile(text)
	if err != nil {
		return nil, p.mistake(title, err)
	}
	f := &formula{Expression: e, title: title, definition: text, volatile: e.Volatile(), usesBefore: len(e.UsesBefore()) > 0}
	for _, at := range slices.Concat(e.Uses(), e.UsesBefore()) {
		if at >= len(p.inputs) {
			f.needs = append(f.needs, p.derived[at-len(p.inputs)])
		} else if f.reads = append(f.reads, at); p.inputs[at].Generated != "" {
			return nil, p.mistake(title, change.NotSupported.Errorf("column %s is generated, and such values are not logged", p.inputs[at].Name).
				Hintf("Write out its expression: %s.", p.inputs[at].Generated))
		}
	}
	for _, earlier := range p.all {
		if slices.Contains(e.Needs(), earlier.Expression) {
			f.needs = append(f.needs, earlier)
		}
	}
	for _, need := range f.needs {
		f.reads, f.spared = append(f.reads, need.reads...), cmp.Or(f.spared, need.spared)
		f.volatile, f.usesBefore = f.volatile || need.volatile, f.usesBefore || need.usesBefore
		f.definition = fmt.Sprintf("%x", sha256.Sum256([]byte(f.definition+"\x00"+need.definition)))
	}
	slices.Sort(f.reads)
	f.reads, p.all = slices.Compact(f.reads), append(p.all, f)
	return f, nil
}

func (p *program) mistake(title string, err error) error {
	e := change.Explain(err)
	return e.Code.Errorf("in %s of %s: %s", title, p.shape.Source.Name, e.Message).Hintf("%s", e.Hint)
}

// load moves to another image.
func (p *program) load(source, earlier change.Row, e entry, sparing bool) {
	if p.frame == nil {
		p.frame, p.image, p.before = p.scope.NewFrame(), make(change.Row, len(p.inputs)+len(p.derived)), make(change.Row, len(p.inputs))
	}
	clear(p.image)
	before := p.before
	if p.source, p.earlier, p.sparing, p.loads = source, earlier, sparing, p.loads+1; earlier == nil {
		before = nil
	}
	p.frame.Load(p.image, before, expression.Journal{EntryType: e.kind, Refreshing: e.kind == refreshed, Txn: e.txn, Table: p.shape.Source.Name, System: p.system})
}

// ready gives the frame all that f reads.
func (p *program) ready(f *formula) error {
	for _, need := range f.needs {
		if _, err := p.value(need); err != nil {
			return err
		}
	}
	for _, at := range f.reads {
		in := &p.inputs[at]
		if in.text == nil {
			return value.Unprintable(p.shape.Source.Name, in.Name)
		}
		if p.image[at].State == change.Absent {
			p.image[at] = in.read(p.source)
		}
		if f.usesBefore && p.earlier != nil {
			p.before[at] = in.read(p.earlier)
		}
	}
	return nil
}

func (in *input) read(row change.Row) change.Value {
	if in.from < 0 || row == nil {
		return change.ValueOf(nil)
	}
	v := row[in.from]
	if v.State == change.Present {
		v.Data = in.text(v.Data)
	}
	return v
}

func (p *program) value(f *formula) (_ change.Value, err error) {
	if f.load == p.loads {
		return f.result, nil
	}
	if f.result = change.ValueOf(nil); !p.sparing || !f.afterOnly {
		if err := p.ready(f); err != nil {
			return f.result, err
		}
		if f.eval == nil { // a filter that sets a %VAR
			_, err = f.Holds(p.frame)
		} else {
			f.result, err = f.eval(p.frame)
		}
		if err != nil {
			return f.result, failure{f, err}
		}
	}
	if f.load = p.loads; f.slot > 0 {
		p.image[f.slot-1] = f.result
	}
	return f.result, nil
}

// admits reports whether the image passes the filter.
func (p *program) admits() (bool, error) {
	if p.filter == nil {
		return true, nil
	}
	if err := p.ready(p.filter); err != nil {
		return false, err
	}
	holds, err := p.filter.Holds(p.frame)
	if p.filter.load = p.loads; err != nil {
		return false, failure{p.filter, err}
	}
	return holds, nil
}

// failure is a formula that has no result for an image.
type failure struct {
	*formula
	error
}

func (f failure) Unwrap() error { return f.error }

// explain says what went wrong with a row. The cause may quote values, so it is withheld if any is of an excluded column.
func (p *program) explain(f failure, row string) error {
	cause := change.Explain(f.error)
	if slices.ContainsFunc(f.reads, func(at int) bool { return slices.Contains(p.shape.Excluded, p.inputs[at].Name) }) {
		cause = &change.Error{Message: "the cause is not shown, since the expression reads an excluded column"}
	}
	return change.RowRejected.Errorf("cannot evaluate %s for %s of %s: %s", f.title, row, p.shape.Source.Name, cause.Message).
		Hintf("%s", strings.TrimSpace(cause.Hint+" Once the expression or its type is changed, start the subscription: it goes on from this row's transaction."))
}

func absent(err error) bool { return errors.Is(err, expression.ErrAbsent) }
