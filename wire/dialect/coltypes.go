package dialect

import (
	"cmp"
	"strconv"
	"strings"
)

// columnType is one of the engine's column types.
type columnType struct {
	name string
	// sizes is what goes in its parentheses.
	sizes string
	// sized is set if a statement may give it other sizes.
	sized   bool
	serial  bool
	collate bool
}

var columnTypes = map[Dialect]map[string]columnType{
	Postgres: {
		"smallint": {name: "smallint"}, "int2": {name: "smallint"},
		"int": {name: "int"}, "int4": {name: "int"}, "integer": {name: "int"}, "bigint": {name: "bigint"}, "int8": {name: "bigint"},
		"smallserial": {name: "smallint", serial: true}, "serial": {name: "int", serial: true}, "bigserial": {name: "bigint", serial: true},
		"boolean": {name: "boolean"}, "bool": {name: "boolean"},
		"real": {name: "float"}, "float4": {name: "float"},
		"float": {name: "double"}, "float8": {name: "double"}, "double precision": {name: "double"},
		"numeric": {name: "decimal", sizes: "65 , 30", sized: true}, "decimal": {name: "decimal", sizes: "65 , 30", sized: true},
		"text": {name: "longtext"}, "varchar": {name: "varchar", sizes: "max", sized: true}, "character varying": {name: "varchar", sizes: "max", sized: true},
		"char": {name: "char", sizes: "1", sized: true}, "character": {name: "char", sizes: "1", sized: true},
		"bytea": {name: "longblob"}, "uuid": {name: "char", sizes: "36"}, "json": {name: "json"}, "jsonb": {name: "json"},
		"date": {name: "date"}, "time": {name: "time", sizes: "6"},
		"timestamp": {name: "datetime", sizes: "6", sized: true}, "timestamptz": {name: "datetime", sizes: "6", sized: true},
	},
	TSQL: {
		"bit": {name: "boolean"}, "tinyint": {name: "tinyint unsigned"}, "smallint": {name: "smallint"},
		"int": {name: "int"}, "integer": {name: "int"}, "bigint": {name: "bigint"},
		"real": {name: "float"}, "float": {name: "double"}, "double precision": {name: "double"},
		"numeric": {name: "decimal", sizes: "18 , 0", sized: true}, "decimal": {name: "decimal", sizes: "18 , 0", sized: true},
		"money": {name: "decimal", sizes: "19 , 4"}, "smallmoney": {name: "decimal", sizes: "10 , 4"},
		"char": {name: "char", sizes: "1", sized: true}, "nchar": {name: "char", sizes: "1", sized: true},
		"varchar": {name: "varchar", sizes: "1", sized: true}, "nvarchar": {name: "varchar", sizes: "1", sized: true},
		"text": {name: "longtext"}, "ntext": {name: "longtext"}, "sysname": {name: "varchar", sizes: "128"},
		"binary": {name: "binary", sizes: "1", sized: true}, "varbinary": {name: "varbinary", sizes: "1", sized: true}, "image": {name: "longblob"},
		"uniqueidentifier": {name: "char", sizes: "36"},
		"date":             {name: "date"}, "time": {name: "time", sizes: "6"}, "smalldatetime": {name: "datetime", sizes: "0"},
		"datetime": {name: "datetime", sizes: "3"}, "datetime2": {name: "datetime", sizes: "6", sized: true},
	},
}

// columnType reads a type of the dialect's.
func (r *rewriter) columnType() columnType {
	args := r.typeName()
	if len(args) == 0 {
		return columnType{}
	}
	written := args[0].Value
	var sizes []string
	for i := 2; i < len(args); i += 2 {
		sizes = append(sizes, args[i].Value)
	}
	if written == "time" && r.ahead(1).is("time") && r.accept("without") {
		r.expect("time")
		r.expect("zone")
	}
	t, known := columnTypes[r.dialect][written]
	switch size, _ := strconv.Atoi(strings.Join(sizes, "")); {
	case !known:
		r.refuse("the column type " + written)
	case r.ahead(0).is("[", "array"):
		r.refuse("an array")
	case sizes == nil, written == "time" && size >= 6, written == "float" && size > 24:
	case written == "float":
		t.name = "float"
	case !t.sized:
		r.refuse("a size for " + written)
	case t.name != "datetime" || size < 6: // the engine keeps microseconds at most
		t.sizes = strings.Join(sizes, " , ")
	}
	if long := map[string]string{"varchar": "longtext", "varbinary": "longblob"}[t.name]; t.sizes == "max" && long != "" {
		t = columnType{name: long}
	}
	t.collate = r.dialect == TSQL && (t.name == "char" || t.name == "varchar" || t.name == "longtext")
	return t
}

// spelling is t in the engine's grammar. A key cannot hold a value of any length, so such a column in one gets a limit.
func (t columnType) spelling(keyed bool) string {
	if keyed && t.name == "longtext" {
		t.name, t.sizes = "varchar", "768"
	} else if keyed && t.name == "longblob" {
		t.name, t.sizes = "varbinary", "3072"
	}
	text := t.name
	if t.sizes != "" {
		text += " ( " + t.sizes + " )"
	}
	if t.collate {
		text += " collate " + tsqlCollation.Name()
	}
	return text
}

// large reports whether t is, or for all we know may be, a type with no limit on its length.
func (t columnType) large() bool {
	return t.name == "" || t.name == "longtext" || t.name == "longblob" || t.name == "json"
}

func (t columnType) timePrecision() string {
	if t.name != "datetime" {
		return "6"
	}
	return cmp.Or(t.sizes, "6")
}
