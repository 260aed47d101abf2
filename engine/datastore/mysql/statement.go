package mysql

import (
	"cmp"
	"encoding/binary"
	"regexp"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/pingcap/tidb/pkg/parser"
	"github.com/pingcap/tidb/pkg/parser/ast"
	modes "github.com/pingcap/tidb/pkg/parser/mysql"

	"millrace/engine/change"
)

// statement is SQL in the log, with the settings that it ran under.
type statement struct {
	text, schema string
	mode         modes.SQLMode
	collation    uint64
	// written lists the databases that it wrote to, by whatever means, where the server tells. Only MySQL does.
	written []string
	// private is set if it may have used a temporary table, which hides any other of its name.
	private bool
	// tentative is set for the start or the rollback of an ALTER that MariaDB logs in two phases. Its commit has the text again.
	tentative bool
}

func decodeStatement(d decoder, e event) (statement, error) {
	if e.kind() == replication.EXECUTE_LOAD_QUERY_EVENT { // a query event with more fields, whose text the library does not give
		const common, own = headerSize + queryFieldsSize, 13
		e = slices.Concat(e[:common], e[common+own:])
		e[4] = byte(replication.QUERY_EVENT)
		binary.LittleEndian.PutUint32(e[sizeAt:], uint32(len(e)))
	}
	query, err := decode[*replication.QueryEvent](d, e)
	if err != nil {
		return statement{}, err
	}
	q := statement{text: string(query.Query), schema: string(query.Schema), private: e.has(replication.LOG_EVENT_THREAD_SPECIFIC_F)}
	q.readSettings(query.StatusVars)
	return q, nil
}

// readSettings takes a list of codes, each with its value. Those that we need come before any that we do not know.
func (q *statement) readSettings(rest []byte) {
	const (
		flags, mode, increments, charsets             = 0, 1, 3, 4
		zone, catalog, locale, schemaCharset          = 5, 6, 7, 8
		updatedTables, replicated, invoker, databases = 9, 10, 11, 12
		microseconds, xid, phase                      = 128, 129, 130 // MariaDB's
	)
	const tooManyDatabases, startsOrRollsBack = 254, 2 | 8
	for len(rest) > 1 {
		switch rest[0] {
		case flags, increments, replicated:
			rest = rest[5:]
		case mode:
			q.mode, rest = modes.SQLMode(binary.LittleEndian.Uint64(rest[1:])), rest[9:]
		case catalog, zone:
			rest = rest[2+int(rest[1]):]
		case charsets:
			q.collation, rest = uint64(binary.LittleEndian.Uint16(rest[1:])), rest[7:]
		case locale, schemaCharset:
			rest = rest[3:]
		case microseconds:
			rest = rest[4:]
		case updatedTables, xid:
			rest = rest[9:]
		case phase:
			q.tentative = rest[1]&startsOrRollsBack != 0
			return
		case invoker:
			rest = rest[2+int(rest[1]):]
			rest = rest[1+int(rest[0]):]
		case databases:
			if count := int(rest[1]); count > 0 && count < tooManyDatabases {
				q.written = strings.SplitN(string(rest[2:]), "\x00", count+1)[:count]
			}
			return
		default:
			return
		}
	}
}

// selects reports whether the statement has a query in it.
func (q statement) selects() bool {
	return slices.ContainsFunc(lexemes[q.mode.HasNoBackslashEscapesMode()].FindAllString(q.text, -1), func(word string) bool { return strings.EqualFold(word, "SELECT") })
}

// parse returns nil for what the parser cannot read, or would misread: it passes over MariaDB's executable comments, and runs TiDB's.
func (q statement) parse() (tree ast.StmtNode) {
	defer func() { _ = recover() }() // it panics on a decimal of many digits
	const emptyStringIsNull = 1 << 32
	if strings.Contains(q.text, "/*M!") || strings.Contains(q.text, "/*T!") || q.mode&emptyStringIsNull != 0 && strings.Contains(q.text, "''") {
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
	lexeme = `(?s)/\*M?!\d*|/\*.*?\*/|(?:--\s|#)[^\n]*|STRING|` + "`(?:[^`]|``)*`" + `|[\w$\x{80}-\x{FFFF}]+|\.`
	// lexemes is indexed by whether a backslash is an ordinary character.
	lexemes = map[bool]*regexp.Regexp{
		false: regexp.MustCompile(strings.Replace(lexeme, "STRING", `'(?:[^'\\]|\\.)*'|"(?:[^"\\]|""|\\.)*"`, 1)),
		true:  regexp.MustCompile(strings.Replace(lexeme, "STRING", `'[^']*'|"(?:[^"]|"")*"`, 1)),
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

const maxStatement = 8 << 10

func (q statement) shown() string {
	return strings.ToValidUTF8(q.text[:min(len(q.text), maxStatement)], "")
}

func (q statement) name(t *ast.TableName) change.TableName {
	return change.TableName{Schema: cmp.Or(t.Schema.O, q.schema), Name: t.Name.O}
}
