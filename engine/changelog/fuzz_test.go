package changelog

import (
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2"

	"millrace/engine/change"
)

// Whatever a segment, a block or a definition holds, both readers give rows or a known error.
// The input is laid over the good bytes, so that it stays close to what decodes.
func FuzzDecode(f *testing.F) {
	for which := range uint8(3) {
		f.Add(which, uint16(1), uint16(1), []byte{0xff, 0xff, 0xff, 0xff, 0x0f})
	}
	f.Fuzz(func(t *testing.T, which uint8, at, cut uint16, patch []byte) {
		l, keys, read := oneTxn(t)
		key := append(keys, l.keys.numbered(definitionKey, 1))[which%3]
		good := stored(l, key)
		from := int(at) % len(good)
		check(t, l.db.Set(key, slices.Replace(good, from, min(from+int(cut), len(good)), patch...), pebble.NoSync))

		table := must(l.ReadTable(notes.ID))
		defer table.Close()
		table.Seek(Range{To: l.Head().LSN}, which%2 == 0)
		_, tableErr := table.Next()
		for _, err := range []error{read(), tableErr} {
			if err != nil && !isLoss(err) && !change.NewerFormat.Matches(err) {
				t.Error(err)
			}
		}
	})
}
