package debezium

import (
	"strconv"
	"strings"
)

// schema is one of Kafka Connect's, as the JSON on either side of its "optional".
// Its parts are in JsonConverter's order, since a key's bytes choose its partition.
type schema struct{ head, tail string }

func primitive(name string) schema { return schema{head: `"type":"` + name + `"`} }

var (
	booleanType = primitive("boolean")
	int32Type   = primitive("int32")
	int64Type   = primitive("int64")
	doubleType  = primitive("double")
	stringType  = primitive("string")
	bytesType   = primitive("bytes")
)

func structOf(fields ...string) schema {
	return schema{head: `"type":"struct","fields":[` + strings.Join(fields, ",") + `]`}
}

func arrayOf(item schema, optional bool) schema {
	return schema{head: `"type":"array","items":` + item.text(optional, "")}
}

// named gives s a name, and a version unless that is 0.
func (s schema) named(name string, version int) schema {
	if s.tail = `,"name":` + quote(name); version > 0 {
		s.tail += `,"version":` + strconv.Itoa(version)
	}
	return s
}

func (s schema) logical(name string) schema { return s.named(name, 1) }

func (s schema) documented(doc string) schema {
	s.tail += `,"doc":` + quote(doc)
	return s
}

// with adds parameters, as names and values in turn.
func (s schema) with(parameters ...string) schema {
	s.tail += `,"parameters":{`
	for i := 0; i < len(parameters); i += 2 {
		s.tail += label(i, parameters[i]) + quote(parameters[i+1])
	}
	s.tail += "}"
	return s
}

// text returns the schema as JSON, as that of a struct's field if one is named.
func (s schema) text(optional bool, field string) string {
	if field != "" {
		s.tail += `,"field":` + quote(field)
	}
	return "{" + s.head + `,"optional":` + strconv.FormatBool(optional) + s.tail + "}"
}

func (s schema) field(name string) string    { return s.text(false, name) }
func (s schema) optional(name string) string { return s.text(true, name) }
