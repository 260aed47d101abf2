package pgtypes

import (
	"math"

	"github.com/dolthub/go-mysql-server/sql/types"
)

// Value is nil for NULL, and otherwise the Go type that its Type calls for. It is never changed once made.
//
//	bool                                     bool
//	int2, int4, int8, oid, reg*              int64
//	float4, float8                           float64
//	numeric                                  *apd.Decimal, whose exponent is minus its scale
//	text, varchar, bpchar, name, "char",
//	json, unknown, void and the catalog's    string
//	jsonb                                    string, as it is written out
//	bytea                                    []byte, not nil
//	date; time; timestamp and timestamptz    Day; Clock; Instant
//	interval                                 Span
//	uuid                                     uuid.UUID
//	arrays and vectors                       Array
//	record                                   Row
type Value = any

// Day counts days from 1 January 2000.
type Day int32

// Clock counts microseconds from midnight.
type Clock = types.Timespan

// Instant counts microseconds from the start of 2000: in UTC for a timestamptz, and on the wall for a timestamp.
type Instant int64

// The infinities, and MySQL's 0000-00-00, which an embedded table may hold.
const (
	FirstDay Day = math.MinInt32
	LastDay  Day = math.MaxInt32
	zeroDay      = FirstDay + 1

	FirstInstant Instant = math.MinInt64
	LastInstant  Instant = math.MaxInt64
	zeroInstant          = FirstInstant + 1
)

// Span is an interval. Its parts are kept apart, since months and days vary in length.
type Span struct {
	Months, Days int32
	Micros       int64
}

// Array holds its items in one list, however many dimensions it has.
type Array struct {
	// Lower is the subscript of the first item: usually 1, and 0 for a vector.
	Lower int32
	Items []Value
	// Lengths is nil unless there are several dimensions, each of which counts from 1.
	Lengths []int
}

// Dimensions returns the length of each. An empty array has none.
func (a Array) Dimensions() []int {
	if a.Lengths != nil || len(a.Items) == 0 {
		return a.Lengths
	}
	return []int{len(a.Items)}
}

// NewArray returns an array that counts from 1.
func NewArray(items ...Value) Array { return Array{Lower: 1, Items: items} }

// At returns NULL outside the array's bounds.
func (a Array) At(subscripts ...int64) Value {
	lengths, at := a.Dimensions(), int64(0)
	if len(subscripts) != len(lengths) {
		return nil
	}
	for d, subscript := range subscripts {
		i := subscript - int64(a.Lower)
		if i < 0 || i >= int64(lengths[d]) {
			return nil
		}
		at = at*int64(lengths[d]) + i
	}
	return a.Items[at]
}

// Slice returns the items of one dimension from one subscript to another, both included.
func (a Array) Slice(from, to int64) Array {
	first, size := int64(a.Lower), int64(len(a.Items))
	from, to = max(from, first)-first, min(max(to, first-1)-first, size-1)
	if from > to {
		return NewArray()
	}
	return NewArray(a.Items[from : to+1 : to+1]...)
}

// Field is a column of a record.
type Field struct {
	Name string
	Type *Type
}

// Row is a record, which carries its own fields.
type Row struct {
	Fields []Field
	Values []Value
}
