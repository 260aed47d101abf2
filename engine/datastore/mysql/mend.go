package mysql

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"millrace/engine/change"
)

// The catalog puts ? for a character beyond 16 bits, and for a byte that is not text. So whatever has one is read
// anew, by means that need only SELECT.

// lossy returns text as the catalog shows it.
func lossy(text string) string {
	return strings.Map(func(r rune) rune { return either(r > 0xFFFF, '?', r) }, text)
}

// noRow gives a table's columns one row of NULLs.
func noRow(table change.TableName) string {
	return " FROM (SELECT 1) `one row` LEFT JOIN " + quoteTable(table) + " t ON FALSE"
}

// mendLabels has the server turn each doubtful label's number into a value of the column's type.
func (c *conn) mendLabels(ctx context.Context, table change.TableName, column *change.Column) error {
	class := classOf(column.Type)
	if class != enumClass && class != setClass || !strings.Contains(column.Type.Name, "?") {
		return nil
	}
	labels := labelsOf(column.Type)
	for i, label := range labels {
		if !strings.Contains(label, "?") {
			continue
		}
		n := either(class == setClass, uint64(1)<<i, uint64(i+1))
		query := fmt.Sprintf("WITH RECURSIVE r (v, step) AS (SELECT t.%s, 0%s UNION ALL SELECT %d, 1 FROM r WHERE step = 0) SELECT CONVERT(v USING utf8mb4) FROM r WHERE step = 1",
			quote(column.Name), noRow(table), n)
		if c.maria {
			query = "SELECT CONVERT(@label USING utf8mb4)"
			if err := c.tell(ctx, fmt.Sprintf("BEGIN NOT ATOMIC DECLARE v TYPE OF %s.%s DEFAULT %d; SET @label = v; END", quoteTable(table), quote(column.Name), n)); err != nil {
				return err
			}
		}
		rows, err := c.ask(ctx, query)
		if err != nil {
			return err
		}
		if c.maria || lossy(rows[0][0]) == label { // MySQL 8 gives the number back
			labels[i] = rows[0][0]
		}
	}
	column.Type.Name = withLabels(keyword(column.Type), labels)
	return nil
}

// mendDefault takes a default as SQL, and returns its clause. An expression is left as it is. The server tells a NOT NULL
// column's only beside a row, so an empty table's may stay unknown, and no default is better than a wrong one.
func (c *conn) mendDefault(ctx context.Context, table change.TableName, column change.Column, shown string) (string, error) {
	binary := classOf(column.Type) == bytesClass
	garbled := strings.HasPrefix(shown, "'") && strings.Contains(shown, "?") || shown == "0x"
	if garbled && strings.Contains(column.Type.Name, "?") { // a label that may not have been mended
		return "", nil
	} else if !garbled && !strings.HasPrefix(shown, "0x") { // MySQL ends that at a zero byte
		return "DEFAULT " + shown, nil
	}
	rows, err := c.ask(ctx, "SELECT DEFAULT(t."+quote(column.Name)+")"+either(column.NotNull, " FROM "+quoteTable(table)+" t LIMIT 1", noRow(table)))
	if len(rows) == 0 {
		return either(garbled, "", "DEFAULT "+shown), err
	}
	return "DEFAULT " + either(binary, string(appendHex(nil, []byte(rows[0][0]))), literal(rows[0][0])), nil
}

var introduced = regexp.MustCompile(`\b_\w+'(?:[^'\\]|\\.)*'`)

// mendExpression takes one from MySQL's catalog, which escapes it, and shows each of its bytes as a character.
func mendExpression(shown string) string {
	bytes, err := charmap.ISO8859_1.NewEncoder().String(shown)
	return introduced.ReplaceAllStringFunc(unescaper.Replace(either(err == nil, bytes, shown)), func(text string) string {
		if charset, quoted, _ := strings.Cut(text, "'"); !utf8.ValidString(text) {
			return string(appendHex([]byte(charset+" "), []byte(unescaper.Replace(quoted[:len(quoted)-1]))))
		}
		return text
	})
}
