package pgtypes

import (
	"math"
	"slices"
	"strconv"

	"github.com/cockroachdb/apd/v3"
)

// Context is where a cast may be made. Each allows what those before it do.
type Context int

// The contexts.
const (
	Implicit Context = iota
	Assignment
	Explicit
	never
)

// numbers and times are in the order in which they widen.
var (
	numbers = []*Type{Int2, Int4, Int8, Numeric, Float4, Float8}
	times   = []*Type{Date, Timestamp, TimestampTZ}
)

func (t *Type) isOID() bool { return t == OID || t.IsReg() }

// CanCast reports whether PostgreSQL has the cast in that context.
func CanCast(from, to *Type, context Context) bool { return castContext(from, to) <= context }

func castContext(from, to *Type) Context {
	for _, family := range [][]*Type{numbers, times} {
		if i, j := slices.Index(family, from), slices.Index(family, to); i >= 0 && j >= 0 {
			return Context(ordinal(i > j))
		}
	}
	switch {
	case from == to, from == Unknown, from.Category == StringCategory && to.Category == StringCategory, from == Char && to == Text,
		from == NodeTree && to == Text, from.IsInteger() && to.isOID(), from == OID && to.IsReg(), from.IsReg() && to == OID,
		(from == Text || from == VarChar) && to == RegClass, from == Time && to == Interval:
		return Implicit
	case from.IsArray() && to.IsArray() && !to.isVector():
		return castContext(from.Element, to.Element)
	case to.Category == StringCategory, from.Category == StringCategory && to == Char, from.isOID() && (to == Int4 || to == Int8),
		to == Time && (from == Timestamp || from == TimestampTZ || from == Interval), from == JSON && to == JSONB, from == JSONB && to == JSON:
		return Assignment
	case from.Category == StringCategory, from == Bool && to == Int4, from == Int4 && to == Bool,
		from == JSONB && (to == Bool || slices.Contains(numbers, to)):
		return Explicit
	}
	return never
}

// Relabels reports whether a cast leaves every value as it is, and in the same order.
func Relabels(from, to *Type) bool {
	plain := func(t *Type) bool { return t == Text || t == VarChar || t == Name }
	return from == to || from.IsInteger() && to.IsInteger() && from.Size < to.Size || from.isOID() && to.isOID() || plain(from) && plain(to)
}

// Common returns the type in which values meet in a UNION, a CASE or the like.
func Common(construct string, types ...*Type) (*Type, error) {
	common := Unknown
	for _, t := range types {
		switch {
		case t == Unknown:
		case common != Unknown && t.Category != common.Category:
			return nil, mismatch(construct, common, t)
		case common == Unknown, !common.Preferred && CanCast(common, t, Implicit) && !CanCast(t, common, Implicit):
			common = t
		}
	}
	if common == Unknown {
		return Text, nil
	}
	for _, t := range types {
		if !CanCast(t, common, Implicit) {
			return nil, mismatch(construct, common, t)
		}
	}
	return common, nil
}

func mismatch(construct string, a, b *Type) error {
	return TypeMismatch.Errorf("%s types %s and %s cannot be matched", construct, a, b).Hintf("Cast one to the type of the other.")
}

// Cast converts a value between two types for which CanCast holds.
func Cast(env *Env, v Value, from, to *Type) (Value, error) {
	switch {
	case v == nil, from == to:
		return v, nil
	case from.IsArray() && to.IsArray():
		return v.(Array).Map(func(item Value) (Value, error) { return Cast(env, item, from.Element, to.Element) })
	case from == Bool && to.Category == StringCategory:
		return strconv.FormatBool(v.(bool)), nil
	case from == BPChar && to.Category == StringCategory:
		return trimBlanks(v.(string)), nil
	case to.Category == StringCategory:
		return from.Format(env, v)
	case from == JSONB && to != JSON:
		return castJSONB(env, v.(string), to)
	}
	switch v := v.(type) {
	case string:
		return to.Parse(env, v)
	case bool:
		return ordinal(v), nil
	case int64:
		return castInteger(v, from, to)
	case float64:
		return castFloat(v, from, to)
	case *apd.Decimal:
		return castNumeric(v, to)
	case Day:
		start, err := v.Start()
		if to == TimestampTZ {
			start = start.In(env.Location())
		}
		return start, err
	case Instant:
		return castInstant(env, v, from, to), nil
	case Clock:
		return Span{Micros: int64(v)}, nil
	}
	return Instant(v.(Span).Micros).Clock(), nil
}

// Map returns an array of the same shape, with f's result for each item that is not NULL.
func (a Array) Map(f func(Value) (Value, error)) (_ Array, err error) {
	a.Items = slices.Clone(a.Items)
	for i := 0; i < len(a.Items) && err == nil; i++ {
		if a.Items[i] != nil {
			a.Items[i], err = f(a.Items[i])
		}
	}
	return a, err
}

func castInteger(n int64, from, to *Type) (Value, error) {
	switch {
	case to == Bool:
		return n != 0, nil
	case to == Numeric:
		return apd.New(n, 0), nil
	case to == Float4:
		return float64(float32(n)), nil
	case to == Float8:
		return float64(n), nil
	case from.isOID() && to == Int4:
		return int64(int32(n)), nil
	}
	return to.Integer(n)
}

func castFloat(f float64, from, to *Type) (Value, error) {
	switch rounded, narrow := math.RoundToEven(f), float64(float32(f)); {
	case to == Float8:
		return f, nil
	case to == Numeric:
		return ParseNumeric(strconv.FormatFloat(f, 'g', from.floatDigits(), 64))
	case to == Float4 && math.IsInf(narrow, 0) == math.IsInf(f, 0) && (narrow == 0) == (f == 0):
		return narrow, nil
	case to != Float4 && rounded >= math.MinInt64 && rounded < math.MaxInt64:
		return to.Integer(int64(rounded))
	}
	return nil, OutOfRange(to)
}

func castNumeric(d *apd.Decimal, to *Type) (Value, error) {
	if !to.IsInteger() {
		return to.parseFloat(d.String())
	}
	n, err := Round(d, 0, apd.RoundHalfUp).Int64()
	if err != nil {
		return nil, OutOfRange(to)
	}
	return to.Integer(n)
}

func castInstant(env *Env, at Instant, from, to *Type) Value {
	if from == TimestampTZ {
		at = at.Wall(env.Location())
	}
	switch {
	case to == TimestampTZ:
		return at.In(env.Location())
	case to == Date:
		return at.Day()
	case to == Timestamp:
		return at
	case at.Finite():
		return at.Clock()
	}
	return nil
}

func castJSONB(env *Env, document string, to *Type) (Value, error) {
	switch kind := JSONKind(document); {
	case kind == "boolean" && to == Bool:
		return document == "true", nil
	case kind == "number" && to != Bool:
		number, _ := ParseNumeric(document)
		return Cast(env, number, Numeric, to)
	default:
		return nil, Invalid("cannot cast jsonb %s to type %s", kind, to)
	}
}
