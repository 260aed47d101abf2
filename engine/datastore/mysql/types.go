package mysql

import (
	"regexp"
	"strconv"
	"strings"

	"millrace/engine/change"
)

// class groups the types whose values are read and written alike.
type class int

const (
	unknownClass class = iota
	exactClass
	floatClass
	doubleClass
	bitClass
	timeClass
	textClass
	enumClass
	setClass
	jsonClass
	bytesClass
	// addressClass is MariaDB's uuid, inet4 and inet6: text to a client, and bytes in the log.
	addressClass
)

var classes = func() map[string]class {
	all := map[string]class{}
	for c, names := range map[class]string{
		exactClass: "tinyint smallint mediumint int bigint decimal year", floatClass: "float", doubleClass: "double", bitClass: "bit",
		timeClass: "date datetime timestamp time", textClass: "char varchar tinytext text mediumtext longtext",
		enumClass: "enum", setClass: "set", jsonClass: "json", addressClass: "uuid inet4 inet6",
		bytesClass: "binary varbinary tinyblob blob mediumblob longblob vector " + shapes,
	} {
		for name := range strings.FieldsSeq(names) {
			all[name] = c
		}
	}
	return all
}()

const shapes = "geometry point linestring polygon multipoint multilinestring multipolygon geometrycollection geomcollection"

// keyword returns the first word of a type's name.
func keyword(t change.Type) string {
	if end := strings.IndexAny(t.Name, "( "); end >= 0 {
		return t.Name[:end]
	}
	return t.Name
}

func classOf(t change.Type) class { return classes[keyword(t)] }

func isShape(t change.Type) bool { return strings.Contains(" "+shapes+" ", " "+keyword(t)+" ") }

// unbounded reports whether a type is a text or a blob, which cannot be a whole key.
func unbounded(t change.Type) bool {
	return strings.HasSuffix(t.Name, "text") || strings.HasSuffix(t.Name, "blob")
}

// sizes returns the numbers in a type's brackets, which are 0 where it has none.
func sizes(t change.Type) (length, scale int) {
	_, inside, _ := strings.Cut(t.Name, "(")
	inside, _, _ = strings.Cut(inside, ")")
	first, second, _ := strings.Cut(inside, ",")
	length, _ = strconv.Atoi(first)
	scale, _ = strconv.Atoi(second)
	return length, scale
}

var displayWidth = regexp.MustCompile(`^(\w*int|year)\(\d+\)`)

// newType drops the display widths that only MariaDB shows, so that a type has one name on every server.
func newType(name, collation string) change.Type {
	if name != "tinyint(1)" && !strings.HasSuffix(name, " zerofill") {
		name = displayWidth.ReplaceAllString(name, "$1")
	}
	if rest, found := strings.CutPrefix(name, "geomcollection"); found {
		name = "geometrycollection" + rest
	}
	t := change.Type{Name: name, Modifier: -1}
	t.Base, _, _ = strings.Cut(t.Name, "(")
	if c := classOf(t); c == textClass || c == enumClass || c == setClass {
		t.Collation, t.Enum = collation, c == enumClass
	}
	return t
}

// charsetOf returns the character set of a collation.
func charsetOf(collation string) string {
	charset, _, _ := strings.Cut(collation, "_")
	return charset
}

var (
	labelLiteral = regexp.MustCompile(`'(?:[^'\\]|''|\\.)*'`)
	unescaper    = strings.NewReplacer(`''`, `'`, `\'`, `'`, `\\`, `\`, `\n`, "\n", `\r`, "\r", `\0`, "\x00")
	labelEscaper = strings.NewReplacer(`'`, `''`, `\`, `\\`, "\n", `\n`, "\r", `\r`, "\x00", `\0`)
)

// labelsOf returns those of an enum or a set.
func labelsOf(t change.Type) (labels []string) {
	for _, quoted := range labelLiteral.FindAllString(t.Name, -1) {
		labels = append(labels, unescaper.Replace(quoted[1:len(quoted)-1]))
	}
	return labels
}

// withLabels names an enum or a set as the server does.
func withLabels(keyword string, labels []string) string {
	quoted := make([]string, len(labels))
	for i, label := range labels {
		quoted[i] = "'" + labelEscaper.Replace(label) + "'"
	}
	return keyword + "(" + strings.Join(quoted, ",") + ")"
}

// selected returns the expression that reads a column in full. The server prints a float to six digits, and pads for ZEROFILL.
func selected(c change.Column) string {
	switch name := quote(c.Name); classOf(c.Type) {
	case floatClass, doubleClass:
		return "CAST(" + name + " AS DOUBLE)"
	case exactClass:
		return name + either(strings.HasSuffix(c.Type.Name, " zerofill"), " + 0", "")
	case textClass:
		return either(hasHoles(charsetOf(c.Type.Collation)), exactText(name, charsetOf(c.Type.Collation)), name)
	default:
		return name
	}
}

func floatBits(t change.Type) int { return either(classOf(t) == floatClass, 32, 64) }
