package expression

import (
	"testing"
	"time"

	"millrace/engine/change"
)

// These are the examples in IBM's documentation.
func TestIBMTestValues(t *testing.T) {
	check(t, `
		%UPPER("AnDrEa MoSs") => ANDREA MOSS
		%UPPER("[emp ny]") => [EMP NY]
		%UPPER(%SUBSTRING("AnDrEa MoSs",3,2)) => DR
		%UPPER("<<97>><<110>><<110>><<97>><<32>><<75>><<73>><<77>>") => ANNA KIM
		%LOWER("BrUcE JoNeS") => bruce jones
		%LOWER(%SUBSTRING("BrUcE JoNeS",3,2)) => uc
		%LOWER("<<65>><<78>><<78>><<65>><<32>><<75>><<73>><<77>>") => anna kim
		%PROPER("TiNa MaNcInI") => Tina Mancini
		%PROPER("mary-lou fernandez") => Mary-lou Fernandez
		%PROPER(%SUBSTRING("tInA mAnCiNi",3,6)) => Na Man
		%RTRIM("Steve Malone ") => Steve Malone
		%RTRIM("Anna Kim<<32>><<32>><<32>>") => Anna Kim
		%RTRIM(" Andrea Moss") => ¦ Andrea Moss¦
		%REPLACE(CUSTNO,"*LEAD"," ","0") => ¦004 2 ¦
		%IF(ID=1,"ID is 1","ID is not 1") => ID is 1
		%IF(QTY=1,"ID is 1","ID is not 1") => ID is not 1
		%VAR(SBTTL, PRICE*QTY) => 50.00
		%VAR(SBTTL, 10*QTY) || ' ' || %VAR(SBTTL) => 50 50
		%TOCHARFORMAT(1234,"0.###E0") => 1.234E3
		%TODATE(19010101,"*YYMD") => 1901-01-01
		%TODATE("710723","*YMD") => 1971-07-23
		%TOTIME(71500) => 07:15:00.000000
		%TOTIME(223000) => 22:30:00.000000
		%TOTIME(" 012537 ") => 01:25:37.000000
		%TOTIME("12:05") => 12:05:00.000000
		%TOTIME("12 5 20") => 12:05:20.000000
		%TOTIME("12:05.20") => error: not a valid time
		%CENTURY("101001","*YMD") => 20101001
		%CENTURY("211197","*DMY",0) => 21111997
		%CENTURY("032080","*MDY",60) => 03201980
		%CENTURY("0493","*MY",80) => 041993
		%CENTURY("2001","*YM") => 202001
		%CENTURY("99365","*JUL",92) => 1999365
		%CENTURY(NULL,"*YM") => NULL`)
	for format := range dateFormats {
		check(t, `%TODATE(0, "`+format+`") => 1901-01-01`)
	}
}

func TestIBMFilters(t *testing.T) {
	scope := NewScope([]change.Column{
		named("sales", numeric(9, 2)), named("country", postgres("text", -1)), named("productprice", numeric(9, 2)), named("tax", numeric(3, 2)),
	})
	for text, want := range map[string]bool{
		`(SALES < 10000) OR (SALES > 90000)`:                        true,
		`%IF(COUNTRY = 'US', PRODUCTPRICE, PRODUCTPRICE *1.2) > 50`: true,
		`PRODUCTPRICE * (1 + TAX) > 20000`:                          false,
	} {
		e, f := must(scope.Condition(text)), scope.NewFrame()
		f.Load(rowOf("90000.01", "CA", "45.00", "0.10"), nil, Journal{})
		if got, err := e.Holds(f); got != want || err != nil {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
}

func TestClock(t *testing.T) {
	tokyo := time.FixedZone("", 9*3600)
	june, september := time.Date(2005, 6, 18, 2, 5, 54, 123456789, tokyo), time.Date(2011, 9, 22, 4, 31, 1, 0, tokyo)
	for _, c := range []struct {
		text string
		now  time.Time
		want string
	}{
		{`%CURTMSTP("*LOC")`, june, "2005-06-18-02.05.54.123456"},
		{`%CURTMSTP("*UTC")`, september, "2011-09-21-19.31.01.000000"},
		{`%CURDATE("*GMT")`, september, "2011-09-21"},
		{`%CURTIME("*LOC")`, september, "04.31.01"},
		{`%CURTMSTP("*UTC")::timestamp = now()`, june, "1"},
		{`CURRENT_DATE`, september, "2011-09-21"},
		{`CURRENT_TIME`, september, "19:31:01.000000"},
	} {
		scope := NewScope(nil)
		eval, f := natural(scope, c.text), scope.NewFrame()
		f.clock = func() time.Time { return c.now }
		got, err := shown(eval(f))
		expect(t, c.text, got, err, c.want)
	}
}

func TestIBMFunctions(t *testing.T) {
	check(t, `
		%concat(first, " ", last) => Zoë O'Neil
		%CONCAT(first, nothing) => NULL
		%LTRIM(custno) => ¦4 2 ¦
		%REPLACE(custno, "*TRAIL", " ", "_") => ¦  4 2_¦
		%REPLACE("banana", "*ALL", "an", "o") => booo
		%REPLACE(first, "*SOME", "a", "b") => error: Use one of *ALL, *LEAD, *TRAIL
		"a ""b"" <<x>> <<65>>" || '<<65>>' => a "b" <<x>> A<<65>>
		"<<065>>" => error: not a character code
		"<<128>>" => error: not a character code
		qty %2 + qty % id => 1
		%TOCHAR(-qty, 4) => -005
		%TOCHAR(first, 5) => ¦Zoë  ¦
		%TOCHAR(price, 3) => error: longer than the 3 characters
		%TONUMBER(" -1.5E3 ") => -1500
		%TONUMBER(first) => error: «Zoë» is not a number
		%TOCHARFORMAT(1234567.885, "$#,##0.00") => $1,234,567.88
		%TOCHARFORMAT([Order Total], "000.0#;(#)") => (002.5)
		%TOCHARFORMAT(0.256, "0.0%") => 25.6%
		%TOCHARFORMAT(0.5, "'#'#.## 'o''k'") => #.5 o'k
		%TOCHARFORMAT(12345, "##0.##E0") => 12.345E3
		%TOCHARFORMAT(0.00123, "00.###E0") => 12.3E-4
		%TOCHARFORMAT(9999.9, "0.0E00") => 1.0E04
		%TOCHARFORMAT(1, "0#") => error: not a number's pattern
		%TOCHARFORMAT(seen, "EEE d MMM yyyy 'at' h:mm:ss.SSS a") => Thu 29 Feb 2024 at 1:05:09.250 PM
		%TOCHARFORMAT(opens, "H:mm") => 8:30
		%TOCHARFORMAT(first, "0") => Zoë
		%TOCHARFORMAT(NULL, "0") => NULL
		%TODATE(10203, "*MDY") => 2003-01-02
		%TODATE("31/12/40", "*DMY") => 1940-12-31
		%TODATE(1240229, "*CYMD") => 2024-02-29
		%TODATE(99035, "*CJUL") => 1999-02-04
		%TODATE("2023366", "*YJUL") => error: not a valid date
		%TODATE(20230229, "*YYMD") => error: 2023-02-29 is not a valid date
		%TODATE("7107", "*YMD") => error: not a date of the form yymmdd
		%TODATE(born, "*YMD") => 2024-01-31
		%TODATETIME(891102, "*YMD", "11:25:00") => 1989-11-02 11:25:00
		%TODATETIME(891302, "*YMD", 112500) => error: not a valid date
		%TOTIME("12:05 a") || ' ' || %TOTIME("1.05PM") => 00:05:00 13:05:00
		%TOTIME(246000) => error: not a valid time
		%CENTURY(10203, "*MDY") + 0 => 1022003
		%BEFORE(price) => NULL
		%BEFORE(price + 1) => error: takes only a column's name
		CONCAT_WS(' ', &ENTTYP, &code, &CCID, &SEQNO, &LIBRARY, &OBJECT, &SYSTEM, &USER) => UP R 77 9 shop orders main
		&TIMSTAMP => 2025-03-04 05:06:07.000008`)
}
