package session

import (
	"context"
	"testing"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/wire/dialect"
)

type unheard struct{}

func (unheard) Columns(sql.Schema) error { return nil }
func (unheard) Row(sql.Row) error        { return nil }
func (unheard) Done(Result) error        { return nil }
func (unheard) Notice(string)            {}

func fuzzStatements(f *testing.F, d dialect.Dialect, seeds ...string) {
	server := newServer(f)
	run := func(t testing.TB, text string) {
		s := must(server.Open(catalog.Login{Name: "admin"}, "", d))
		defer s.Close()
		ctx, cancel := context.WithTimeout(context.Background(), time.Second) // it may be a loop, or a wait
		defer cancel()
		if err := s.Run(ctx, text, unheard{}); change.Internal.Matches(err) {
			t.Errorf("%q gave %v", text, err)
		}
	}
	run(f, "SELECT 1") // the parser takes longer to start than one input may
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { run(t, text) })
}

// No statement fails inside the server, from its text to its last row.
func FuzzPostgres(f *testing.F) {
	fuzzStatements(f, dialect.Postgres,
		"SELECT state, sum(bytes) FILTER (WHERE busy), string_agg(name, ',' ORDER BY at) FROM sys.jobs GROUP BY 1 HAVING count(*) > 0 ORDER BY 2 LIMIT 2",
		"SELECT lag(name, 1) OVER w, ntile(2) OVER w, avg(lag) OVER (w ROWS 1 PRECEDING) FROM sys.jobs WINDOW w AS (ORDER BY at)",
		"WITH RECURSIVE r (n) AS (VALUES (1) UNION SELECT n + 1 FROM r WHERE n < 3) SELECT * FROM r FULL JOIN generate_series(1, 4) g (n) USING (n)",
		"SELECT ('{{1,2},{3,4}}'::int[])[1:2][2], '[0:1]={a,b}'::text[] || 'c'::text, ROW(1, 'a')::text, 1 = ANY (ARRAY[1, NULL])",
		`SELECT '{"a": [1, 2e1, "\u00e9"]}'::jsonb #> '{a,-1}', jsonb_build_object('a', 1) -> 'a', to_json(ARRAY[1])`,
		"SELECT to_char(timestamptz '2025-01-31 23:59:00.5+05:30' + interval '1 mon -2 days 03:04', 'FMDay IYYY-IW HH12:MI'), to_char(-1.5, 'S999D99'), date_trunc('week', date '0001-01-01 BC')",
		"SELECT substring('abc' FROM 2 FOR 1), overlay('abc' PLACING 'x' FROM 2), lpad('a', 5, 'xy'), split_part('a,b', ',', -1), format('%2$5s %1$I %L', 'a', 'b'), left('abc', -1)",
		`SELECT regexp_replace('abc', '(b)', '\1', 'g'), 'a' SIMILAR TO '[a-c]%', 'a' LIKE '\a', decode('YQ==', 'base64'), '\x00'::bytea`,
		"SELECT round(1.25, 1), 2 ^ 0.5, 7 % 2, 1 << 3, '1e-5'::numeric(9, 5) / 3, power(2.0, 10), extract(epoch FROM time '01:02'), make_date(1, 2, 3)",
		"BEGIN; DECLARE c CURSOR FOR SELECT 1; FETCH 2 FROM c; SAVEPOINT s; SET LOCAL TimeZone = 'UTC+3'; ROLLBACK TO s; COPY (SELECT 1) TO STDOUT (FORMAT csv)",
	)
}

func FuzzTSQL(f *testing.F) {
	fuzzStatements(f, dialect.TSQL,
		"DECLARE @n int = 2, @t varchar(9); WHILE @n > 0 BEGIN SET @n -= 1; IF @n = 0 BREAK ELSE EXEC sp_double @n, @n OUTPUT END; SELECT @t = name FROM sys.jobs",
		"SELECT TOP 2 state, n = count(*), avg(bytes) / 2.0 FROM sys.jobs WHERE name LIKE '[a-f]%' AND lag BETWEEN 0 AND 9 GROUP BY state ORDER BY 2",
		"SELECT CONVERT(varchar(30), dateadd(month, -1, at), 121), datediff(day, at, '2025-01-31'), CAST(bytes AS binary(10)), CAST('1.5' AS decimal(5, 2)) FROM sys.jobs",
		"SELECT substring('abc', 0, 2) + left('abc', 1), charindex('b', 'abc', 2), round(1.25, -1), char(65), iif(1 & 3 = 1, 0x01, NULL), CONVERT(varbinary(4), '0x01', 1)",
		"RAISERROR('%s %5d', 10, 1, 'a', 2); PRINT isnull(NULL, 1); EXEC sp_say @text = N'a', @lsn = 0x01; THROW 50001, 'a', 1",
	)
}
