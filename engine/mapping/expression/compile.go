package expression

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"millrace/engine/change"

	"github.com/cockroachdb/apd/v3"
)

// compiler turns one expression's syntax into terms.
type compiler struct {
	scope     *Scope
	building  *Expression
	variables map[string]variable
	depends   dependence
	// frame has no row. Constants are computed in it.
	frame *Frame
}

func (c *compiler) compile(s *syntax) term {
	var t term
	switch {
	case s.form == stringForm:
		t = textLiteral(s.text)
	case s.form == numberForm:
		t = numberLiteral(s)
	case s.form == columnForm:
		t = c.column(c.resolve(s))
	case s.form == journalForm:
		t = c.journalField(s)
	case s.form == castForm:
		t = c.cast(c.compile(s.args[0]), s.text, s.at)
	case s.text == "%VAR":
		t = c.variable(s)
	case s.text == "%BEFORE":
		t = c.before(s)
	default:
		t = c.call(s)
	}
	return c.fold(t, s.at)
}

func numberLiteral(s *syntax) term {
	if n, err := strconv.ParseInt(s.text, 10, 64); err == nil {
		return intLiteral(n)
	}
	d, err := parseNumber(s.text)
	if err != nil {
		panic(failed(s.at, err))
	}
	return literal(aNumeric, d)
}

// fold places t, and computes a constant now: so its mistakes are found early, and its shape is exact.
func (c *compiler) fold(t term, at int) term {
	const longestKept = 1 << 16
	if t.at = at; !t.constant {
		return t
	}
	v, err := c.frame.run(t)
	if err != nil {
		panic(failed(at, err))
	}
	switch v := v.(type) {
	case int64:
		t.size = len(strings.TrimPrefix(strconv.FormatInt(v, 10), "-"))
	case *apd.Decimal:
		if t.size+t.scale >= unlimited {
			t.size, t.scale = max(wholeDigits(v), 0), int(-v.Exponent)
		}
	case time.Time:
		if v.Nanosecond() == 0 {
			t.scale = 0
		}
	case []byte:
		t.constant = len(v) <= longestKept
	case string:
		t.size, t.constant = utf8.RuneCountInString(v), len(v) <= longestKept
	}
	if t.constant {
		t.eval = literal(t.shape, v).eval
	}
	return t
}

// known returns the value of an argument that has to be a constant, such as a unit or a format.
func known[V any](t term, what string) V {
	v, ok := constantOf[V](t)
	if !ok {
		panic(invalid(t.at, "%s must be a constant that is not NULL", what))
	}
	return v
}

func constantOf[V any](t term) (v V, ok bool) {
	if t.constant {
		held, _ := t.eval(nil)
		v, ok = held.(V)
	}
	return v, ok
}

func (c *compiler) resolve(s *syntax) int {
	names := make([]string, len(c.scope.columns))
	for i, column := range c.scope.columns {
		names[i] = column.Name
	}
	found := matching(names, s.text)
	if len(found) > 1 {
		panic(ambiguous(s.text, s.at, names, found))
	}
	if len(found) == 0 {
		m := invalid(s.at, "there is no column %s", s.text)
		if near, ok := change.Nearest(s.text, names); ok {
			panic(m.hint("Did you mean %s?", spell(near, 0)))
		}
		panic(m.hint("Name a column of the source table or an earlier derived column. Text goes in quotes."))
	}
	return found[0]
}

func (c *compiler) column(i int) term {
	column := c.scope.columns[i]
	c.depends = c.depends.and(dependence{columns: []int{i}})
	return term{shape: column.shape, uuid: isUUID(column.Column), eval: func(f *Frame) (any, error) { return f.image.read(i, &column, f.row) }}
}

func (c *compiler) before(s *syntax) term {
	if len(s.args) != 1 || s.args[0].form != columnForm {
		panic(invalid(s.at, "%%BEFORE takes only a column's name").hint("Apply it to each column, as in %%BEFORE(a) + %%BEFORE(b)."))
	}
	i := c.resolve(s.args[0])
	column := c.scope.columns[i]
	if i >= c.scope.sources {
		panic(invalid(s.args[0].at, "%%BEFORE cannot read the derived column %s", column.Name).hint("Apply it to the source's columns."))
	}
	c.depends = c.depends.and(dependence{before: []int{i}, volatile: true})
	return term{shape: column.shape, uuid: isUUID(column.Column), eval: func(f *Frame) (any, error) {
		if f.before.values == nil {
			return nil, nil
		}
		return f.before.read(i, &column, f.row)
	}}
}

func (c *compiler) variable(s *syntax) term {
	switch len(s.args) {
	case 1:
		return c.readVariable(s.args[0])
	case 2:
		return c.setVariable(s.args[0], s.args[1])
	}
	panic(invalid(s.at, "%%VAR takes a name, and a value if it is to be set"))
}

func (c *compiler) readVariable(name *syntax) term {
	v, ok := c.variables[strings.ToUpper(name.text)]
	if !ok {
		panic(invalid(name.at, "the variable %s has not been set", name.text).
			hint("Set it with %%VAR(%s, value), earlier in this expression or in an earlier one.", name.text))
	}
	c.depends = c.depends.and(v.depends)
	for _, e := range v.setters {
		if e != c.building && !slices.Contains(c.building.needs, e) {
			c.building.needs = append(c.building.needs, e)
		}
	}
	return term{shape: v.shape, eval: func(f *Frame) (any, error) {
		if held := f.variables[v.slot]; held.row == f.row {
			return held.value, nil
		}
		return nil, reject("the variable %s was not set for this row", name.text).Hintf("Set it where it is always evaluated.")
	}}
}

func (c *compiler) setVariable(name, expression *syntax) term {
	t, key := c.argument(c.compile(expression), anyKind), strings.ToUpper(name.text)
	v, ok := c.variables[key]
	if !ok {
		v.slot = len(c.variables)
	}
	if v.shape.kind == decimalKind && t.kind == intKind {
		t = c.convert(t, decimalKind)
	}
	if v.shape.kind != t.kind && v.shape.kind != nullKind && t.kind != nullKind {
		panic(invalid(t.at, "the variable %s holds %s, and cannot take %s", name.text, v.shape.kind, t.kind).hint("Use CAST, or another variable."))
	}
	// All that was read so far counts, since it may decide whether this place is reached.
	c.variables[key] = variable{v.slot, v.shape.widen(t.shape), v.depends.and(c.depends), append(slices.Clone(v.setters), c.building)}
	return term{shape: t.shape, eval: func(f *Frame) (any, error) {
		result, err := t.eval(f)
		if err == nil {
			f.variables[v.slot] = cell{result, f.row}
		}
		return result, err
	}}
}
