package conform

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/procs"
	"millrace/wire/dialect"
	"millrace/wire/dialect/pgtypes"
)

// castTypes are the types that a value can be cast to.
var castTypes = map[string]sql.Type{
	"bit": types.Uint8, "tinyint": types.Uint8, "smallint": types.Int16, "int": types.Int32, "integer": types.Int32,
	"bigint": types.Int64, "numeric": decimalType, "decimal": decimalType, "float": types.Float64,
	"varchar": types.LongText, "nvarchar": types.LongText, "binary": types.LongBlob, "varbinary": types.LongBlob,
	"date": types.Date, "datetime": types.DatetimeMaxPrecision, "datetime2": types.DatetimeMaxPrecision,
	"char": types.LongText, "nchar": types.LongText, "sysname": types.LongText,
}

// maxFixedLength is the longest char or binary.
const maxFixedLength = 8000

// defaultSizes are what T-SQL's CAST means by a type with none.
var defaultSizes = map[class][]int{textClass: {30}, bytesClass: {30}, decimalClass: {18}}

// cast takes a value, a type's name and its sizes.
func (b binder) cast(args []sql.Expression) (sql.Expression, error) {
	name, _ := constant(args[1])
	typ, ok := castTypes[name]
	if !ok {
		return nil, b.dialect.Unsupported("a cast to " + name)
	}
	var sizes []int
	if len(args) == 2 {
		if sizes = defaultSizes[classOf(typ)]; name == "sysname" {
			sizes = []int{128}
		}
	}
	for _, arg := range args[2:] {
		text, _ := constant(arg)
		size, err := strconv.Atoi(text)
		if text == "max" {
			size, err = math.MaxInt32, nil
		}
		if err != nil {
			return nil, b.dialect.Unsupported(fmt.Sprintf("the size %s in a cast", text))
		}
		sizes = append(sizes, size)
	}
	switch {
	case name == "bit":
		return b.castToBit(args[0])
	case classOf(typ) == textClass:
		typ = b.commonText(args[:1])
	}
	value, err := b.coerce(args[0], typ)
	if err != nil {
		return nil, err
	}
	return b.resize(value, name, sizes, b.class(args[0]))
}

func (b binder) castToBit(arg sql.Expression) (sql.Expression, error) {
	if b.class(arg) > textClass {
		return nil, b.dialect.Unsupported(fmt.Sprintf("a cast from %s to bit", b.class(arg)))
	}
	return &scalar{name: "as bit", typ: types.Uint8, args: []sql.Expression{arg}, apply: func(args []cell) (cell, error) {
		return implicitly(args[0], procs.Bit)
	}}, nil
}

// resize cuts text to its length, and rounds a decimal to its scale.
func (b binder) resize(value sql.Expression, name string, sizes []int, from class) (sql.Expression, error) {
	s := &scalar{name: fmt.Sprint(name, sizes), typ: value.Type(b.ctx), args: []sql.Expression{value}}
	switch c := b.class(value); {
	case len(sizes) == 0:
		return value, nil
	case c == bytesClass && len(sizes) == 1 && sizes[0] > 0 && (sizes[0] <= maxFixedLength || name == "varbinary"):
		return b.castToBinary(value, name, sizes[0]), nil
	case c == textClass && len(sizes) == 1 && sizes[0] > 0 && (sizes[0] <= maxFixedLength || strings.HasSuffix(name, "varchar")):
		s.apply = func(args []cell) (cell, error) {
			cut := pgtypes.Left(args[0].(string), int64(sizes[0]))
			if cut != args[0] && from.isNumber() {
				return nil, outOfRange()
			}
			if name == "char" || name == "nchar" {
				cut += strings.Repeat(" ", sizes[0]-utf8.RuneCountInString(cut))
			}
			return cut, nil
		}
	case name == "datetime2" && len(sizes) == 1 && sizes[0] <= 7:
		s.apply = func(args []cell) (cell, error) {
			return args[0].(time.Time).Round(time.Duration(math.Pow10(9 - sizes[0]))), nil
		}
	case c == decimalClass && len(sizes) <= 2 && sizes[0] > 0 && sizes[0] <= maxDigits:
		scale := append(sizes[1:len(sizes):len(sizes)], 0)[0]
		s.apply = func(args []cell) (cell, error) {
			rounded, err := roundDecimal(args[0].(*apd.Decimal), int64(scale), apd.RoundHalfUp)
			if err == nil && rounded.NumDigits() > int64(sizes[0]) {
				err = outOfRange()
			}
			return rounded, err
		}
	default:
		return nil, b.dialect.Unsupported("that size for " + name)
	}
	return s, nil
}

// conversion returns the way from one type to another, if we know T-SQL's.
func conversion(from, to sql.Type) (func(cell) (cell, error), error) {
	switch source, target := classOf(from), classOf(to); {
	case source == timeClass && to == types.Date:
		return func(v cell) (cell, error) { return v.(time.Time).Truncate(day), nil }, nil
	case source == unknownClass, source == target:
		return func(v cell) (cell, error) { return v, nil }, nil
	case source <= floatClass && target.isNumber():
		return func(v cell) (cell, error) { return convertNumber(v, target) }, nil
	case source == bytesClass && (to == types.Int32 || to == types.Int64): // from its last bytes
		return func(v cell) (cell, error) {
			padded := append(make([]byte, 8), v.([]byte)...)
			if to == types.Int32 {
				return int64(int32(binary.BigEndian.Uint32(padded[len(padded)-4:]))), nil
			}
			return int64(binary.BigEndian.Uint64(padded[len(padded)-8:])), nil
		}, nil
	case source == intClass && target == boolClass:
		return func(v cell) (cell, error) { return v.(int64) != 0, nil }, nil
	case target == textClass && (types.IsEnum(from) || types.IsSet(from) || types.IsJSON(from)):
		return func(v cell) (cell, error) {
			text, err := from.SQL(pgtypes.Formatting(), nil, v)
			return text.ToString(), err
		}, nil
	case source == textClass && target != bytesClass:
		return func(v cell) (cell, error) { return parse(v.(string), to) }, nil
	case source == intClass && target == timeClass && to != types.Date:
		return func(v cell) (cell, error) { return dateParts["day"].add(dayZero, v.(int64)) }, nil
	case target == textClass && (source <= decimalClass || source == timeClass):
		return func(v cell) (cell, error) { return format(v, from), nil }, nil
	default:
		return nil, dialect.TSQL.Unsupported(fmt.Sprintf("converting %s to %s", source, target))
	}
}

// convertNumber cuts a fraction off, where the target has none.
func convertNumber(v cell, target class) (cell, error) {
	exact := new(apd.Decimal)
	switch n := v.(type) {
	case bool:
		if n {
			exact.SetInt64(1)
		}
	case int64:
		exact.SetInt64(n)
	case *apd.Decimal:
		exact = n
	case float64:
		if _, _, err := exact.SetString(strconv.FormatFloat(n, 'g', -1, 64)); err != nil || exact.Form != apd.Finite {
			return nil, outOfRange()
		}
	}
	if target == decimalClass {
		return exact, nil
	}
	if target == floatClass {
		return exact.Float64()
	}
	whole, err := roundDecimal(exact, 0, apd.RoundDown)
	if err != nil {
		return nil, err
	}
	n, err := whole.Int64()
	if err != nil {
		return nil, outOfRange()
	}
	return n, nil
}

func parse(text string, to sql.Type) (cell, error) {
	value, ok := cell(nil), false
	switch trimmed, target := strings.TrimSpace(text), classOf(to); {
	case trimmed == "" && target == decimalClass:
	case target == boolClass:
		value, ok = dialect.Booleans[strings.ToLower(trimmed)]
	case target == decimalClass:
		if number, err := procs.ParseNumber(trimmed); err == nil {
			value, _, err = apd.NewFromString(number.String())
			ok = err == nil
		}
	default:
		var err error
		value, err = implicitly(text, map[class]procs.Type{intClass: procs.BigInt, floatClass: procs.Float, timeClass: procs.DateTime}[target])
		if ok = err == nil; ok && to == types.Date {
			value = value.(time.Time).Truncate(day)
		}
	}
	if !ok {
		return nil, dialect.ConversionFailed.Errorf("cannot read %.64q as %s", text, classOf(to)).
			Hintf("Write numbers in digits, and times as in '2025-01-31 23:59:00'.")
	}
	return value, nil
}

// implicitly converts as a procedure's argument is converted.
func implicitly(v cell, to procs.Type) (cell, error) {
	value, err := procs.ValueOf(context.Background(), v)
	if err == nil {
		value, err = value.Convert(to)
	}
	return value.SQL(), err
}

// format writes a value as a CAST to text does.
func format(v cell, typ sql.Type) string {
	switch v := v.(type) {
	case bool:
		return map[bool]string{true: "1", false: "0"}[v]
	case *apd.Decimal:
		return v.Text('f')
	case time.Time:
		if typ == types.Date {
			return v.Format(time.DateOnly)
		}
		return formatTime(v, timeStyles["0"])
	default:
		return fmt.Sprint(v)
	}
}

// castToBinary pads or cuts bytes to a length, as T-SQL does.
func (b binder) castToBinary(value sql.Expression, name string, length int) sql.Expression {
	return map1(fmt.Sprint(name, length), types.LongBlob, value, func(data []byte) []byte {
		if name == "binary" && len(data) < length {
			return append(bytes.Clone(data), make([]byte, length-len(data))...)
		}
		return data[:min(len(data), length)]
	})
}
