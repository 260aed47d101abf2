package dialect

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
)

// columnType is one of the engine's column types.
type columnType struct {
	name string
	// sizes is what goes in its parentheses.
	sizes string
	// sized is set if a statement may give it other sizes.
	sized bool
	// collation is empty unless it holds text.
	collation string
}

var columnTypes = map[string]columnType{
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
	t, known := columnTypes[written]
	switch size, _ := strconv.Atoi(strings.Join(sizes, "")); {
	case !known:
		r.refuse("the column type " + written)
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
	if t.name == "char" || t.name == "varchar" || t.name == "longtext" {
		t.collation = tsqlCollation.Name()
		if r.accept("collate") {
			t.collation = r.collation().Name()
		}
	}
	return t
}

// collation reads one of SQL Server's, and returns the one that tells the same letters apart.
func (r *rewriter) collation() sql.CollationID {
	name := strings.ToLower(r.identifier().Value)
	switch latin := strings.Contains(name, "latin1_general"); {
	case strings.Contains(name, "_bin"):
		return sql.Collation_utf8mb4_0900_bin
	case name == "database_default", latin && strings.Contains(name, "_ci_as"):
	case latin && strings.Contains(name, "_cs_as"):
		return sql.Collation_utf8mb4_0900_as_cs
	case latin && strings.Contains(name, "_ci_ai"):
		return sql.Collation_utf8mb4_0900_ai_ci
	default:
		r.refuse("the collation " + r.last().Value)
	}
	return tsqlCollation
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
	if t.collation != "" {
		text += " collate " + t.collation
	}
	return text
}

// large reports whether t is, or for all we know may be, a type with no limit on its length.
func (t columnType) large() bool {
	return t.name == "" || t.name == "longtext" || t.name == "longblob"
}

func (t columnType) timePrecision() string {
	if t.name != "datetime" {
		return "6"
	}
	return cmp.Or(t.sizes, "6")
}
