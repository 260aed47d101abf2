package dialect

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sort"
	"strings"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v6"
	pgquery "github.com/wasilibs/go-pgquery"
	pgparser "github.com/wasilibs/go-pgquery/parser"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"millrace/engine/change"
	"millrace/wire/dialect/pgtypes"
)

const (
	// FirstVariable is the number of the placeholder that stands for a Tree's first variable.
	FirstVariable = 1 << 16
	// parserNameBytes is the length to which PostgreSQL's parser cuts a name.
	parserNameBytes = 63
)

// Tree is a statement of the postgres dialect, as PostgreSQL's own parser reads it. It is never changed.
type Tree struct {
	Root *pg.Node
	// Variables has their names, with no @. Those of MySQL's system variables keep their @@.
	Variables []string

	tokens []Token
	// starts has the offset of each token in the text that was parsed.
	starts []int
}

// compileParser takes seconds and some 300 MB, so a server that only replicates never does it.
var compileParser = sync.OnceFunc(func() {
	_, _ = pgquery.Parse("")
	go debug.FreeOSMemory()
})

// parsers bounds how many run at once, since the library keeps for good an instance, with its stack, for each.
var parsers = make(chan struct{}, 2*runtime.GOMAXPROCS(0))

func parseText(text string) (*pg.ParseResult, error) {
	compileParser()
	parsers <- struct{}{}
	defer func() { <-parsers }()
	return pgquery.Parse(text)
}

// Tree parses a query of the postgres dialect, once.
func (q *Query) Tree() (*Tree, error) {
	if q.tree != nil {
		return q.tree, nil
	}
	if err := q.checkSize(); err != nil {
		return nil, err
	}
	t := &Tree{tokens: q.tokens}
	text, long := t.spell()
	// The parser would stop reading at a zero byte, and cannot return what is not UTF-8.
	if err := pgtypes.CheckText(text); err != nil {
		return nil, &LineError{t.Line(int32(strings.IndexAny(text, "\x00\uFFFD"))), change.Explain(err)}
	}
	parsed, err := parseText(text)
	if syntax, ok := errors.AsType[*pgparser.Error](err); ok {
		return nil, t.syntaxError(text, syntax)
	} else if err != nil {
		return nil, err
	} else if len(parsed.GetStmts()) != 1 {
		return nil, unexpected(q.tokens[0])
	}
	t.Root, q.tree = parsed.GetStmts()[0].GetStmt(), t
	return t, restoreNames(t.Root, long)
}

// spell writes the tokens in PostgreSQL's own spelling. It returns the long names that it gave shorter ones.
func (t *Tree) spell() (string, map[string]string) {
	var text strings.Builder
	long, numbers := map[string]string{}, map[string]int{}
	for i, token := range t.tokens {
		// Operators that touch make one.
		if before := at(t.tokens, i-1); token.startsLine {
			text.WriteByte('\n')
		} else if before.offset+len(before.Text) != token.offset || before.Kind != operator && token.Kind != operator {
			text.WriteByte(' ')
		}
		t.starts = append(t.starts, text.Len())
		switch {
		case token.is(".") && at(t.tokens, i-1).is("."):
			text.WriteString(DefaultSchema + ".")
		case token.isName() && len(token.Value) > parserNameBytes:
			short := fmt.Sprint("\x01", len(long))
			long[short] = token.folded()
			text.WriteString(`"` + short + `"`)
		case token.Kind == QuotedName:
			text.WriteString(`"` + strings.ReplaceAll(token.Value, `"`, `""`) + `"`)
		case token.Kind == String:
			text.WriteString("'" + strings.ReplaceAll(token.Value, "'", "''") + "'")
		case token.Kind == Binary:
			fmt.Fprintf(&text, `('\x%x'::bytea)`, token.Value)
		case token.Kind == Variable, token.Kind == systemVariable:
			if numbers[token.Value] == 0 {
				numbers[token.Value], t.Variables = FirstVariable+len(t.Variables), append(t.Variables, token.Value)
			}
			fmt.Fprintf(&text, "$%d", numbers[token.Value])
		default:
			text.WriteString(token.Text)
		}
	}
	return text.String(), long
}

func restoreNames(root *pg.Node, long map[string]string) error {
	if len(long) == 0 {
		return nil
	}
	return protorange.Range(root.ProtoReflect(), func(path protopath.Values) error {
		last := path.Index(-1)
		switch v := last.Value.Interface().(type) {
		case protoreflect.Message:
			if _, constant := v.Interface().(*pg.A_Const); constant {
				return protorange.Break
			}
		case string:
			if name, ok := long[v]; ok {
				path.Index(-2).Value.Message().Set(last.Step.FieldDescriptor(), protoreflect.ValueOfString(name))
			}
		}
		return nil
	})
}

func (t *Tree) tokenAt(offset int) Token {
	return t.tokens[max(sort.SearchInts(t.starts, offset+1)-1, 0)]
}

// Line returns the line of the message for a node's Location.
func (t *Tree) Line(location int32) int { return t.tokenAt(int(location)).Line }

// Verb is how the statement starts, for a refusal.
func (t *Tree) Verb() string {
	return strings.ToUpper(strings.TrimSpace(t.tokens[0].Text + " " + (&Query{tokens: t.tokens}).objectKind().Text))
}

// syntaxError points at the user's token. The parser's own message would quote a string, which may hold a password.
func (t *Tree) syntaxError(text string, err *pgparser.Error) error {
	before := string([]rune(text)[:max(err.Cursorpos-1, 0)])
	token := t.tokenAt(len(before))
	switch {
	case strings.HasSuffix(err.Message, "at end of input"):
		return unexpected(Token{Line: token.Line})
	case t.tokens[0].is(knownStatements...):
		return UnsupportedStatement(strings.ToUpper(t.tokens[0].Text))
	case strings.Contains(err.Message, "at or near"):
		return unexpected(token)
	}
	return syntaxError(token.Line, "%s", err.Message)
}
