package session

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"time"

	"millrace/engine/change"
	"millrace/wire/dialect"
)

// Without its bound, each statement here would take hours, or all the machine's memory.

// numbered joins copies of a form, in which # counts from 0 and ~ from 1.
func numbered(form string, count int, separator string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = strings.NewReplacer("#", strconv.Itoa(i), "~", strconv.Itoa(i+1)).Replace(form)
	}
	return strings.Join(items, separator)
}

const createKeyed = "CREATE TABLE k (a int, b int, c int, d int, PRIMARY KEY (a, b, c)); INSERT INTO k VALUES (1, 1, 1, 0), (2, 2, 2000, 0), (-1, 0, 0, 0)"

func TestDivisionsNestOnlySoDeep(t *testing.T) {
	c := inShop(t, dialect.MySQL)
	c.do(createKeyed)
	for _, value := range []string{nested("# % 7", "a", 900), nested("# MOD 7", "a", 900), nested("abs(# / 1)", "a", 60), nested("mod(#, 7)", "a", 60)} {
		c.refuses("SELECT "+value+" FROM k", change.LimitExceeded.Number, "written out")
		c.refuses("ALTER TABLE k ADD CHECK ("+value+" > 0)", change.LimitExceeded.Number, "written out")
	}
	c.expect("SELECT "+nested("# % 7", "a", 12)+", "+numbered("a / 2", 200, " + ")+" FROM k WHERE a = 2", "2|200.0000")
}

func TestPlanningDoesNotRunAway(t *testing.T) {
	inEachShop(t, func(c client) {
		c.do(createKeyed)
		thousand := "(" + numbered("#", 1000, ", ") + ")"
		for query, want := range map[string]string{
			"SELECT a FROM k WHERE a IN " + thousand + " AND b IN " + thousand + " AND c IN " + thousand:        "1",
			"SELECT a FROM k WHERE a NOT IN (" + numbered("#", 6000, ", ") + ")":                                "-1",
			"SELECT a FROM k WHERE " + numbered("a <> 1# AND b <> 1# AND c <> 1#", 100, " AND ") + " AND c > 1": "2",
			"SELECT count(*) FROM k t0 " + numbered("JOIN k t~ ON t~.a = t0.a", 14, " "):                        "3",
			"SELECT count(*) FROM k WHERE " + nested("EXISTS (SELECT 1 FROM k WHERE a = 1 AND #)", "d = 0", 40): "3",
			nested("SELECT a FROM (#) t WHERE a > 1", "SELECT a FROM k", 50):                                    "2",
			nested("SELECT d + d AS d FROM (#) t WHERE d >= 0", "SELECT d FROM k WHERE a = 1", 40):              "0",
		} {
			c.expect(query, want)
		}
	})
}

func TestAnIndexStillServesALongList(t *testing.T) {
	c := inShop(t, dialect.MySQL)
	c.do(createKeyed)
	list := "(" + numbered("#", 100, ", ") + ")"
	if plan := must(c.run("EXPLAIN PLAN SELECT d FROM k WHERE a IN " + list + " AND d IN " + list)).String(); !strings.Contains(plan, "IndexedTableAccess") {
		t.Errorf("the plan is %.300s", plan)
	}
}

func TestAliasesThatDoubleAreRefused(t *testing.T) {
	connect(t, dialect.MySQL).refuses("SELECT 1 AS a0, "+numbered("(SELECT a# + a#) AS a~", 40, ", "), change.LimitExceeded.Number, "written out")
}

func TestLongWorkCanBeCancelled(t *testing.T) {
	const rows = "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 250) "
	for query, d := range map[string]dialect.Dialect{
		rows + "SELECT max(a.n) OVER (ROWS BETWEEN 90000 PRECEDING AND 90000 FOLLOWING) FROM r a, r b": dialect.MySQL,
		"SELECT " + nested("CASE # WHEN 1 THEN 1 WHEN 2 THEN 2 END", "bytes", 60) + " FROM sys.jobs":   dialect.TSQL,
	} {
		c := connect(t, d)
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		if err := c.Run(ctx, query, unheard{}); err == nil || ctx.Err() == nil {
			t.Errorf("%.100s gave %v before it was cancelled", query, err)
		}
		cancel()
	}
	connect(t, dialect.MySQL).expect("SELECT max(name) OVER (ORDER BY name ROWS 1 PRECEDING), json_length(json_arrayagg(bytes) OVER (ORDER BY name ROWS 1 PRECEDING)) FROM sys.jobs WHERE bytes < 9", "finance|1; sales|2")
}
