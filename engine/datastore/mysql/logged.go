package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	protocol "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"millrace/engine/change"
)

// logged is a table as the log describes it, before its rows.
type logged struct {
	change.Table
	// places has each column's index in a logged row, which also has the server's hidden columns.
	places []int
	// periodEnd is the index there of a system-versioned table's period end, or -1. periodStart is that of a hidden start.
	periodStart, periodEnd int
}

var (
	integerNames = map[byte]string{
		protocol.MYSQL_TYPE_TINY: "tinyint", protocol.MYSQL_TYPE_SHORT: "smallint", protocol.MYSQL_TYPE_INT24: "mediumint", protocol.MYSQL_TYPE_LONG: "int",
		protocol.MYSQL_TYPE_LONGLONG: "bigint", protocol.MYSQL_TYPE_FLOAT: "float", protocol.MYSQL_TYPE_DOUBLE: "double",
	}
	plainNames = map[byte]string{
		protocol.MYSQL_TYPE_DATE: "date", protocol.MYSQL_TYPE_YEAR: "year", protocol.MYSQL_TYPE_JSON: "json", protocol.MYSQL_TYPE_GEOMETRY: "geometry",
		protocol.MYSQL_TYPE_VECTOR: "vector", protocol.MYSQL_TYPE_TIME2: "time", protocol.MYSQL_TYPE_DATETIME2: "datetime", protocol.MYSQL_TYPE_TIMESTAMP2: "timestamp",
	}
	// widths has the most bytes in a character, where that is not 1.
	widths = map[string]int{
		"utf8mb4": 4, "utf16": 4, "utf16le": 4, "utf32": 4, "gb18030": 4, "utf8": 3, "utf8mb3": 3, "ujis": 3, "eucjpms": 3,
		"ucs2": 2, "big5": 2, "sjis": 2, "cp932": 2, "euckr": 2, "gb2312": 2, "gbk": 2,
	}
)

func widthOf(collation string) int { return max(1, widths[charsetOf(collation)]) }

// readMap returns nil if the map has no names, or a type that cannot be decoded.
func (w *watch) readMap(ctx context.Context, t *watched, m *replication.TableMapEvent) (*logged, error) {
	names := m.ColumnNameString()
	if len(names) == 0 {
		return nil, nil
	}
	l := &logged{periodStart: slices.Index(names, hiddenStart), periodEnd: slices.Index(names, t.periodEndNow())}
	unsigned, collations, labelCollations := m.UnsignedMap(), w.collationsOf(m), m.EnumSetCollationMap()
	for i, name := range names {
		known := columnLike(t.table, name) >= 0 || t.Trace != nil && t.Trace.find(name) >= 0
		if !known && (name == hiddenStart || name == hiddenEnd || strings.HasPrefix(name, "DB_ROW_HASH_") || strings.HasPrefix(name, "!hidden!")) {
			continue
		}
		typ, collation := loggedType(m.ColumnType[i], int(m.ColumnMeta[i]), unsigned[i], collations[i]), collations[i]
		if m.IsEnumOrSetColumn(i) {
			collation = w.server.collations[labelCollations[i]]
			labels, err := w.source.convertAll(ctx, charsetOf(collation), either(m.IsEnumColumn(i), m.EnumStrValueMap(), m.SetStrValueMap())[i])
			if err != nil {
				return nil, err
			}
			typ = withLabels(either(m.IsEnumColumn(i), "enum", "set"), labels)
		} else if typ == "" {
			return nil, nil
		}
		_, nullable := m.Nullable(i)
		l.Columns, l.places = append(l.Columns, change.Column{Name: name, Type: newType(typ, collation), Encoding: change.MySQLText, NotNull: !nullable}), append(l.places, i)
	}
	for _, i := range m.PrimaryKey {
		if int(i) != l.periodEnd {
			l.Key = append(l.Key, slices.Index(l.places, int(i)))
		}
	}
	return l, nil
}

// periodEndNow returns the name that the period's end has after the DDL so far, if there may be one.
func (t *watched) periodEndNow() string {
	if t.Trace == nil {
		return t.PeriodEnd
	}
	if at := t.table.ColumnNamed(t.PeriodEnd); at >= 0 {
		for _, c := range t.Trace.Columns {
			if c.ID == t.table.Columns[at].ID {
				return c.Name
			}
		}
	}
	return either(t.Trace.find(hiddenEnd) < 0, hiddenEnd, "")
}

// collationsOf names each column's collation. The library does not know that a vector has one.
func (w *watch) collationsOf(m *replication.TableMapEvent) map[int]string {
	counted := *m
	counted.ColumnType = slices.Clone(m.ColumnType)
	for i, code := range m.ColumnType {
		counted.ColumnType[i] = either(code == protocol.MYSQL_TYPE_VECTOR, protocol.MYSQL_TYPE_BLOB, code)
	}
	names := map[int]string{}
	for i, id := range counted.CollationMap() {
		names[i] = w.server.collations[id]
	}
	return names
}

func (d *Datastore) convertAll(ctx context.Context, charset string, texts []string) ([]string, error) {
	convert, err := d.converterFor(ctx, conversion{charset: charset})
	texts = slices.Clone(texts)
	for i := 0; convert != nil && err == nil && i < len(texts); i++ {
		var text []byte
		text, err = convert(ctx, nil, texts[i])
		texts[i] = string(text)
	}
	return texts, err
}

func loggedType(code byte, meta int, unsigned bool, collation string) string {
	sign, binary := either(unsigned, " unsigned", ""), collation == "binary"
	switch code {
	case protocol.MYSQL_TYPE_NEWDECIMAL:
		return fmt.Sprintf("decimal(%d,%d)%s", meta>>8, meta&0xFF, sign)
	case protocol.MYSQL_TYPE_BIT:
		return fmt.Sprintf("bit(%d)", meta>>8*8+meta&0xFF)
	case protocol.MYSQL_TYPE_TIME2, protocol.MYSQL_TYPE_DATETIME2, protocol.MYSQL_TYPE_TIMESTAMP2:
		return plainNames[code] + either(meta > 0, fmt.Sprintf("(%d)", meta), "")
	case protocol.MYSQL_TYPE_VARCHAR:
		return fmt.Sprintf("%s(%d)", either(binary, "varbinary", "varchar"), meta/widthOf(collation))
	case protocol.MYSQL_TYPE_STRING: // the length's two high bits are inverted, within the real type's code
		return fmt.Sprintf("%s(%d)", either(binary, "binary", "char"), (meta&0xFF|^meta>>4&0x300)/widthOf(collation))
	case protocol.MYSQL_TYPE_BLOB:
		return map[int]string{1: "tiny", 3: "medium", 4: "long"}[meta] + either(binary, "blob", "text")
	}
	if name, ok := integerNames[code]; ok {
		return name + sign
	}
	return plainNames[code]
}

// fits reports whether a column can be the one that the log describes, which it does in less detail.
func fits(c, logged change.Column) bool {
	name, first := c.Type.Name, keyword(c.Type)
	switch class := classOf(c.Type); {
	case class == addressClass:
		name = either(first == "inet4", "binary(4)", "binary(16)")
	case isShape(c.Type):
		name = "geometry"
	case first == "vector":
		name = either(keyword(logged.Type) == "varbinary", logged.Type.Name, first)
	case class == exactClass && first != "decimal", class == floatClass, class == doubleClass:
		name = first + either(strings.Contains(name, " unsigned"), " unsigned", "")
	case class == enumClass || class == setClass: // MySQL's catalog has ? for a character beyond 16 bits
		logged.Type.Name = either(name == logged.Type.Name, name, strings.Map(func(r rune) rune { return either(r > 0xFFFF, '?', r) }, logged.Type.Name))
	}
	return c.Name == logged.Name && c.NotNull == logged.NotNull && c.Type.Collation == logged.Type.Collation && strings.TrimSuffix(name, " zerofill") == logged.Type.Name
}

// reconstruct returns the definition that a table had when some rows were logged, where the catalog has moved on since.
func (t *watched) reconstruct(l *logged, present *relation) *relation {
	r := &relation{Table: change.Table{Columns: slices.Clone(l.Columns)}, periodEnd: either(l.periodEnd >= 0, t.periodEndNow(), "")}
	moved := map[int]int{}
	for i, c := range l.Columns {
		if present != nil && present.ColumnNamed(c.Name) >= 0 && fits(present.Columns[present.ColumnNamed(c.Name)], c) {
			r.Columns[i] = present.Columns[present.ColumnNamed(c.Name)]
		}
		if at := t.Trace.find(c.Name); at >= 0 && t.table.ColumnWithID(t.Trace.Columns[at].ID) >= 0 {
			was := t.table.ColumnWithID(t.Trace.Columns[at].ID)
			old := t.table.Columns[was]
			if old.Name, moved[was] = c.Name, i+1; fits(old, c) {
				r.Columns[i] = old
			}
		}
	}
	// The log's key is the first unique index without NULLs, if there is no primary key.
	if len(l.Key) > 0 && !slices.Contains(l.Key, -1) {
		r.Unique = []change.Index{{Name: "PRIMARY", Columns: l.Key, Primary: len(t.table.Key) > 0}}
	}
	for _, index := range t.table.Unique {
		if index.Columns = slices.Clone(index.Columns); !index.Primary {
			for i, was := range index.Columns {
				index.Columns[i] = moved[was] - 1
			}
			if !slices.Contains(index.Columns, -1) && len(l.Key) > 0 {
				r.Unique = append(r.Unique, index)
			}
		}
	}
	for _, key := range t.table.Cascades {
		key.Columns = slices.Clone(key.Columns)
		for i, was := range key.Columns {
			key.Columns[i] = moved[was] - 1
		}
		if !slices.Contains(key.Columns, -1) {
			r.Cascades = append(r.Cascades, key)
		}
	}
	chooseIdentity(&r.Table)
	return r
}
