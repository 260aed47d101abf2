package expression

import (
	"strings"
	"testing"
)

// No text panics in the lexer, the parser, the compiler or the evaluation, and one that compiles can be renamed and back.
func FuzzExpression(f *testing.F) {
	for _, seed := range []string{
		"CASE WHEN price * qty BETWEEN 1 AND 2e3 AND NOT paid THEN -big % 7 WHEN size IN ('s', NULL) THEN [Order Total] / 3 ELSE round(free, -2) END",
		"upper(first) || substring(last FROM 2 FOR 3) || trim(LEADING ' ' FROM custno) || lpad(`country`, 5, 'x') /* a */ -- b",
		"last LIKE 'O!_%' ESCAPE '!' OR first ~* '^z' OR nothing IS NOT DISTINCT FROM replace(last, '''', '')",
		"to_char(date_trunc('week', seen + INTERVAL '1 month'), 'YYYY-MM-DD HH24') || to_char(price, 'S999D99') || extract(year FROM born - INTERVAL 1 DAY)",
		"coalesce(doc -> 'a' ->> 'b', json_extract(doc, '$.a.b[1]'), CAST(ratio AS decimal(5, 2))::text, hex(raw))",
		"%IF(id = 1, %SUBSTRING(first, 1, 2), %CONCAT(%TOCHAR(qty, 3), &ENTTYP, %BEFORE(last)))",
		"%TODATE(250131, '*YMD') > DATE '2025-01-01'", "%TONUMBER(%REPLACE(custno, '*ALL', ' ', '')) + %VAR(n, 1)",
	} {
		f.Add(seed)
	}
	for name := range functions {
		for _, args := range []string{"()", "(last)", "(price, 2)", "(seen, 'a')", "(first, 1, 2)", "(first, 'a', 'b')"} {
			f.Add(name + args)
		}
	}
	there, back := map[string]string{}, map[string]string{}
	for _, c := range sample {
		there[c.name], back["a]`"+c.name] = "a]`"+c.name, c.name
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, err := evaluate(text)
		if err != nil {
			if said := err.Error(); strings.Contains(said, "runtime error") || strings.Contains(said, "interface conversion") {
				t.Errorf("%q gave %v", text, err)
			}
			return
		}
		renamed := must(Rename(must(Rename(text, there)), back))
		if _, err := evaluate(renamed); err != nil {
			t.Errorf("%q became %q, which gave %v", text, renamed, err)
		}
	})
}
