package debezium

import (
	"encoding/base64"
	"strconv"
	"strings"

	"millrace/engine/change"
	"millrace/engine/value"
)

// form is how a record holds the values of one type.
type form struct {
	schema
	write writer
	// zero stands for a required value that a before image lacks. It is null for a type that is never required.
	zero string
	// unavailable stands for a value that an update left alone and did not log. A type of fixed size has none.
	unavailable string
}

// A writer adds a present value as JSON. Its error says why the value does not fit, as a clause about "it".
// data may be an earlier part of dst.
type writer func(dst, data []byte) ([]byte, error)

// rewrite replaces the end of dst, from start, by what write makes of that. It is how a writer gets room to work in.
func rewrite(dst []byte, start int, write writer) ([]byte, error) {
	out, err := write(dst, dst[start:])
	if err != nil {
		return nil, err
	}
	return append(out[:start], out[len(dst):]...), nil
}

const (
	null   = "null"
	marker = "__debezium_unavailable_value"
)

var (
	markerBytes = quote(base64.StdEncoding.EncodeToString([]byte(marker)))
	// markerNumbers is the marker as an array of numbers has it: the code of each letter.
	markerNumbers = spell(func(letter byte) string { return strconv.Itoa(int(letter)) })
)

func spell(element func(letter byte) string) string {
	var elements []string
	for _, letter := range []byte(marker) {
		elements = append(elements, element(letter))
	}
	return "[" + strings.Join(elements, ",") + "]"
}

var textForm = form{stringType, appendString, `""`, quote(marker)}

func namedText(name string) form {
	f := textForm
	f.schema = stringType.logical("io.debezium.data." + name)
	return f
}

func bytesForm(s schema, write writer) form { return form{s, write, `""`, markerBytes} }

func bitsForm(length int, write writer) form {
	return bytesForm(bytesType.logical("io.debezium.data.Bits").with("length", strconv.Itoa(length)), write)
}

// formOf reports false for a column in a binary encoding that only its server can print.
func formOf(c change.Column) (_ form, ok bool) {
	switch {
	case c.Encoding == change.MySQLText && c.Declared != "":
		return postgresForm(value.Counterpart(c).Type), true
	case c.Encoding == change.MySQLText:
		return mysqlForm(c), true
	}
	f, asText := postgresForm(c.Type), value.AsText(c)
	if write := f.write; c.Encoding == change.PostgresBinary {
		f.write = func(dst, data []byte) ([]byte, error) { return write(dst, asText(data)) }
	}
	return f, asText != nil
}
