package expression

import (
	"slices"
	"strconv"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/google/uuid"

	"millrace/engine/change"
	"millrace/engine/value"
)

// assigned converts a result to the kind that is written for a column.
func (c *compiler) assigned(t term, to change.Column) term {
	want := shapeOf(to).kind
	if t.kind == textKind && want != textKind && want != jsonKind && !t.constant && !t.loose {
		panic(cannotTake(t, to))
	}
	switch {
	case t.kind == nullKind:
		return t
	case t.kind == textKind && want == dateKind: // a time of day is not to be dropped
		return c.convert(t, timestampKind)
	case t.kind == textKind && want.isNumber():
		return c.convert(t, decimalKind)
	case t.kind == textKind:
		return c.convert(t, want)
	case t.kind == floatKind && (want == intKind || want == decimalKind):
		return c.convert(t, decimalKind)
	case t.kind == boolKind && want != textKind:
		return c.convert(t, intKind)
	}
	return t
}

func cannotTake(t term, to change.Column) mistake {
	return invalid(t.at, "the expression gives %s, which the type %s does not take", t.kind, typeName(to)).
		hint("Convert the result with CAST, or use the type %s.", t.column().Type.Name)
}

// writer returns the way from values of a shape to the text of a column, if there is one.
func writer(s shape, to change.Column) (write func(v any) ([]byte, error), ok bool) {
	want := shapeOf(to)
	check, ok := checker(s, to, want)
	return func(v any) ([]byte, error) {
		var data []byte
		if text, ok := v.(string); ok {
			data = []byte(text)
		} else {
			data = appendText(make([]byte, 0, 16), s, v)
		}
		fitted, err := check(data)
		if err != nil {
			return nil, misfit(s, data, to, want, err)
		}
		return fitted, nil
	}, ok || s.kind == nullKind
}

func checker(s shape, to change.Column, want shape) (value.Convert, bool) {
	toEmbedded := to.Encoding == change.MySQLText
	from := s.column()
	switch {
	case want.kind == floatKind:
		return floatChecker(s, value.Of(to).Type == types.Float32), s.kind.isNumber()
	case want == aNumeric:
		return func(data []byte) ([]byte, error) { return data, nil }, s.kind == intKind || s.kind == decimalKind
	case s.kind == timeKind && want.kind == timeKind && toEmbedded: // which may be longer than a day
		decode := value.Of(to).Decode
		return func(data []byte) ([]byte, error) {
			span, err := decode(data)
			if err != nil {
				return nil, err
			}
			return value.Append(nil, types.Time, span)
		}, true
	case isUUID(to):
		return checkUUID, s.kind == textKind
	case s.kind == decimalKind:
		from = postgresNumeric
	case s.kind == bytesKind && toEmbedded: // Converter expects PostgreSQL's hex then
		bytea := value.Counterpart(from)
		toHex, _ := value.Converter(from, bytea)
		fromHex, ok := value.Converter(bytea, to)
		return func(data []byte) ([]byte, error) {
			hex, _ := toHex(data)
			return fromHex(hex)
		}, ok
	}
	return value.Converter(from, to)
}

// floatChecker takes a number that the float prints back the same.
func floatChecker(s shape, single bool) value.Convert {
	bits := 64
	if single {
		bits = 32
	}
	return func(data []byte) ([]byte, error) {
		exact, _, err := apd.NewFromString(string(data))
		if err != nil || exact.Form != apd.Finite {
			return nil, reject("it is not a finite number")
		}
		f, err := strconv.ParseFloat(string(data), bits)
		if err != nil {
			return nil, reject("it is out of range")
		}
		text := strconv.AppendFloat(nil, f, 'g', -1, bits)
		if s.kind == floatKind && !single {
			return text, nil
		}
		if kept, _, err := apd.NewFromString(string(text)); err != nil || kept.Cmp(exact) != 0 {
			return nil, reject("it would be rounded")
		}
		return text, nil
	}
}

func isUUID(c change.Column) bool { return c.Type.Base == "uuid" || c.Declared == "uuid" }

// asUUIDs respells the text constants that meet a column of UUIDs.
func asUUIDs(args []term) []term {
	if !slices.ContainsFunc(args, func(t term) bool { return t.uuid }) {
		return args
	}
	args = slices.Clone(args)
	for i, t := range args {
		if !t.constant || t.kind != textKind {
			continue
		}
		v, _ := t.eval(&Frame{})
		if text, ok := v.(string); ok {
			id, err := checkUUID([]byte(text))
			if err != nil {
				panic(invalid(t.at, "%s is not a UUID", quoted(text)).hint("To compare it as text, CAST the column to text."))
			}
			args[i] = textLiteral(string(id))
			args[i].at = t.at
		}
	}
	return args
}

func checkUUID(data []byte) ([]byte, error) {
	id, err := uuid.ParseBytes(data)
	if err != nil {
		return nil, reject("it is not a UUID")
	}
	return []byte(id.String()), nil
}

func misfit(s shape, data []byte, to change.Column, want shape, why error) error {
	shown := quoted(string(data))
	if s.kind == bytesKind {
		shown = "the result"
	}
	err := reject("%s does not fit the type %s: %s", shown, typeName(to), rejection(why).Message)
	switch {
	case want.kind == floatKind:
		return err.Hintf("To take the nearest value, CAST the result to real or double.")
	case s.kind == decimalKind && (want.kind == decimalKind || want.kind == intKind) && placesIn(data) > want.scale:
		return err.Hintf("Wrap the expression in ROUND(..., %d), or use a type with a larger scale.", want.scale)
	case s.kind == timestampKind && want.kind == dateKind:
		return err.Hintf("To drop the time of day, CAST the result to date.")
	case s.kind == want.kind && s.kind == timestampKind && s.scale > want.scale:
		return err.Hintf("To round the seconds, CAST the result to datetime(%d).", want.scale)
	case want.kind == textKind && want.size < unlimited:
		return err.Hintf("Use a longer type, or shorten the result with LEFT(..., %d).", want.size)
	}
	return err.Hintf("Use a type that holds it, or change the expression.")
}

// placesIn counts the digits after the point that are not trailing zeros.
func placesIn(number []byte) int {
	d, err := parseNumber(string(number))
	if err != nil {
		return 0
	}
	return int(-trimZeros(d).Exponent)
}
