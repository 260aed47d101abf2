// Package pgtypes has PostgreSQL's types: their values, text and binary forms, order and casts, and
// their counterparts in the SQL engine.
//
// What it computes is what PostgreSQL 15 computes in a UTF-8 database whose locale is C.UTF-8, with
// DateStyle ISO, MDY and IntervalStyle postgres. What it cannot compute so, it refuses by name.
package pgtypes

import (
	"cmp"
	"slices"
)

// Category is pg_type's typcategory, which steers the choice among overloads.
type Category byte

// The categories.
const (
	ArrayCategory    Category = 'A'
	BooleanCategory  Category = 'B'
	DateTimeCategory Category = 'D'
	NumericCategory  Category = 'N'
	PseudoCategory   Category = 'P'
	StringCategory   Category = 'S'
	TimespanCategory Category = 'T'
	UserCategory     Category = 'U'
	UnknownCategory  Category = 'X'
	InternalCategory Category = 'Z'
)

// Type is one of PostgreSQL's types. There is one of each, so they are compared with ==.
// A length or precision is not part of it, and travels beside it as a modifier.
type Type struct {
	OID uint32
	// Name is pg_type's typname, such as int4 or _text.
	Name     string
	Category Category
	// Preferred types win among the overloads of their category.
	Preferred bool
	// Size is pg_type's typlen: -1 if it varies.
	Size int16
	// Element is set for an array or a vector. Array is the array of this type, if there is one.
	Element, Array *Type

	spelling string
}

var (
	all        []*Type
	byOID      = map[uint32]*Type{}
	byName     = map[string]*Type{}
	bySpelling = map[string]*Type{}
)

// The types. Value says which Go type holds each.
var (
	Bool         = preferred(define(16, 1000, "bool", "boolean", BooleanCategory, 1))
	Bytea        = define(17, 1001, "bytea", "bytea", UserCategory, -1)
	Char         = define(18, 1002, "char", `"char"`, InternalCategory, 1)
	Name         = define(19, 1003, "name", "name", StringCategory, 64)
	Int8         = define(20, 1016, "int8", "bigint", NumericCategory, 8)
	Int2         = define(21, 1005, "int2", "smallint", NumericCategory, 2)
	Int2Vector   = vector(Int2, define(22, 1006, "int2vector", "int2vector", ArrayCategory, -1))
	Int4         = define(23, 1007, "int4", "integer", NumericCategory, 4)
	RegProc      = define(24, 1008, "regproc", "regproc", NumericCategory, 4)
	Text         = preferred(define(25, 1009, "text", "text", StringCategory, -1))
	OID          = preferred(define(26, 1028, "oid", "oid", NumericCategory, 4))
	OIDVector    = vector(OID, define(30, 1013, "oidvector", "oidvector", ArrayCategory, -1))
	JSON         = define(114, 199, "json", "json", UserCategory, -1)
	NodeTree     = define(194, 0, "pg_node_tree", "pg_node_tree", InternalCategory, -1)
	Float4       = define(700, 1021, "float4", "real", NumericCategory, 4)
	Float8       = preferred(define(701, 1022, "float8", "double precision", NumericCategory, 8))
	Unknown      = define(705, 0, "unknown", "unknown", UnknownCategory, -2)
	ACLItem      = define(1033, 1034, "aclitem", "aclitem", UserCategory, 12)
	BPChar       = define(1042, 1014, "bpchar", "character", StringCategory, -1)
	VarChar      = define(1043, 1015, "varchar", "character varying", StringCategory, -1)
	Date         = define(1082, 1182, "date", "date", DateTimeCategory, 4)
	Time         = define(1083, 1183, "time", "time without time zone", DateTimeCategory, 8)
	Timestamp    = define(1114, 1115, "timestamp", "timestamp without time zone", DateTimeCategory, 8)
	TimestampTZ  = preferred(define(1184, 1185, "timestamptz", "timestamp with time zone", DateTimeCategory, 8))
	Interval     = preferred(define(1186, 1187, "interval", "interval", TimespanCategory, 16))
	Numeric      = define(1700, 1231, "numeric", "numeric", NumericCategory, -1)
	RegClass     = define(2205, 2210, "regclass", "regclass", NumericCategory, 4)
	RegType      = define(2206, 2211, "regtype", "regtype", NumericCategory, 4)
	Record       = define(2249, 2287, "record", "record", PseudoCategory, -1)
	Void         = define(2278, 0, "void", "void", PseudoCategory, 4)
	UUID         = define(2950, 2951, "uuid", "uuid", UserCategory, 16)
	JSONB        = define(3802, 3807, "jsonb", "jsonb", UserCategory, -1)
	RegNamespace = define(4089, 4090, "regnamespace", "regnamespace", NumericCategory, 4)
	RegRole      = define(4096, 4097, "regrole", "regrole", NumericCategory, 4)
)

// The polymorphic types, which only a function's signature has.
var (
	Any                = define(2276, 0, "any", `"any"`, PseudoCategory, 4)
	AnyArray           = define(2277, 0, "anyarray", "anyarray", PseudoCategory, -1)
	AnyElement         = define(2283, 0, "anyelement", "anyelement", PseudoCategory, 4)
	AnyNonArray        = define(2776, 0, "anynonarray", "anynonarray", PseudoCategory, 4)
	AnyCompatible      = define(5077, 0, "anycompatible", "anycompatible", PseudoCategory, 4)
	AnyCompatibleArray = define(5078, 0, "anycompatiblearray", "anycompatiblearray", PseudoCategory, -1)
)

func define(oid, arrayOID uint32, name, spelling string, category Category, size int16) *Type {
	t := &Type{OID: oid, Name: name, Category: category, Size: size, spelling: spelling}
	all, byOID[oid], byName[name], bySpelling[spelling] = append(all, t), t, t, t
	if arrayOID != 0 {
		t.Array = define(arrayOID, 0, "_"+name, spelling+"[]", ArrayCategory, -1)
		t.Array.Element = t
	}
	return t
}

func preferred(t *Type) *Type {
	t.Preferred = true
	return t
}

func vector(element, t *Type) *Type {
	t.Element = element
	return t
}

// All returns every type, for pg_type.
func All() []*Type { return slices.Clone(all) }

// ByOID returns nil for a type that is not offered.
func ByOID(oid uint32) *Type { return byOID[oid] }

// ByName takes a typname, as PostgreSQL's parser gives it: int4 and not integer. It returns nil for a type that is not offered.
func ByName(name string) *Type { return byName[name] }

// BySpelling takes a name as String gives it, or else a typname.
func BySpelling(name string) *Type { return cmp.Or(bySpelling[name], byName[name]) }

// String is the type's name in SQL and in messages.
func (t *Type) String() string { return t.spelling }

// IsArray is true of vectors too.
func (t *Type) IsArray() bool { return t.Element != nil }

func (t *Type) isVector() bool { return t == Int2Vector || t == OIDVector }

// IsInteger reports whether t is smallint, integer or bigint.
func (t *Type) IsInteger() bool { return t == Int2 || t == Int4 || t == Int8 }

// IsReg reports whether t is an oid that is written as its object's name.
func (t *Type) IsReg() bool {
	return t == RegClass || t == RegType || t == RegProc || t == RegNamespace || t == RegRole
}

// Collatable reports whether COLLATE applies to t.
func (t *Type) Collatable() bool {
	return t.Category == StringCategory || t == NodeTree || t.IsArray() && t.Element.Collatable()
}

// Ordered reports whether t's values can be compared, and so sorted, grouped and made distinct.
func (t *Type) Ordered() bool {
	return t != JSON && t != Void && (!t.IsArray() || t.Element.Ordered())
}
