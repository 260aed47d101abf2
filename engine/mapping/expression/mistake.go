package expression

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"millrace/engine/change"
)

// The limits, which docs/expressions.md states.
const (
	maxLength  = 16000 // characters of an expression
	maxNesting = 100
	maxResult  = 16 << 20 // bytes of a text that a function builds
	maxDigits  = 1000     // of a computed decimal, on either side of its point
)

// mistake is an error at a byte of the text. Parsing and compiling unwind with one, as go/parser
// does, and locate turns it into an error before it leaves the package.
type mistake struct {
	at  int
	err *change.Error
}

func invalid(at int, format string, args ...any) mistake {
	return mistake{at, change.InvalidArgument.Errorf(format, args...)}
}

func unsupported(at int, format string, args ...any) mistake {
	return mistake{at, change.NotSupported.Errorf(format, args...)}
}

// failed places an error that did not know its position.
func failed(at int, err error) mistake {
	e := rejection(err)
	if e.Code == change.NotSupported {
		return mistake{at, e}
	}
	return invalid(at, "%s", e.Message).hint("%s", e.Hint)
}

func (m mistake) hint(format string, args ...any) mistake {
	return mistake{m.at, m.err.Hintf(format, args...)}
}

// locate is deferred by whatever reads an expression's text.
func locate(text string, err *error) {
	switch m := recover().(type) {
	case nil:
	case mistake:
		place := "the end of the expression"
		if m.at < len(text) {
			place = "near " + quoted(text[m.at:])
		}
		*err = m.err.Code.Errorf("%s, at character %d, %s", m.err.Message, utf8.RuneCountInString(text[:m.at])+1, place).Hintf("%s", m.err.Hint)
	default:
		*err = change.InvalidArgument.Errorf("the expression cannot be compiled: %v", m).Hintf("Write it another way.")
	}
}

// quoted shows the start of a text on one line.
func quoted(s string) string {
	const shown = 30
	start := fmt.Sprintf("%.*s", shown, s)
	if len(start) < len(s) {
		start += "..."
	}
	return "«" + strings.Map(func(r rune) rune { return max(r, ' ') }, start) + "»"
}

// reject is the error for a value that an expression cannot work with.
func reject(format string, args ...any) *change.Error {
	return change.RowRejected.Errorf(format, args...)
}

func rejection(err error) *change.Error {
	if e := change.Explain(err); e.Code != change.Internal {
		return e
	}
	return reject("%.200v", err)
}

var errTooLong = reject("a result would be longer than %d MiB", maxResult>>20)
