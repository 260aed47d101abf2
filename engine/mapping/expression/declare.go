package expression

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/dolthub/vitess/go/vt/proto/query"

	"millrace/engine/change"
)

// declaration is a type's name, and the fields that were given with it.
type declaration struct {
	name                     string
	length, precision, scale *int64
}

// plainTypes take no fields.
var plainTypes = byName(map[string]sql.Type{
	"boolean,bool,bit": types.Boolean, "tinyint": types.Int8, "smallint,int2": types.Int16, "mediumint": types.Int24,
	"int,integer,int4": types.Int32, "bigint,int8,signed,signed int,signed integer": types.Int64,
	"tinyint unsigned": types.Uint8, "smallint unsigned": types.Uint16, "mediumint unsigned": types.Uint24,
	"int unsigned,integer unsigned": types.Uint32, "bigint unsigned,unsigned,unsigned int,unsigned integer": types.Uint64,
	"real,float4": types.Float32, "double,double precision,float8": types.Float64,
	"money": decimalOf(15, 4).sqlType(), "smallmoney": decimalOf(6, 4).sqlType(),
	"text,ntext,tinytext,mediumtext,longtext,clob,nclob,dbclob,long varchar,xml,decfloat": longText,
	"bytea,blob,tinyblob,mediumblob,longblob,image":                                       types.LongBlob,
	"date": types.Date, "smalldatetime": types.Datetime, "json,jsonb": types.JSON,
	"uuid,uniqueidentifier": textOf(uuidLength).sqlType(),
})

// sizedTypes gives the family of each type that takes fields.
var sizedTypes = byName(map[string]query.Type{
	"char,character,nchar,graphic,bpchar":                        sqltypes.Char,
	"varchar,character varying,char varying,nvarchar,vargraphic": sqltypes.VarChar,
	"binary": sqltypes.Binary, "varbinary,binary varying": sqltypes.VarBinary,
	"decimal,numeric,dec": sqltypes.Decimal, "float": sqltypes.Float64, "time,time without time zone": sqltypes.Time,
	"datetime,datetime2,timestamp,timestamp without time zone,timestamptz,timestamp with time zone,datetimeoffset": sqltypes.Datetime,
})

// declaredAs names the PostgreSQL type that an embedded one stands in for.
var declaredAs = byName(map[string]string{
	"uuid,uniqueidentifier": "uuid", "decfloat": declaredNumeric,
	"timestamptz,timestamp with time zone,datetimeoffset": "timestamp with time zone",
})

const uuidLength = 36

// byName gives each name in a key's comma-separated list an entry of its own.
func byName[V any](groups map[string]V) map[string]V {
	named := map[string]V{}
	for names, v := range groups {
		for name := range strings.SplitSeq(names, ",") {
			named[name] = v
		}
	}
	return named
}

// Declare returns the embedded column of a type, given as SQL Server, PostgreSQL, MySQL or Db2 would name it.
// Its sizes are either in the name, as in "varchar(20)", or in the other arguments.
func Declare(dataType string, length, precision, scale *int64) (change.Column, error) {
	d := declaration{length: length, precision: precision, scale: scale}
	if err := d.read(dataType); err != nil {
		return change.Column{}, err
	}
	return d.column()
}

func (d *declaration) read(dataType string) error {
	name, rest, sized := strings.Cut(strings.ToLower(dataType), "(")
	sizes, suffix, closed := strings.Cut(rest, ")")
	d.name = strings.Join(strings.Fields(name+" "+suffix), " ")
	family, takesSizes := sizedTypes[d.name]
	if _, plain := plainTypes[d.name]; !plain && !takesSizes || sized && !closed {
		return change.InvalidArgument.Errorf("there is no data type %s", quoted(dataType)).
			Hintf("Use one such as varchar(n), text, int, bigint, decimal(p,s), double, boolean, date, time, datetime, json or varbinary(n).")
	}
	if !sized {
		return nil
	}
	if d.length != nil || d.precision != nil || d.scale != nil {
		return change.InvalidArgument.Errorf("%s has its size already", quoted(dataType)).Hintf("Leave out the length, precision and scale, or the parentheses.")
	}
	fields := []**int64{&d.precision, &d.scale}
	if !takesSizes || sqltypes.IsText(family) || sqltypes.IsBinary(family) {
		fields = []**int64{&d.length}
	}
	for i, size := range strings.Split(sizes, ",") {
		if size = strings.TrimSpace(size); size == "max" {
			size = "-1"
		}
		n, err := strconv.ParseInt(size, 10, 64)
		if err != nil || i >= len(fields) {
			return change.InvalidArgument.Errorf("%s is not a size of %s", quoted(sizes), d.name).Hintf("Write it as in varchar(20) or decimal(10,2).")
		}
		*fields[i] = &n
	}
	return nil
}

func (d *declaration) column() (change.Column, error) {
	var t sql.Type
	var err error
	switch family := sizedTypes[d.name]; family {
	case sqltypes.Char, sqltypes.VarChar, sqltypes.Binary, sqltypes.VarBinary:
		t, err = d.stringType(family)
	case sqltypes.Decimal:
		return d.decimal()
	case sqltypes.Float64:
		t, err = types.Float64, cmp.Or(d.lacks("length", d.length), d.lacks("scale", d.scale), d.within("precision", d.precision, 1, 53))
		if given(d.precision, 53) <= 24 {
			t = types.Float32
		}
	case sqltypes.Datetime, sqltypes.Time:
		t, err = d.temporalType(family)
	default:
		t, err = plainTypes[d.name], cmp.Or(d.lacks("length", d.length), d.lacks("precision", d.precision), d.lacks("scale", d.scale))
	}
	if err != nil {
		return change.Column{}, err
	}
	c := embedded(t)
	c.Declared = declaredAs[d.name]
	return c, nil
}

func (d *declaration) stringType(family query.Type) (sql.Type, error) {
	const maxFixed, maxVarBinary = 255, 65535
	if err := cmp.Or(d.lacks("precision", d.precision), d.lacks("scale", d.scale)); err != nil {
		return nil, err
	}
	fixed, binary := family == sqltypes.Char || family == sqltypes.Binary, sqltypes.IsBinary(family)
	if !fixed && given(d.length, -1) == -1 {
		if binary {
			return types.LongBlob, nil
		}
		return longText, nil
	}
	longest, collation := int64(maxVarChar), exactCollation
	switch {
	case family == sqltypes.Binary:
		longest, collation = maxFixed, sql.Collation_binary
	case binary:
		longest, collation = maxVarBinary, sql.Collation_binary
	case given(d.length, 1) > maxFixed:
		family = sqltypes.VarChar
	}
	if err := d.within("length", d.length, 1, longest); err != nil {
		return nil, change.Explain(err).Hintf("For no limit, use text or blob.")
	}
	return types.CreateString(family, given(d.length, 1), collation)
}

func (d *declaration) decimal() (change.Column, error) {
	precision, scale := given(d.precision, 0), given(d.scale, 0)
	if d.precision == nil && d.scale != nil {
		return change.Column{}, change.InvalidArgument.Errorf("a %s with a scale needs a precision", d.name).Hintf("Give the number of digits in all.")
	}
	if err := cmp.Or(d.lacks("length", d.length), d.within("precision", d.precision, 1, types.DecimalTypeMaxPrecision),
		d.within("scale", d.scale, 0, min(precision, types.DecimalTypeMaxScale))); err != nil {
		return change.Column{}, err
	}
	if d.precision == nil {
		return aNumeric.column(), nil
	}
	return decimalOf(int(precision-scale), int(scale)).column(), nil
}

// temporalType takes the digits of a second from either field: SQL Server calls them a scale.
func (d *declaration) temporalType(family query.Type) (sql.Type, error) {
	if d.precision != nil && d.scale != nil {
		return nil, change.InvalidArgument.Errorf("%s takes a precision or a scale, not both", d.name).Hintf("Give the digits of a second's fraction once.")
	}
	if err := cmp.Or(d.lacks("length", d.length), d.within("precision", d.precision, 0, fineScale), d.within("scale", d.scale, 0, fineScale)); err != nil {
		return nil, err
	}
	if family == sqltypes.Time {
		return types.Time, nil
	}
	return types.CreateDatetimeType(family, int(d.secondDigits()))
}

func (d *declaration) secondDigits() int64 { return given(cmp.Or(d.precision, d.scale), fineScale) }

func given(field *int64, otherwise int64) int64 {
	if field == nil {
		return otherwise
	}
	return *field
}

func (d *declaration) lacks(field string, n *int64) error {
	if n == nil {
		return nil
	}
	return change.InvalidArgument.Errorf("%s takes no %s", d.name, field).
		Hintf("Leave it out. A length is for char, varchar, binary and varbinary; a precision and a scale are for decimal.")
}

func (d *declaration) within(field string, n *int64, least, most int64) error {
	if n == nil || *n >= least && *n <= most {
		return nil
	}
	return change.InvalidArgument.Errorf("the %s of %s must be from %d to %d, not %d", field, d.name, least, most, *n)
}
