package debezium

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"millrace/engine/change"
	"millrace/engine/value"
)

// mysqlIntegers has the bits of each, signed and unsigned.
var mysqlIntegers = map[string][2]int{"tinyint": {8, 16}, "smallint": {16, 32}, "mediumint": {32, 32}, "int": {32, 64}}

// mysqlForm follows Debezium's MySQL connector. What that leaves out is text.
func mysqlForm(c change.Column) form {
	name := strings.ToLower(c.Type.Name)
	keyword, _, _ := strings.Cut(strings.ToLower(c.Type.Base), " ")
	var length, scale int
	sizes, _ := fmt.Sscanf(name[min(len(keyword), len(name)):], "(%d,%d", &length, &scale)
	unsigned := strings.Contains(name, " unsigned")
	if bits, ok := mysqlIntegers[keyword]; ok && unsigned {
		return integerForm(bits[1])
	} else if ok {
		return integerForm(bits[0])
	}
	switch keyword {
	case "bigint":
		if unsigned {
			return decimalForm(len("18446744073709551615"), 0)
		}
		return integerForm(64)
	case "decimal":
		return decimalForm(length, scale)
	case "float":
		if sizes == 2 {
			return floatForm(32, 64)
		}
		return floatForm(32, 32)
	case "double":
		return floatForm(64, 64)
	case "bit":
		if length <= 1 {
			return booleanForm("\x00", "\x01")
		}
		return bitsForm(length, appendReversed)
	case "year":
		f := integerForm(32)
		f.schema = timeSchema(int32Type, "Year")
		return f
	case "date":
		return dateForm
	case "time":
		return timeForm(microDigits)
	case "datetime":
		return timestampForm(length)
	case "timestamp":
		return zonedTimestampForm(min(length, microDigits))
	case "binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob":
		return bytesForm(bytesType, appendBase64)
	case "enum":
		return labelsForm("Enum", c)
	case "set":
		return labelsForm("EnumSet", c)
	case "json":
		return namedText("Json")
	case "uuid":
		return namedText("Uuid")
	case "point":
		return pointForm(appendMySQLPoint)
	case "geometry", "linestring", "polygon", "multipoint", "multilinestring", "multipolygon", "geometrycollection":
		return geometryForm("Geometry", appendMySQLGeometry)
	case "vector":
		f := extensionForms["halfvec"]
		f.write = appendFloats
		return f
	}
	return textForm
}

func labelsForm(name string, c change.Column) form {
	f := namedText(name)
	if t, ok := value.Of(c).Type.(interface{ Values() []string }); ok {
		var labels []string
		for _, label := range t.Values() {
			labels = append(labels, strings.ReplaceAll(label, ",", `\,`))
		}
		f.schema = f.with("allowed", strings.Join(labels, ","))
	}
	return f
}

func appendReversed(dst, data []byte) ([]byte, error) {
	out := append(dst, data...)
	slices.Reverse(out[len(dst):])
	return rewrite(out, len(dst), appendBase64)
}

func appendFloats(dst, data []byte) ([]byte, error) {
	const size = 4
	if len(data)%size != 0 {
		return nil, errMalformed
	}
	dst = append(dst, '[')
	for at := 0; at < len(data); at += size {
		if at > 0 {
			dst = append(dst, ',')
		}
		dst = appendFloat(dst, float64(math.Float32frombits(little.Uint32(data[at:]))), 32)
	}
	return append(dst, ']'), nil
}
