package value

import (
	"encoding/hex"
	"fmt"
	"strings"

	"millrace/engine/change"
)

// Printer returns the way to a column's text, which is hex if only its server could print it.
func Printer(c change.Column) Transcode {
	if text := AsText(c); text != nil {
		return text
	}
	return func(data []byte) []byte { return hex.AppendEncode([]byte(`\x`), data) }
}

// NameRow names a row by some of its columns, for a message.
func NameRow(t *change.Table, key []int, row change.Row) string {
	var parts []string
	for _, at := range key {
		if c := t.Columns[at]; row != nil && row[at].State == change.Present {
			text := fmt.Sprintf("%.100q", Printer(c)(row[at].Data))
			parts = append(parts, c.Name+" = "+text[1:len(text)-1])
		}
	}
	if len(parts) == 0 {
		return "a row"
	}
	return "the row (" + strings.Join(parts, ", ") + ")"
}

// Unprintable is the error for a mapped column whose values are needed as text, and for which AsText has no way.
func Unprintable(table change.TableName, column string) error {
	return change.NotSupported.Errorf("column %s of %s was logged in a form that only PostgreSQL can read", column, table).
		Hintf("Copy the table again: run sp_cdc_flag_for_refresh, and start the subscription.")
}
