package mysql

import (
	"encoding/binary"
	"regexp"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/pingcap/tidb/pkg/parser"
	"github.com/pingcap/tidb/pkg/parser/ast"
	modes "github.com/pingcap/tidb/pkg/parser/mysql"
)

// statement is SQL in the log, with the settings that it ran under.
type statement struct {
	text, schema string
	mode         modes.SQLMode
	collation    uint64
}

func decodeStatement(d decoder, e event) (statement, error) {
	if e.kind() == replication.EXECUTE_LOAD_QUERY_EVENT { // a query event with more fields, whose text the library does not give
		const common, own = headerSize + 13, 13
		e = slices.Concat(e[:common], e[common+own:])
		e[4] = byte(replication.QUERY_EVENT)
		binary.LittleEndian.PutUint32(e[sizeAt:], uint32(len(e)))
	}
	query, err := decode[*replication.QueryEvent](d, e)
	if err != nil {
		return statement{}, err
	}
	q := statement{text: string(query.Query), schema: string(query.Schema)}
	// Each setting is a code and a value. Those that we need come first.
	const flags, mode, increments, charsets, catalog = 0, 1, 3, 4, 6
	for rest := query.StatusVars; len(rest) > 2; {
		switch rest[0] {
		case flags, increments:
			rest = rest[5:]
		case mode:
			q.mode, rest = modes.SQLMode(binary.LittleEndian.Uint64(rest[1:])), rest[9:]
		case catalog:
			rest = rest[2+int(rest[1]):]
		case charsets:
			q.collation, rest = uint64(binary.LittleEndian.Uint16(rest[1:])), nil
		default:
			rest = nil
		}
	}
	return q, nil
}

// parse returns nil for what the parser cannot read, or would misread: it takes MariaDB's own executable comments for plain ones.
func (q statement) parse() (tree ast.StmtNode) {
	defer func() { _ = recover() }() // it panics on a decimal of many digits
	if strings.Contains(q.text, "/*M!") {
		return nil
	}
	p := parser.New()
	p.SetSQLMode(q.mode & (modes.ModeANSIQuotes | modes.ModeNoBackslashEscapes))
	if tree, err := p.ParseOneStmt(q.text, "", ""); err == nil {
		return tree
	}
	return nil
}

var (
	lexeme = `(?s)/\*M?!\d*|/\*.*?\*/|(?:--\s|#)[^\n]*|STRING|"(?:[^"]|"")*"|` + "`(?:[^`]|``)*`" + `|[\w$\x{80}-\x{FFFF}]+|\.`
	// lexemes is indexed by whether a backslash is an ordinary character.
	lexemes = map[bool]*regexp.Regexp{
		false: regexp.MustCompile(strings.Replace(lexeme, "STRING", `'(?:[^'\\]|\\.)*'`, 1)),
		true:  regexp.MustCompile(strings.Replace(lexeme, "STRING", `'[^']*'`, 1)),
	}
)

// words returns the statement's keywords, names and dots, from its verb on.
func (q statement) words() (words []string) {
	for _, word := range lexemes[q.mode.HasNoBackslashEscapesMode()].FindAllString(q.text, -1) {
		switch word[0] {
		case '/', '-', '#', '\'':
		case '"':
			words = append(words, strings.ReplaceAll(word[1:len(word)-1], `""`, `"`))
		default:
			words = append(words, unquote(word))
		}
	}
	if len(words) > 1 && strings.EqualFold(words[0]+" "+words[1], "SET STATEMENT") {
		return words[1+slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, "FOR") }):]
	}
	return words
}
