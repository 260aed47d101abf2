package debezium

import (
	"bytes"
	"strconv"
)

// markerUUID is what Debezium derives from the marker.
const markerUUID = "b68a35a7-17ad-35b3-af2a-ae46edb4545a"

// arrayForm is that of a PostgreSQL array, whose elements are of the named type.
func arrayForm(element form, name string) form {
	f := form{schema: arrayOf(element.schema, true), zero: "[]", unavailable: markerNumbers}
	switch {
	case name == "uuid":
		f.unavailable = "[" + quote(markerUUID) + "]"
	case element.unavailable != "":
		f.unavailable = "[" + element.unavailable + "]"
	case element.head == stringType.head:
		f.unavailable = "[" + quote(marker) + "]"
	case element.head == booleanType.head:
		f.unavailable = spell(func(letter byte) string { return strconv.FormatBool(letter&1 == 1) })
	}
	f.write = func(dst, data []byte) ([]byte, error) {
		if bytes.HasPrefix(data, []byte("[")) { // bounds, as in [0:1]={1,2}
			_, data, _ = bytes.Cut(data, []byte("="))
		}
		if bytes.HasPrefix(data, []byte("{{")) {
			return nil, errDimensions
		}
		return appendList(dst, data, "{}", element.write)
	}
	return f
}

func vectorForm(name string, element form) form {
	return form{arrayOf(element.schema, false).logical("io.debezium.data." + name), func(dst, data []byte) ([]byte, error) {
		return appendList(dst, data, "[]", element.write)
	}, "[]", markerNumbers}
}

// appendList writes as an array the elements between a pair of brackets.
func appendList(dst, data []byte, brackets string, element writer) (_ []byte, err error) {
	if len(data) < 2 || data[0] != brackets[0] || data[len(data)-1] != brackets[1] {
		return nil, errMalformed
	}
	dst = append(dst, '[')
	for data = data[1 : len(data)-1]; len(data) > 0; {
		if dst, data, err = appendElement(dst, data, element); err != nil {
			return nil, err
		}
		if len(data) > 0 {
			if data[0] != ',' || len(data) == 1 {
				return nil, errMalformed
			}
			dst, data = append(dst, ','), data[1:]
		}
	}
	return append(dst, ']'), nil
}

// appendElement writes what data begins with: NULL, a word that ends at a comma, or text in quotes.
func appendElement(dst, data []byte, element writer) (_, rest []byte, err error) {
	if !bytes.HasPrefix(data, []byte(`"`)) {
		word, _, _ := bytes.Cut(data, []byte(","))
		if string(word) == "NULL" {
			return append(dst, null...), data[len(word):], nil
		}
		dst, err = element(dst, word)
		return dst, data[len(word):], err
	}
	start := len(dst)
	for i := 1; i < len(data); i++ {
		if data[i] == '"' {
			dst, err = rewrite(dst, start, element)
			return dst, data[i+1:], err
		} else if data[i] == '\\' && i+1 < len(data) {
			i++
		}
		dst = append(dst, data[i])
	}
	return nil, nil, errMalformed
}

// appendHstore writes "a"=>"b", "c"=>NULL as a string that holds a JSON object.
func appendHstore(dst, data []byte) (_ []byte, err error) {
	start := len(dst)
	for dst = append(dst, '{'); len(data) > 0; {
		if dst, data, err = appendElement(dst, data, appendString); err != nil {
			return nil, err
		}
		rest, ok := bytes.CutPrefix(data, []byte("=>"))
		if !ok {
			return nil, errMalformed
		}
		if dst, data, err = appendElement(append(dst, ':'), rest, appendString); err != nil {
			return nil, err
		}
		if data, ok = bytes.CutPrefix(data, []byte(", ")); ok {
			dst = append(dst, ',')
		} else if len(data) > 0 {
			return nil, errMalformed
		}
	}
	return rewrite(append(dst, '}'), start, appendString)
}
