package limits

import (
	"fmt"
	"strings"
	"testing"

	"millrace/tests/rig"
)

func TestAQueryThatOutgrowsMemoryIsCancelled(t *testing.T) {
	s := start(t, "--max-query-memory", "128MiB")
	s.Exec("CREATE DATABASE shop; USE shop; CREATE TABLE t (n int PRIMARY KEY, pad varchar(4000))")
	s.Exec("INSERT INTO t WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 1000) SELECT n, repeat('x', 4000) FROM r")
	bystander := s.connect(rig.MySQLProtocol, "admin")
	bystander.exec("USE shop; BEGIN; DELETE FROM t WHERE n = 1")
	for i, dialect := range []string{"mysql", "tsql", "postgres"} {
		c := s.Connect(protocols[i%2])
		c.Exec("USE shop; SET dialect = '" + dialect + "'")
		c.Refuses("SELECT concat(a.pad, b.n) AS wide, c.n FROM t a, t b, t c ORDER BY a.n + b.n + c.n", limitExceeded, "128 MiB", "--max-query-memory")
		c.Expect("SELECT count(*) FROM t", "1000")
	}
	bystander.exec("COMMIT")
}

func TestAnAggregateOfOneSharedValueIsCounted(t *testing.T) {
	s := start(t, "--max-query-memory", "128MiB")
	s.Exec("SET @a = repeat('x', 10000000)")
	s.Refuses("WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 900) SELECT json_length(json_arrayagg(@a)) FROM r", limitExceeded, "128 MiB")
}

func TestWhatAConnectionKeepsIsBounded(t *testing.T) {
	s := start(t, "--max-query-memory", "128MiB")
	s.Exec("SET @a = repeat('x', 20000000)")
	s.Refuses("SET @b = @a", limitExceeded, "32 MiB")
	s.Exec("SET @a = NULL; SET @b = repeat('x', 20000000); SET @b = NULL")

	for _, protocol := range protocols {
		c := s.connect(protocol, "ann")
		prepare := func(i int) (func() error, error) {
			statement, err := c.PrepareContext(t.Context(), fmt.Sprintf("SELECT %d /* %s */ + 1", i, strings.Repeat("x", 1_000_000))) //nolint:sqlclosecheck // it is returned
			return func() error { return statement.Close() }, err
		}
		var closers []func() error
		for i := range 33 {
			closer, err := prepare(i)
			if err != nil {
				t.Fatal(err)
			}
			closers = append(closers, closer)
		}
		_, err := prepare(33)
		wantError(t, err, "32 MiB")
		if err := closers[0](); err != nil {
			t.Fatal(err)
		}
		if _, err := prepare(34); err != nil {
			t.Errorf("on %s, closing a statement made no room: %v", protocol, err)
		}
		c.close()
	}
}
