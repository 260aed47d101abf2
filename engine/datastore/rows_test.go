package datastore_test

import (
	"strings"
	"testing"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

func TestBatchesOutlastASourceThatReusesItsRow(t *testing.T) {
	for letters, want := range map[string]string{"": "", "ab": "ab|", "abc": "abc|", "abcdefg": "abc|def|g|"} {
		row, source := change.Row{change.ValueOf([]byte{0})}, strings.NewReader(letters)
		rows := datastore.Rows(func() (change.Row, error) {
			if n, _ := source.Read(row[0].Data); n == 0 {
				row[0].Data[0] = '?'
				return nil, nil
			}
			return row, nil
		})
		var got strings.Builder
		err := rows.InBatches(nil, 6, 1, func(inserts []change.Change) error {
			for _, c := range inserts {
				got.Write(c.New[0].Data)
			}
			return got.WriteByte('|')
		})
		if err != nil || got.String() != want {
			t.Errorf("%q came as %q, with %v; want %q", letters, got.String(), err, want)
		}
	}
}
