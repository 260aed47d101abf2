package replicate

import (
	"strings"
	"testing"

	"millrace/tests/rig"
)

// A value that was sent for one type must not be stored as another, however long the writer has known the table.
func TestTargetAlteredUnderAWriterTakesNoRow(t *testing.T) {
	server := rig.SharedPostgres(t)
	const schema = `CREATE TABLE t (id int PRIMARY KEY, price numeric(10,4), at timestamp)`
	source := server.NewDatabase(t)
	source.Exec(schema)
	changes := record(t, source, func() { source.Exec(`INSERT INTO t SELECT n, 1.2345, now() FROM generate_series(1, 3) n`) })
	for _, alteration := range []string{
		`ALTER TABLE t ALTER price TYPE numeric(10,1)`,
		`ALTER TABLE t ALTER at TYPE timestamptz`,
		`ALTER TABLE t RENAME TO old; CREATE TABLE t (LIKE old INCLUDING ALL); INSERT INTO t TABLE old; ALTER TABLE t ALTER at TYPE date`,
	} {
		target := server.NewDatabase(t)
		target.Exec(schema)
		a := newApplier(t, target)
		a.commit(a.Apply(t.Context(), changes[:1]))
		a.commit(a.Apply(t.Context(), changes[1:2]))
		target.Exec(alteration)
		must(t, a.Apply(t.Context(), changes[2:]))
		a.bookmark.Revision++
		if err := a.Commit(t.Context(), a.bookmark); err == nil || !strings.Contains(err.Error(), "was altered while rows were on their way") {
			t.Errorf("after %s: got %v", alteration, err)
		}
		must(t, a.Rollback(t.Context()))
		target.Super.Expect(`SELECT count(*) FROM t`, "2")
	}
}
