package pgtypes

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/google/uuid"
)

// Compare orders two values of an Ordered type. NULL is above all others.
func (t *Type) Compare(a, b Value) int {
	if a == nil || b == nil {
		return compareBool(a == nil, b == nil)
	}
	switch a := a.(type) {
	case int64:
		return cmp.Compare(a, b.(int64))
	case string:
		switch t {
		case BPChar:
			return strings.Compare(trimBlanks(a), trimBlanks(b.(string)))
		case JSONB:
			return compareJSONB(a, b.(string), false)
		}
		return strings.Compare(a, b.(string))
	case []byte:
		return bytes.Compare(a, b.([]byte))
	case float64: // NaN is above all else, and equal to itself
		return -cmp.Compare(-a, -b.(float64))
	case *apd.Decimal:
		return compareNumeric(a, b.(*apd.Decimal))
	case bool:
		return compareBool(a, b.(bool))
	case Instant:
		return cmp.Compare(a, b.(Instant))
	case Day:
		return cmp.Compare(a, b.(Day))
	case Clock:
		return cmp.Compare(a, b.(Clock))
	case Span:
		days, micros := a.length()
		otherDays, otherMicros := b.(Span).length()
		return cmp.Or(cmp.Compare(days, otherDays), cmp.Compare(micros, otherMicros))
	case uuid.UUID:
		other := b.(uuid.UUID)
		return bytes.Compare(a[:], other[:])
	case Array:
		other := b.(Array)
		return cmp.Or(slices.CompareFunc(a.Items, other.Items, t.Element.Compare),
			len(a.Lengths)-len(other.Lengths), slices.Compare(a.Lengths, other.Lengths), cmp.Compare(a.Lower, other.Lower))
	}
	return compareRows(a.(Row), b.(Row))
}

// compareRows puts records of unlike types in some order, where PostgreSQL would fail.
func compareRows(a, b Row) int {
	for i := range min(len(a.Values), len(b.Values)) {
		t := a.Fields[i].Type
		if other := b.Fields[i].Type; t != other {
			return cmp.Compare(t.OID, other.OID)
		}
		if order := t.Compare(a.Values[i], b.Values[i]); order != 0 {
			return order
		}
	}
	return len(a.Values) - len(b.Values)
}

func compareBool(a, b bool) int { return int(ordinal(a) - ordinal(b)) }

func ordinal(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

func trimBlanks(text string) string { return strings.TrimRight(text, " ") }

// AppendKey adds bytes that are the same just for values that Compare finds equal.
func (t *Type) AppendKey(key []byte, v Value) []byte {
	if v == nil {
		return append(key, 0)
	}
	key = append(key, 1)
	switch v := v.(type) {
	case string:
		switch t {
		case BPChar:
			v = trimBlanks(v)
		case JSONB:
			return appendJSONBKey(key, v)
		}
		return append(binary.AppendUvarint(key, uint64(len(v))), v...)
	case []byte:
		return append(binary.AppendUvarint(key, uint64(len(v))), v...)
	case int64:
		return binary.AppendVarint(key, v)
	case float64:
		if math.IsNaN(v) {
			v = math.NaN()
		} else if v == 0 {
			v = 0
		}
		return binary.BigEndian.AppendUint64(key, math.Float64bits(v))
	case *apd.Decimal:
		reduced, _ := new(apd.Decimal).Reduce(v)
		return append(reduced.Append(key, 'e'), 0)
	case Span:
		days, micros := v.length()
		return binary.AppendVarint(binary.AppendVarint(key, days), micros)
	case Array:
		for _, length := range v.Dimensions() {
			key = binary.AppendVarint(key, int64(length))
		}
		key = binary.AppendVarint(append(key, 0), int64(v.Lower))
		for _, item := range v.Items {
			key = t.Element.AppendKey(key, item)
		}
		return key
	case Row:
		for i, field := range v.Fields {
			key = field.Type.AppendKey(key, v.Values[i])
		}
		return append(key, 2)
	}
	return appendFixed(key, v)
}
