package postgres

import (
	"fmt"
	"math"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"millrace/tests/rig"
	"millrace/wire/gate"
	"millrace/wire/internal/wiretest"
)

func TestValuesComeBackAsTheyWereSentInEveryQueryMode(t *testing.T) {
	s := start(t, gate.Policy{TLS: wiretest.TLS()})
	type sample struct {
		text  string
		whole int64
		real  float64
		flag  bool
		at    time.Time
		lsn   [10]byte
	}
	want := sample{`it's \ 語`, math.MinInt64, 0.1, true, time.Date(2025, 1, 31, 23, 59, 58, 123456000, time.UTC), [10]byte{0, 0xFF, 9: 1}}
	for _, mode := range []string{"cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol"} {
		conn := s.connect("sslmode=require default_query_exec_mode=" + mode)
		for _, call := range []string{"EXEC sys.sp_echo $1, $2, $3, $4, $5, $6", "CALL sp_echo($1, $2, $3, $4, lsn => $6, at => $5)"} {
			var got sample
			var flag int16
			var lsn []byte
			err := conn.QueryRow(t.Context(), call, want.text, want.whole, want.real, 1, want.at, want.lsn[:]).
				Scan(&got.text, &got.whole, &got.real, &flag, &got.at, &lsn)
			if err != nil {
				t.Fatalf("%s: %s: %v", mode, call, err)
			}
			got.flag, got.lsn = flag == 1, [10]byte(lsn)
			equal(t, got, want)
		}
	}
}

func TestResultsAreTheSameInTextAndBinary(t *testing.T) {
	conn := start(t, gate.Policy{}).connect("dialect=mysql")
	for expression, want := range map[string]string{
		"NULL":                        "text <nil>",
		"''":                          "text ",
		"x''":                         "bytea []",
		"x'00ff'":                     "bytea [0 255]",
		"-128":                        "int2 -128",
		"4294967296":                  "int8 4294967296",
		"18446744073709551615":        "numeric 18446744073709551615",
		"CAST(-12.5 AS decimal(6,3))": "numeric -12.500",
		"CAST(1.5 AS float)":          "float4 1.5",
		"CAST(0.1 AS double)":         "float8 0.1",
		"CAST('2025-01-31' AS date)":  "date 2025-01-31 00:00:00 +0000 UTC",
		"CAST('2025-01-31 01:02:03' AS datetime)": "timestamp 2025-01-31 01:02:03 +0000 UTC",
		"CAST('100:02:03.5' AS time(6))":          "text 100:02:03.500000",
		`CAST('{"a": 1}' AS json)`:                "jsonb map[a:1]",
	} {
		for _, format := range []int16{pgtype.TextFormatCode, pgtype.BinaryFormatCode} {
			rows := must(conn.Query(t.Context(), "SELECT "+expression, pgx.QueryResultFormats{format}))
			if !rows.Next() {
				t.Fatalf("%s: %v", expression, rows.Err())
			}
			value := must(rows.Values())[0]
			if number, ok := value.(pgtype.Numeric); ok {
				value = must(number.Value())
			}
			typ, _ := conn.TypeMap().TypeForOID(rows.FieldDescriptions()[0].DataTypeOID)
			equal(t, fmt.Sprintf("%s %v", typ.Name, value), want)
			rows.Close()
		}
	}
}

func TestFloatsAreWrittenAsPostgreSQLWritesThem(t *testing.T) {
	conn := start(t, gate.Policy{}).connect("").PgConn()
	for _, text := range []string{"0", "0.0001", "1e-05", "-123456789012345", "1e+15", "-1.5e+300"} {
		result := must(conn.Exec(t.Context(), "EXEC sp_echo '', @real = "+text).ReadAll())
		equal(t, string(result[0].Rows[0][2]), text)
	}
}

func TestComparisonsAreBooleansInThePostgresDialect(t *testing.T) {
	var got any
	equal(t, start(t, gate.Policy{}).connect("").QueryRow(t.Context(), "SELECT 2 > 1").Scan(&got), nil)
	equal(t, got, any(true))
}

func TestDeclaredParameterTypes(t *testing.T) {
	conn := start(t, gate.Policy{}).connect("").PgConn()
	const text, binary = pgtype.TextFormatCode, pgtype.BinaryFormatCode
	for _, c := range []struct {
		oid       uint32
		format    int16
		raw, want string
	}{
		{0, text, "", ""},
		{pgtype.Int2OID, binary, "\xff\xfe", "-2"},
		{pgtype.NumericOID, binary, "\x00\x01\x00\x00\x00\x00\x00\x00\x00\x07", "7"},
		{pgtype.BoolOID, text, "t", "1"},
		{pgtype.TimestamptzOID, text, "2025-01-31 12:00:00+02", "2025-01-31 10:00:00"},
		{pgtype.UUIDOID, binary, "0123456789abcdef", "30313233-3435-3637-3839-616263646566"},
		{pgtype.Int4OID, binary, "\x01", "22P03"},
		{pgtype.Int4OID, text, "1.5", "22P02"},
		{pgtype.TextOID, text, "\xff", "22021"},
		{999999, binary, "x", "0A000"},
	} {
		result := conn.ExecParams(t.Context(), "EXEC sp_echo $1", [][]byte{[]byte(c.raw)}, []uint32{c.oid}, []int16{c.format}, nil).Read()
		if result.Err != nil {
			wantError(t, result.Err, c.want, "parameter $1")
		} else {
			equal(t, string(result.Rows[0][0]), c.want)
		}
	}
}

func TestTimesAreTakenInTheFormsThatDriversSend(t *testing.T) {
	conn := start(t, gate.Policy{}).connect("").PgConn()
	for _, text := range []string{"2025-01-31 12:00:00", "2025-01-31T12:00:00", "2025-01-31 14:00:00+02", "2025-01-31T14:00:00.000+02:00", "2025-01-31T12:00:00Z"} {
		for _, oid := range []uint32{0, pgtype.TimestamptzOID} {
			result := conn.ExecParams(t.Context(), "EXEC sp_echo '', @at = $1", [][]byte{[]byte(text)}, []uint32{oid}, nil, nil).Read()
			if result.Err != nil || string(result.Rows[0][4]) != "2025-01-31 12:00:00" {
				t.Errorf("%s as type %d gave %s, %v", text, oid, result.Rows, result.Err)
			}
		}
	}
}

func TestTextThatIsNotUTF8IsRefused(t *testing.T) {
	conn := start(t, gate.Policy{}).connect("").PgConn()
	_, err := conn.Exec(t.Context(), "EXEC sp_echo 'cr\xe8me'").ReadAll()
	wantError(t, err, "22021", "UTF-8")
	_, err = conn.Prepare(t.Context(), "", "SELECT 'cr\xe8me'", nil)
	wantError(t, err, "22021", "UTF-8")
}

func TestAnErrorHasItsNumberHintAndLine(t *testing.T) {
	conn := start(t, gate.Policy{}).connect("")
	_, err := conn.Exec(t.Context(), "SELECT 1;\n\nEXEC sp_ecko")
	e := wantError(t, err, "42883", "Msg 2812: could not find the stored procedure sp_ecko")
	equal(t, e.Hint, "Did you mean sp_echo?")
	equal(t, e.Line, 3)
	equal(t, conn.Ping(t.Context()), nil)
}

func TestANoticeArrivesWhileTheCallRunsAndCancelEndsIt(t *testing.T) {
	s := start(t, gate.Policy{TLS: wiretest.TLS()})
	for _, mode := range []string{"simple_protocol", "exec"} {
		config := s.config("sslmode=require default_query_exec_mode=" + mode)
		config.OnNotice = func(conn *pgconn.PgConn, notice *pgconn.Notice) {
			equal(t, notice.Message, "waiting")
			equal(t, conn.CancelRequest(t.Context()), nil)
		}
		conn := must(s.try(config))
		wantError(t, conn.QueryRow(t.Context(), "EXEC sp_block").Scan(), "57014", "Msg 50007: ")
		<-s.Blocked
		<-s.Released
		// One that comes between statements is not held against the next.
		equal(t, conn.PgConn().CancelRequest(t.Context()), nil)
		must(conn.Exec(t.Context(), "EXEC sp_echo 'a'"))
	}
}

func TestPsql(t *testing.T) {
	host, port, _ := net.SplitHostPort(start(t, gate.Policy{TLS: wiretest.TLS()}).Addr)
	psql := rig.ClientCommand(t, "psql", "-X", "-At", "-h", host, "-p", port, "-U", "admin", "-f", "-")
	psql.Env = append(psql.Env, "PGPASSWORD="+password, "PGSSLMODE=require")
	psql.Stdin = strings.NewReader(`
USE msdb;
GO
DECLARE @rc int;
EXEC @rc = sys.sp_echo N'rye', @lsn = 0x01;
GO
PRINT 'between';
EXEC @rc = sp_echo @txet = 'a';
SELECT @rc;
GO
`)
	out, err := psql.CombinedOutput()
	equal(t, err, nil)
	for _, want := range []string{
		`rye|0|0|0||\x01000000000000000000` + "\n",
		"NOTICE:  between\n",
		"ERROR:  Msg 8145: @txet is not a parameter of sp_echo\nHINT:  Did you mean @text?\n1\n",
	} {
		if !strings.Contains(string(out), want) {
			t.Errorf("no %q in\n%s", want, out)
		}
	}
	equal(t, strings.Count(string(out), "ERROR"), 1)
}
