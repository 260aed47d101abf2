package postgres

import "testing"

// Virtual columns came with PostgreSQL 18, so this cannot rely on the server that the tests run.
func TestVirtualColumnRulesOutWholeRows(t *testing.T) {
	for name, c := range map[string]struct {
		key            []string
		identity       string
		whole, refused bool
	}{
		"keyed":        {[]string{"id"}, "d", false, false},
		"captured":     {[]string{"id"}, "d", true, true},
		"already full": {[]string{"id"}, "f", false, true},
		"keyless":      {nil, "d", false, true},
	} {
		r := relation{Key: c.key, Parts: []part{{ReplicaIdentity: c.identity}}, Columns: []attribute{{Name: "id"}, {Name: "twice", Generated: "id * 2", Virtual: true}}}
		if err := r.checkVirtual(c.whole); (err != nil) != c.refused {
			t.Errorf("%s: got %v, want refused = %t", name, err, c.refused)
		}
	}
}
