package expression

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"millrace/engine/change"
)

func TestRefusals(t *testing.T) {
	scope, _ := sampleScope()
	for text, want := range map[string]string{
		`%GETCOL(a, "t", , id, id)`: "%GETCOL", `%select("x")`: "%SELECT", `%USER('p')`: "%USER", `%STPROC('p')`: "%STPROC", `%CURR(id)`: "%CURR",
		`(SELECT 1)`: "subquery", `id IN (select 1)`: "subquery", `EXISTS (SELECT 1)`: "subquery",
		`count(*)`: "aggregate", `1 + SUM(qty)`: "aggregate", `ROW_NUMBER() OVER ()`: "window", `ABS(id) OVER ()`: "window",
		`id = ?`: "placeholder", `id = $1`: "placeholder", `id = :id`: "placeholder", `1; DROP TABLE t`: "several statements",
		`@x`: "variable", `@@version`: "variable", `LOAD_FILE('f')`: "files", `SLEEP(1)`: "hold up", `GET_LOCK('a', 1)`: "locks",
		`CURRENT_USER`: "session", `database()`: "session", `&JOBUSER`: "&JOBUSER", `2 ^ 3`: "POWER", `first COLLATE x`: "COLLATE",
	} {
		_, err := scope.Compile(text)
		if !change.NotSupported.Matches(err) || !strings.Contains(err.Error(), want) || change.Explain(err).Hint == "" {
			t.Errorf("%s: got %v, want a refusal that names %s and has a cure", text, err, want)
		}
	}
}

func TestMistakesArePlaced(t *testing.T) {
	scope, _ := sampleScope()
	for text, want := range map[string]string{
		`'ëë' || frist`:           "there is no column frist, at character 9, near «frist». Did you mean first?",
		`"<<65>>" || UPER(first)`: "there is no function UPER, at character 13, near «UPER(first)». Did you mean UPPER?",
		`price * `:                "expected a value, at character 9, the end of the expression",
		`(price + 1`:              "expected ), at character 11",
		`price qty`:               "expected an operator, at character 7, near «qty»",
		`first || 'abc`:           "a quote is not closed, at character 10",
		`1 + ROUND(born)`:         "expected a number, not a date, at character 11",
		`id + LEFT(first)`:        "LEFT takes 2 arguments, not 1, at character 6",
		"id +\n 1 / 0":            "division by zero, at character 9",
		`born < '2024-13-01'`:     "at character 8, near «'2024-13-01'»",
		`%VAR(x) + 1`:             "the variable x has not been set, at character 6",
		`1 + &NOPE`:               "there is no journal field &NOPE, at character 5",
		`orders.id`:               "cannot be qualified, at character 1",
		`end + 1`:                 "write it as [end]",
		`first = ‘a’`:             "curly quote",
		`12abc`:                   "this is not a number, at character 1",
		`INTERVAL 1 DAY`:          "an interval can only be added",
		`CAST()`:                  "CAST needs arguments",
		" ":                       "the expression is empty",
		"'\xff'":                  "not valid UTF-8, at character 2",

		strings.Repeat("(", maxNesting+1) + "1": "nested more than 100 deep, at character 102",
		strings.Repeat("1+", maxLength/2) + "1": "longer than 16000 characters, at character 16001",
	} {
		_, err := scope.Compile(text)
		if !change.InvalidArgument.Matches(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %s", text, err, want)
		}
	}
}

func TestLimitsCanBeReached(t *testing.T) {
	check(t, strings.Repeat("(", maxNesting)+"id"+strings.Repeat(")", maxNesting)+" => 1")
	check(t, strings.Repeat("id+", 5000)+"0 => 5000")
}

func TestPanicBecomesError(t *testing.T) {
	_, err := new(Frame).run(term{eval: func(*Frame) (any, error) { panic("engine fault") }})
	expect(t, "a panic", "", err, "error: engine fault")
}

// generator writes expressions that are well formed, but pay no heed to types.
type generator struct {
	*rand.Rand
	names, leaves []string
}

func (g generator) pick(from []string) string { return from[g.IntN(len(from))] }

func (g generator) expression(depth int) string {
	if depth == 0 || g.IntN(4) == 0 {
		return g.pick(g.leaves)
	}
	name := g.pick(g.names)
	switch f := functions[name]; {
	case g.IntN(10) == 0:
		return "CAST(" + g.expression(depth-1) + " AS " + g.pick(strings.Fields("int numeric decimal(6,1) real double text char(4) date time(0) datetime(1) bool json blob")) + ")"
	case levels[name] > 0 && name != "NOT":
		return "(" + g.expression(depth-1) + " " + name + " " + g.expression(depth-1) + ")"
	default:
		args := make([]string, f.required+g.IntN(max(len(f.params)-f.required, 0)+1))
		for i := range args {
			args[i] = g.expression(depth - 1)
		}
		return name + "(" + strings.Join(args, ", ") + ")"
	}
}

// damage cuts a stretch out of text, and puts in a byte or a word.
func (g generator) damage(text string) string {
	from := g.IntN(len(text))
	return text[:from] + g.pick([]string{string([]byte{byte(g.Uint32())}), g.pick(symbols), g.pick(g.names), "'", "["}) + text[min(from+g.IntN(3), len(text)):]
}

// No input needs the safety net for panics, and every finite result fits the expression's own column.
func TestGarbage(t *testing.T) {
	g := generator{Rand: rand.New(rand.NewPCG(1, 2)), names: slices.Sorted(maps.Keys(functions))}
	g.leaves = strings.Split(`0|1|-1|2|99|0.5|-9.99|1e30|NULL|TRUE|''|'1'|'é'|'%'|'day'|'$.a'|'2024-02-29'|'0.0E0'|'yyyy'|'%Y'|"*YMD"|"*ALL"|"*UTC"|&CCID|INTERVAL 1 HOUR|%VAR(v, qty)`, "|")
	for _, s := range sample {
		g.leaves = append(g.leaves, spell(s.name, 0))
	}
	scope, row := sampleScope()
	must(scope.Compile("%VAR(v, 1)"))
	evaluated := 0
	for i := range 30000 {
		text := g.expression(1 + i%3)
		if i%4 == 0 {
			text = g.damage(text)
		}
		e, err := scope.Compile(text)
		if err != nil {
			if _, errRename := Rename(text, nil); !strings.Contains(err.Error(), ", at character ") || errRename != nil && errRename.Error() != err.Error() {
				t.Errorf("%s: %v, %v", text, err, errRename)
			}
			continue
		}
		f := scope.NewFrame()
		f.Load(row, nil, sampleJournal)
		v, err := f.run(e.root)
		if err != nil && strings.Contains(err.Error(), "cannot be evaluated") {
			t.Errorf("%s: %v", text, err)
		}
		if unusual := e.root.kind == decimalKind || e.root.kind == floatKind || e.root.kind.isInstant(); err != nil || unusual && v != nil && checkFinite(e.root.shape, v) != nil {
			continue
		}
		if e.Volatile() {
			continue // a second evaluation may differ
		}
		eval, err := e.As(e.Column())
		if err == nil {
			_, err = eval(f)
		}
		if evaluated++; err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
	if evaluated < 5000 {
		t.Errorf("only %d expressions had a result", evaluated)
	}
}
