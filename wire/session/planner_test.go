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
		rows + "SELECT max(a.n) OVER (ROWS BETWEEN 90000 PRECEDING AND 90000 FOLLOWING) FROM r a, r b":                                                     dialect.MySQL,
		rows + "SELECT json_length(json_arrayagg(a.n) OVER (ROWS BETWEEN 90000 PRECEDING AND 90000 FOLLOWING)) FROM r a, r b, (SELECT 1 UNION SELECT 2) c": dialect.MySQL,
		"SELECT count(*) FROM sys.jobs t0 " + numbered("RIGHT JOIN sys.jobs t~ ON t~.bytes >= t#.bytes", 40, " "):                                          dialect.MySQL,
		"SELECT charindex('" + strings.Repeat("a", 300_000) + "b', '" + strings.Repeat("a", 700_000) + "')":                                                dialect.TSQL,
		"SELECT " + nested("CASE # WHEN 1 THEN 1 WHEN 2 THEN 2 END", "bytes", 60) + " FROM sys.jobs":                                                       dialect.TSQL,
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

func TestAChainOfRightJoinsIsPlannedOnce(t *testing.T) {
	c := inShop(t, dialect.Postgres)
	c.do(createKeyed)
	chain := "SELECT count(t0.a), count(*) FROM k t0 " + numbered("RIGHT JOIN k t~ ON t~.a = t#.a AND t~.a > 0", 60, " ")
	c.expect(chain, "2|3")
	c.expect(chain+" WHERE t60.a = 2", "1|1")
}

func TestALongSearchIsRefused(t *testing.T) {
	text := strings.Repeat("a", 400_000)
	inEachDialect(t, func(c client) {
		c.expect("DECLARE @text varchar(max) = '"+text+"', @part varchar(max) = '"+text[:50_000]+"b', @like varchar(max) = '%"+text[:50_000]+"b'", "")
		searches := map[dialect.Dialect][]string{
			dialect.Postgres: {"@text LIKE @like", "@text ILIKE @like", "@text ~ @part", "regexp_replace(@text, @part, '') = ''", "@text ~ repeat('a{1000}', 9)"},
			dialect.TSQL:     {"@text LIKE @like"},
			dialect.MySQL: {
				"@text NOT LIKE @like", "json_array(@text) LIKE @like", "@text REGEXP @part", "@text REGEXP repeat('a{1000}', 9)", "instr(@text, @part)",
				"regexp_instr(@text, @part)", "regexp_substr(@text, @part) = ''", "regexp_replace(@text, @part, '') = ''",
			},
		}
		for _, search := range searches[c.Dialect()] {
			c.refuses("SELECT CASE WHEN "+search+" THEN 1 END", change.LimitExceeded.Number, "too long to search")
		}
		c.expect("SELECT 1 WHERE @text LIKE '%aa%' AND @part LIKE @part AND 'b' NOT LIKE @like", "1")
	})
}

func TestALongPlainTextCanBeSought(t *testing.T) {
	part := "Z" + strings.Repeat("a", 9000)
	inEachDialect(t, func(c client) {
		c.expect("DECLARE @text varchar(max) = '"+strings.Repeat("a", 400_000)+part+"', @like varchar(max) = '%"+part+"%'", "")
		c.expect("SELECT 1 WHERE @text LIKE @like", "1")
		if c.Dialect() == dialect.MySQL {
			c.expect("SELECT instr(@text, '"+part+"')", "400001")
		}
	})
}

func TestAnIndexStillServesAPrefix(t *testing.T) {
	c := inShop(t, dialect.MySQL)
	c.do("CREATE TABLE words (word varchar(9) PRIMARY KEY, n int)")
	if plan := must(c.run("EXPLAIN PLAN SELECT n FROM words WHERE word LIKE 'ab%'")).String(); !strings.Contains(plan, "IndexedTableAccess") {
		t.Errorf("the plan is %.300s", plan)
	}
}

func TestAHugeNumberIsRefused(t *testing.T) {
	inEachDialect(t, func(c client) {
		c.refuses("SELECT "+strings.Repeat("1", 900_000), change.LimitExceeded.Number, "digits")
	})
	c := connect(t, dialect.MySQL)
	for _, value := range []string{"repeat('1', 9000000)", "'1e99999999'", "' -1e-99999999'"} {
		c.refuses("SELECT CAST("+value+" AS decimal(9, 2))", change.LimitExceeded.Number, "digits")
	}
	c.expect("SELECT CAST('1.5e2' AS decimal(9, 2)), CONVERT(2, decimal(3, 1)), CAST(NULL AS decimal)", "150.00|2.0|NULL")
}

func TestAListHasOnlySoManyColumns(t *testing.T) {
	inEachDialect(t, func(c client) {
		for _, start := range []string{"SELECT ", "SELECT 1 FROM sys.jobs GROUP BY ", "SELECT 1 FROM sys.jobs ORDER BY "} {
			c.refuses(start+listed("1", 4097), change.LimitExceeded.Number, "4096 columns")
		}
		c.expect("SELECT "+listed("(1)", 4096)+" WHERE 1 IN ("+listed("1", 5000)+")", strings.Repeat("1|", 4095)+"1")
	})
}

func TestTheLargestGroupConcatIsTheLargestValue(t *testing.T) {
	connectSmall(t, dialect.MySQL).expect(
		"SET group_concat_max_len = 18446744073709551615; SELECT @@group_concat_max_len; SELECT length(group_concat(repeat(name, 1000))) FROM sys.jobs", "1048576; 19003")
}
