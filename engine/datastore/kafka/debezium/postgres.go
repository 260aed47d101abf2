package debezium

import (
	"bytes"
	"encoding/hex"
	"math"
	"slices"
	"strings"

	"millrace/engine/change"
	"millrace/engine/value"
)

// postgresForm follows Debezium's PostgreSQL connector. What that leaves out is text.
func postgresForm(t change.Type) form {
	if element, isArray := strings.CutSuffix(t.Base, "[]"); isArray {
		if t.Base = element; slices.Contains(textArrays, element) || extension(t) == "geometry" || extension(t) == "geography" {
			return textForm
		}
		return arrayForm(postgresForm(t), t.Base)
	}
	if t.Enum {
		return namedText("Enum")
	}
	digits := microDigits
	if t.Modifier >= 0 {
		digits = min(int(t.Modifier), microDigits)
	}
	switch t.Base {
	case "numeric":
		info := value.Of(change.Column{Type: t, Encoding: change.PostgresText}).Info
		if info.Precision == 0 {
			return variableScaleForm
		}
		return decimalForm(info.Precision-min(info.Scale, 0), max(info.Scale, 0))
	case "time without time zone":
		return timeForm(digits)
	case "timestamp without time zone":
		return timestampForm(digits)
	case "timestamp with time zone":
		return zonedTimestampForm(digits)
	case "bit", `"bit"`, "bit varying":
		if t.Modifier == 1 {
			return booleanForm("0", "1")
		} else if t.Modifier < 0 {
			t.Modifier = math.MaxInt32
		}
		return bitsForm(int(t.Modifier), appendBitString)
	}
	if f, ok := postgresForms[t.Base]; ok {
		return f
	}
	if f, ok := extensionForms[extension(t)]; ok {
		return f
	}
	return textForm
}

// extension returns the name of a type that is not PostgreSQL's own, without its schema.
func extension(t change.Type) string { return t.Base[strings.LastIndexByte(t.Base, '.')+1:] }

var postgresForms = map[string]form{
	"boolean": booleanForm("f", "t"), "smallint": integerForm(16), "integer": integerForm(32), "bigint": integerForm(64), "oid": integerForm(64),
	"real": floatForm(32, 32), "double precision": floatForm(64, 64), "money": moneyForm(),
	"date": dateForm, "time with time zone": zonedTimeForm, "interval": intervalForm,
	"bytea": bytesForm(bytesType, appendBytea), "uuid": namedText("Uuid"),
	"json": namedText("Json"), "jsonb": namedText("Json"), "xml": namedText("Xml"), "tsvector": namedText("Tsvector"),
	"point": pointForm(appendPoint), "line": lineForm, "circle": circleForm,
	"lseg": figureForm("lseg"), "path": figureForm("path"), "box": figureForm("box"), "polygon": figureForm("polygon"),
}

var extensionForms = map[string]form{
	"ltree":    namedText("Ltree"),
	"hstore":   {namedText("Json").schema, appendHstore, `"{}"`, quote("{" + quote(marker) + ":" + quote(marker) + "}")},
	"geometry": geometryForm("Geometry", appendPostGIS), "geography": geometryForm("Geography", appendPostGIS),
	"vector": vectorForm("DoubleVector", floatForm(64, 64)), "halfvec": vectorForm("FloatVector", floatForm(32, 32)),
}

// textArrays are the types whose arrays Debezium cannot send, though it has a form for each element.
var textArrays = []string{
	"name", "money", "interval", "xml", "bit", `"bit"`, "bit varying", "point", "line", "circle", "lseg", "path", "box", "polygon",
}

func booleanForm(no, yes string) form {
	return form{schema: booleanType, zero: "false", write: func(dst, data []byte) ([]byte, error) {
		switch string(data) {
		case no:
			return append(dst, "false"...), nil
		case yes:
			return append(dst, "true"...), nil
		}
		return nil, errOutOfRange
	}}
}

func appendBytea(dst, data []byte) ([]byte, error) {
	digits, ok := bytes.CutPrefix(data, []byte(`\x`))
	out, err := hex.AppendDecode(dst, digits)
	if !ok || err != nil {
		return nil, errMalformed
	}
	return rewrite(out, len(dst), appendBase64)
}

// appendBitString writes bits as a little-endian number, in the fewest bytes.
func appendBitString(dst, data []byte) ([]byte, error) {
	start := len(dst)
	data = bytes.TrimLeft(data, "0")
	for i := range data {
		bit := data[len(data)-1-i] - '0'
		if bit > 1 {
			return nil, errMalformed
		} else if i%8 == 0 {
			dst = append(dst, 0)
		}
		dst[len(dst)-1] |= bit << (i % 8)
	}
	return rewrite(dst, start, appendBase64)
}
