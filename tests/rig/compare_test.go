package rig_test

import (
	"slices"
	"testing"

	"millrace/tests/rig"
)

func TestDiffSeesContentAndNotOrder(t *testing.T) {
	t.Parallel()
	source, target := rig.SharedPostgres(t).NewDatabase(t), rig.SharedPostgres(t).NewDatabase(t)
	source.Exec(`
		CREATE TABLE t (n numeric, s text);
		INSERT INTO t VALUES (1.0, 'a'), (2, ''), (3, 'twice'), (3, 'twice'), (4, 'same');
		CREATE TABLE child () INHERITS (t);
		INSERT INTO child VALUES (5, 'inherited');
		CREATE TABLE parts (id int) PARTITION BY LIST (id);
		CREATE TABLE part PARTITION OF parts DEFAULT;
		INSERT INTO parts VALUES (1), (2)`)
	target.Exec(`
		CREATE TABLE t (s text, n numeric);
		INSERT INTO t VALUES ('same', 4), ('twice', 3), (NULL, 2), ('a', 1.00);
		CREATE TABLE child AS SELECT 5 AS n, 'inherited' AS s;
		CREATE TABLE parts AS SELECT 2 AS id`)
	want := []string{
		`public.parts: 1 missing (1)`,
		`public.t: 1 missing (1.0,a)`,
		`public.t: 1 extra (1.00,a)`,
		`public.t: 1 missing (2,"")`,
		`public.t: 1 extra (2,)`,
		`public.t: 1 missing (3,twice)`,
	}
	if got := rig.Diff(source, target); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
