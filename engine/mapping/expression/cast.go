package expression

import (
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/change"
	"millrace/engine/value"
)

// cast rounds the digits after a point, as both engines do. It never cuts text or clamps a number.
func (c *compiler) cast(t term, name string, at int) term {
	if strings.EqualFold(name, "interval") {
		return writtenInterval(t)
	}
	d, to := castTarget(name, at)
	want := shapeOf(to)
	switch {
	case want.flag:
		return c.convert(t, boolKind)
	case want.kind == timestampKind, want.kind == timeKind:
		return roundSeconds(c.convert(t, want.kind), int(d.secondDigits()))
	case want.kind == floatKind && value.Of(to).Type == types.Float32:
		return apply1(aFloat, c.convert(t, floatKind), nearestReal)
	case want == aNumeric, want == aText, want.kind == dateKind, want.kind == floatKind, want.kind == jsonKind:
		return c.convert(t, want.kind)
	case want.kind == decimalKind, want.kind == intKind && t.kind.isNumber() && t.kind != intKind:
		t = c.fold(apply1(aNumeric, c.finite(c.convert(t, decimalKind)), func(n *apd.Decimal) (*apd.Decimal, error) {
			return rescale(n, want.scale, apd.RoundHalfUp), nil
		}), t.at)
	}
	t = c.convert(t, want.kind)
	write, _ := writer(t.shape, to)
	return apply1(want, t, func(v any) (any, error) {
		_, err := write(v)
		return v, err
	})
}

func castTarget(name string, at int) (declaration, change.Column) {
	var d declaration
	if err := d.read(name); err != nil {
		panic(failed(at, err))
	}
	if d.length == nil && (d.name == "char" || d.name == "binary") { // MySQL's way to ask for any length
		d.name = "var" + d.name
	}
	to, err := d.column()
	if err != nil {
		panic(failed(at, err))
	}
	return d, to
}
