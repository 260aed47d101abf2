package main

import (
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"millrace/engine/change"
	"millrace/wire/dialect"
)

// decodeScript returns a script as UTF-8 with plain newlines, however an editor saved it.
func decodeScript(r io.Reader) (string, error) {
	decoded, err := io.ReadAll(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return "", change.InvalidArgument.Errorf("cannot read the script: %v", err)
	}
	script := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded))
	number := 0
	for line := range strings.Lines(script) {
		// A zero byte would end the query early.
		if number++; !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return "", change.InvalidArgument.Errorf("line %d of the script is not UTF-8 text", number).
				Hintf("Save it as UTF-8, or as UTF-16 with a byte-order mark.")
		}
	}
	return script, nil
}

// message is a part of a script that is sent by itself, and the line on which it starts.
type message struct {
	text string
	line int
}

// split cuts a script into statements. A batch that cannot be cut is left whole, so that the
// server says what is wrong with it and runs none of it.
func split(script string, d dialect.Dialect) (messages []message) {
	start, end, first := 0, 0, 1
	for line := range strings.Lines(script) {
		if end += len(line); end < len(script) && !looksLikeGO(line) {
			continue
		}
		batch := script[start:end]
		statements, err := dialect.Parse(batch, d)
		if err != nil && end < len(script) && endsInQuote(batch, d) {
			continue
		}
		if err != nil {
			messages = append(messages, message{batch, first})
		}
		for _, s := range statements {
			if s.Returns { // only the server can tell whether the rest is to run
				messages = append(messages, message{batch[s.Offset:], first + s.Line - 1})
				break
			}
			messages = append(messages, message{s.Text, first + s.Line - 1})
			d = dialectAfter(s, d)
		}
		start, first = end, first+strings.Count(batch, "\n")
	}
	return messages
}

func looksLikeGO(line string) bool {
	code, _, _ := strings.Cut(line, "--")
	code, _, _ = strings.Cut(code, "/*")
	return strings.EqualFold(strings.TrimSpace(code), "go")
}

// endsInQuote reports whether a string, quoted name or comment is open at the end of text.
// It makes the text one parenthesis without numbers, in which nothing else can be wrong.
func endsInQuote(text string, d dialect.Dialect) bool {
	_, err := dialect.Parse("SELECT (\n"+strings.Map(func(r rune) rune {
		switch {
		case r == ';' || r == ')':
			return ','
		case r >= '0' && r <= '9':
			return 'a'
		}
		return r
	}, text), d)
	return err != nil
}

func dialectAfter(s dialect.Statement, d dialect.Dialect) dialect.Dialect {
	if set, ok := s.Action.(*dialect.SetOption); ok && set.Name == "dialect" {
		if named, err := dialect.Named(set.Value); err == nil {
			return named
		}
	}
	return d
}
