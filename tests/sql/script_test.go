package sql_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// step is one prompt of a script, with the output that it expects.
type step struct {
	line   int
	lead   []string // its lines as written, from the comments above it to the end of its text
	prompt string
	text   string
	want   []string
	typed  bool   // it is a block of a page of the manual
	into   string // the target's table that gets its rows
}

// script keeps every line of its file, so that it can be written back.
type script struct {
	steps   []step
	trailer []string
}

const (
	separator    = "----"
	noticePrefix = "NOTICE: "
)

var promptLine = regexp.MustCompile(`^(millrace>|compare>|await>|include>|(?:source|target)[>#]) +(\S.*)$`)

func parse(text string) (script, error) {
	var s script
	var pending []string
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for i := 0; i < len(lines); {
		pending = append(pending, lines[i])
		match := promptLine.FindStringSubmatch(lines[i])
		if match == nil && lines[i] != "" && !strings.HasPrefix(lines[i], "#") {
			return s, fmt.Errorf("line %d is neither a step nor a comment: %s", i+1, lines[i])
		}
		if i++; match == nil {
			continue
		}
		st := step{line: i, lead: pending, prompt: match[1], text: match[2]}
		for ; i < len(lines) && strings.HasPrefix(lines[i], " "); i++ {
			st.lead = append(st.lead, lines[i])
			st.text += "\n" + lines[i]
		}
		if i < len(lines) && lines[i] == separator {
			for i++; i < len(lines) && lines[i] != ""; i++ {
				st.want = append(st.want, lines[i])
			}
		}
		s.steps, pending = append(s.steps, st), nil
	}
	s.trailer = pending
	return s, nil
}

func (s script) String() string {
	var lines []string
	for i, st := range s.steps {
		lines = append(lines, st.lead...)
		if len(st.want) > 0 {
			lines = append(append(lines, separator), st.want...)
			if i+1 < len(s.steps) && s.steps[i+1].lead[0] != "" {
				lines = append(lines, "")
			}
		}
	}
	return strings.Join(append(lines, s.trailer...), "\n") + "\n"
}

// satisfies reports whether got has each notice that is wanted, and exactly the other lines.
func satisfies(got, want []string) bool {
	isNotice := func(line string) bool { return strings.HasPrefix(line, noticePrefix) }
	for _, pattern := range want {
		if isNotice(pattern) && !slices.ContainsFunc(got, func(line string) bool { return matches(line, pattern) }) {
			return false
		}
	}
	return slices.EqualFunc(slices.DeleteFunc(slices.Clone(got), isNotice), slices.DeleteFunc(slices.Clone(want), isNotice), matches)
}

func matches(line, pattern string) bool {
	return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\.\.\.`, ".*") + "$").MatchString(line)
}

func TestScriptIsWrittenBackAsRead(t *testing.T) {
	const text = "# why\nsource> SELECT 1\n        + 1;\n----\n2\n\ncompare> *\n# the end\n"
	s, err := parse(text)
	if err != nil || len(s.steps) != 2 || s.String() != text {
		t.Fatalf("got %d steps, error %v, and the text:\n%s", len(s.steps), err, s)
	}
	if _, err := parse("sauce> SELECT 1\n"); err == nil {
		t.Error("an unknown prompt was accepted")
	}
}

func TestOutputMatching(t *testing.T) {
	for _, c := range []struct {
		got, want []string
		ok        bool
	}{
		{[]string{"NOTICE: a", "1"}, []string{"1"}, true},
		{[]string{"ERROR 1: a b c"}, []string{"ERROR 1: ...b..."}, true},
		{[]string{"1"}, []string{"NOTICE: ...", "1"}, false},
		{[]string{"1", "2"}, []string{"2", "1"}, false},
		{[]string{"12"}, []string{"1"}, false},
		{[]string{"ERROR 1: a"}, nil, false},
	} {
		if satisfies(c.got, c.want) != c.ok {
			t.Errorf("satisfies(%q, %q) is not %v", c.got, c.want, c.ok)
		}
	}
}
