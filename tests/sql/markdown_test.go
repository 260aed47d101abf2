package sql_test

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fence = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	place = regexp.MustCompile(`^-- On (Millrace|the source|the target)(, as app)?(?:, into the target's table (\w+))?\n`)
	// psql's table has a rule under its header, and pads its cells.
	rule    = regexp.MustCompile(`^[-+]+$`)
	padding = regexp.MustCompile(` *\| *`)
	// A message's further lines are indented by eight spaces.
	message = regexp.MustCompile(`(?m)^[A-Z]+:  .*(\n {8}\S.*)+`)
	// psqlMessages turns psql's messages into a script's.
	psqlMessages = strings.NewReplacer("\nHINT:  ", ". ", "ERROR:  Msg ", "ERROR ", "NOTICE:  ", noticePrefix)
)

// parseMarkdown reads a page of the manual as a script: each sql block is a step, and a text block is its output.
func parseMarkdown(text string) (script, error) {
	var s script
	for _, at := range fence.FindAllStringSubmatchIndex(text, -1) {
		language, body, line := text[at[2]:at[3]], text[at[4]:at[5]], strings.Count(text[:at[0]], "\n")+1
		switch language {
		case "sql":
			st := step{line: line, prompt: "millrace>", text: body, typed: true}
			if on := place.FindStringSubmatch(body); on != nil {
				if side, ok := strings.CutPrefix(on[1], "the "); ok {
					st.prompt = side + map[bool]string{true: "#", false: ">"}[on[2] == ""]
				}
				st.text, st.into = body[len(on[0]):], on[3]
			} else if strings.HasPrefix(body, "-- On ") {
				return s, fmt.Errorf("line %d does not say where its SQL runs", line+1)
			}
			s.steps = append(s.steps, st)
		case "text":
			if len(s.steps) == 0 || s.steps[len(s.steps)-1].want != nil {
				return s, fmt.Errorf("the output on line %d follows no SQL", line)
			}
			s.steps[len(s.steps)-1].want = shownOutput(body)
		}
	}
	if len(s.steps) == 0 {
		return s, errors.New("it has no SQL")
	}
	return s, nil
}

func shownOutput(text string) (lines []string) {
	text = message.ReplaceAllStringFunc(text, func(m string) string { return strings.ReplaceAll(m, "\n        ", " ") })
	for line := range strings.Lines(psqlMessages.Replace(text)) {
		if line = strings.TrimSpace(line); !rule.MatchString(line) {
			lines = append(lines, padding.ReplaceAllString(line, "|"))
		}
	}
	return lines
}

var lsnDigits = regexp.MustCompile(`(?i)x[0-9a-f]{20}\b`)

// lsns pairs each LSN that a page shows with the one that this run got in its place.
type lsns map[string]string

// learn pairs the LSNs that the output shows for the first time.
func (l lsns) learn(got, want []string) {
	actual := lsnDigits.FindAllString(strings.Join(got, "\n"), -1)
	for i, shown := range lsnDigits.FindAllString(strings.Join(want, "\n"), len(actual)) {
		if l[shown] == "" {
			l[shown] = actual[i]
		}
	}
}

func (l lsns) Replace(text string) string {
	return lsnDigits.ReplaceAllStringFunc(text, func(shown string) string { return cmp.Or(l[shown], shown) })
}

// asTyped writes the LSNs in some output alike, whichever protocol brought them.
func asTyped(line string) string {
	if len(line) == 10 && line[0] == 0 {
		return fmt.Sprintf(`\x%x`, line)
	}
	return lsnDigits.ReplaceAllStringFunc(line, strings.ToLower)
}

func TestAPageIsReadAsAScript(t *testing.T) {
	page := strings.ReplaceAll(`
~~~sh
make
~~~
~~~sql
-- On the source, into the target's table t
SELECT 1;
~~~
~~~text
          a | b
------------+---
          1 | 2
ERROR:  Msg 7: it
        broke
HINT:  Mend it.
~~~
`, "~", "`")
	s, err := parseMarkdown(page)
	if err != nil || len(s.steps) != 1 {
		t.Fatalf("got %d steps, and the error %v", len(s.steps), err)
	}
	if st := s.steps[0]; st.prompt != "source#" || st.into != "t" || !slices.Equal(st.want, []string{"a|b", "1|2", "ERROR 7: it broke. Mend it."}) {
		t.Errorf("got %+v", st)
	}
	for _, slip := range [][2]string{{"the source", "the sauce"}, {"```sql", "```SQL"}} {
		if _, err := parseMarkdown(strings.Replace(page, slip[0], slip[1], 1)); err == nil {
			t.Errorf("%q was accepted", slip[1])
		}
	}
}
