package expression

import (
	"maps"
	"slices"

	"millrace/engine/change"
	"millrace/engine/value"
)

// Scope is the columns that an expression may name, and the %VAR names set by expressions compiled earlier in it.
type Scope struct {
	columns []column
	// sources counts the columns that are not derived, which come first.
	sources   int
	variables map[string]variable
}

type column struct {
	change.Column
	shape  shape
	decode func([]byte) (any, error)
}

// natural keeps what a shape forgets, such as an integer's range and an enum's labels.
func (c column) natural() change.Column {
	switch {
	case c.Encoding == change.MySQLText:
		return change.Column{Type: c.Type, Encoding: c.Encoding, Declared: c.Declared}
	case c.shape.kind == intKind, c.shape.kind == floatKind:
		return change.Column{Type: value.Counterpart(c.Column).Type, Encoding: change.MySQLText}
	}
	return c.shape.column()
}

// variable is what is known of a %VAR, over all the places that set it.
type variable struct {
	slot    int
	shape   shape
	depends dependence
	setters []*Expression
}

// NewScope returns the scope of a table's columns.
func NewScope(columns []change.Column) *Scope {
	s := &Scope{sources: len(columns), variables: map[string]variable{}}
	for _, c := range columns {
		s.Add(c)
	}
	return s
}

// Add gives a derived column the next index. Expressions compiled later may name it.
func (s *Scope) Add(c change.Column) {
	shape := shapeOf(c)
	s.columns = append(s.columns, column{c, shape, decoder(c, shape)})
}

// Compile returns the expression that text spells. A mistake leaves the scope as it was.
func (s *Scope) Compile(text string) (*Expression, error) {
	return s.compile(text, func(c *compiler, root *syntax) term { return c.argument(c.compile(root), anyKind) })
}

// Condition is Compile for an expression that must be boolean.
func (s *Scope) Condition(text string) (*Expression, error) {
	return s.compile(text, func(c *compiler, root *syntax) term { return c.argument(c.compile(root), boolKind) })
}

func (s *Scope) compile(text string, result func(*compiler, *syntax) term) (_ *Expression, err error) {
	defer locate(text, &err)
	root, _ := parse(text)
	e := &Expression{text: text, source: -1}
	c := &compiler{scope: s, building: e, variables: maps.Clone(s.variables), frame: &Frame{}}
	e.root = result(c, root)
	e.depends = c.depends
	e.natural = e.root.column()
	switch root.form {
	case columnForm:
		if i := c.resolve(root); s.columns[i].shape == e.root.shape {
			e.source, e.sourceColumn, e.natural = i, s.columns[i].Column, s.columns[i].natural()
		}
	case castForm:
		if _, to := castTarget(root.text, root.at); shapeOf(to).kind == e.root.kind {
			e.natural = to
		}
	}
	s.variables = c.variables
	return e, nil
}

// dependence is what a result is computed from.
type dependence struct {
	columns, before []int
	volatile        bool
}

func (d dependence) and(o dependence) dependence {
	union := func(a, b []int) []int { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	return dependence{union(d.columns, o.columns), union(d.before, o.before), d.volatile || o.volatile}
}
