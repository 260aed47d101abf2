package dialect

import (
	"cmp"
	"slices"
	"strings"

	"millrace/engine/change"
)

// Copy is PostgreSQL's COPY … TO STDOUT. A table is held as the query that selects it.
type Copy struct {
	Query  *Query
	Format CopyFormat
}

func (*Copy) action() {}

// CopyFormat is COPY's text or csv format, with its options.
type CopyFormat struct {
	CSV, Header              bool
	Delimiter, Quote, Escape byte
	Null                     string
	// forced has the columns of FORCE_QUOTE, or a star.
	forced []Token
}

// Forced says which of a result's columns are always quoted.
func (f CopyFormat) Forced(columns []string) ([]bool, error) {
	forced := make([]bool, len(columns))
	for _, name := range f.forced {
		if name.is("*") {
			return slices.Repeat([]bool{true}, len(columns)), nil
		}
		at := slices.IndexFunc(columns, func(c string) bool { return c == name.Value || name.Kind == Word && strings.EqualFold(c, name.Value) })
		if at < 0 {
			return nil, NoSuchColumn.Errorf("FORCE_QUOTE names %.128s, which is not copied", name.Value).
				Hintf("Name columns of the result, or write *.")
		}
		forced[at] = true
	}
	return forced, nil
}

func (p *parser) copy() *Copy {
	line, c := p.token.Line, new(Copy)
	if p.accept("(") {
		c.Query = &Query{Dialect: Postgres, source: p.lexer.text}
		p.collect(c.Query, func(Token) bool { return p.token.is(")") })
		if p.expect(")"); !returnsRows(c.Query.tokens) {
			p.refuse("COPY of a statement that returns no rows")
		}
	} else {
		c.Query = p.copiedTable()
	}
	if p.token.is("from") {
		p.fail(&LineError{line, change.NotSupported.Errorf("COPY FROM is not supported").Hintf("Load rows with INSERT.")})
	}
	if p.expect("to"); !p.accept("stdout") {
		p.fail(&LineError{line, change.NotSupported.Errorf("COPY to a file or a program is not supported: statements cannot reach the server's files").
			Hintf(`Write TO STDOUT, or use psql's \copy.`)})
	}
	format, err := p.copyOptions().format()
	if c.Format = format; err != nil {
		p.fail(&LineError{line, change.Explain(err)})
	}
	return c
}

// copiedTable takes table [(columns)]. The names go into the query as they were written.
func (p *parser) copiedTable() *Query {
	if p.token.is("binary") {
		p.refuse("COPY in the binary format")
	}
	table, columns := p.names("."), []Token{{Text: "*"}}
	if p.accept("(") {
		columns = p.names(",")
		p.expect(")")
	}
	join := func(names []Token, between string) string {
		texts := make([]string, len(names))
		for i, name := range names {
			texts[i] = name.Text
		}
		return strings.Join(texts, between)
	}
	selecting := parser{lexer: newLexer("SELECT "+join(columns, ", ")+" FROM "+join(table, "."), Postgres)}
	selecting.lexer.line = p.token.Line
	selecting.advance()
	return selecting.query(Postgres)
}

// names takes one name or more.
func (p *parser) names(between string) (names []Token) {
	for more := true; more; more = p.accept(between) {
		names = append(names, p.token)
		p.name()
	}
	return names
}

// copyOptions are COPY's options as they were written, by their names in lower case.
type copyOptions struct {
	values map[string]string
	forced []Token
}

// copyOptions takes a list in parentheses, or the older run of words that psql's users still type.
func (p *parser) copyOptions() copyOptions {
	o := copyOptions{values: map[string]string{}}
	p.accept("with")
	if p.accept("(") {
		for more := true; more; more = p.accept(",") {
			p.copyOption(&o, true)
		}
		p.expect(")")
		return o
	}
	for p.token.is("binary", "csv", "header", "delimiter", "null", "quote", "escape", "force", "encoding", "freeze") {
		p.copyOption(&o, false)
	}
	return o
}

func (p *parser) copyOption(o *copyOptions, listed bool) {
	line, name, value := p.token.Line, p.foldedName(), ""
	if !listed && name == "force" {
		name += "_" + p.foldedName()
	}
	switch {
	case !listed && (name == "csv" || name == "binary"):
		name, value = "format", name
	case name == "force_quote" && p.token.is("*"):
		o.forced = []Token{p.advance()}
	case name == "force_quote" && !listed:
		o.forced = p.names(",")
	case name == "force_quote":
		p.expect("(")
		o.forced = p.names(",")
		p.expect(")")
	case !slices.Contains([]string{"format", "header", "delimiter", "null", "quote", "escape", "encoding"}, name):
		p.refuse("COPY TO with the option " + strings.ToUpper(name))
	case name == "header" && (!listed || p.token.is(",", ")")):
		value = "true"
	case listed && p.token.isName():
		value = p.foldedName()
	case listed && p.token.Kind == Number:
		value = p.take(Number)
	default:
		p.accept("as")
		value = p.take(String)
	}
	if _, twice := o.values[name]; twice {
		p.fail(syntaxError(line, "COPY's option %s is given twice", strings.ToUpper(name)))
	}
	o.values[name] = value
}

func (o copyOptions) get(name, otherwise string) string {
	if value, ok := o.values[name]; ok {
		return value
	}
	return otherwise
}

// format applies the defaults, and refuses options with which the rows could not be read back.
func (o copyOptions) format() (CopyFormat, error) {
	bad := func(problem string) error {
		return change.InvalidArgument.Errorf("COPY's %s", problem).Hintf("Change that option, or leave it out.")
	}
	kind, header := o.get("format", "text"), strings.ToLower(o.get("header", "false"))
	f := CopyFormat{CSV: kind == "csv", Header: slices.Contains([]string{"true", "on", "1"}, header), Null: o.get("null", `\N`), forced: o.forced}
	delimiter, quote := o.get("delimiter", "\t"), o.get("quote", `"`)
	if f.CSV {
		delimiter, f.Null = o.get("delimiter", ","), o.get("null", "")
	}
	escape := o.get("escape", quote)
	switch encoding := strings.ToLower(o.get("encoding", "utf8")); {
	case kind != "text" && !f.CSV:
		return f, change.NotSupported.Errorf("COPY in the %.32s format is not supported", kind).Hintf("Use text or csv.")
	case !slices.Contains([]string{"utf8", "utf-8", "unicode"}, encoding):
		return f, change.NotSupported.Errorf("COPY with the ENCODING %.32s is not supported", encoding).Hintf("Text is always UTF-8; convert it in the client.")
	case !f.Header && !slices.Contains([]string{"false", "off", "0"}, header):
		return f, bad("HEADER must be true or false")
	case len(delimiter) != 1 || len(quote) != 1 || len(escape) != 1:
		return f, bad("DELIMITER, QUOTE and ESCAPE must each be one character of one byte")
	case !f.CSV && (o.forced != nil || cmp.Or(o.values["quote"], o.values["escape"]) != ""):
		return f, bad("QUOTE, ESCAPE and FORCE_QUOTE are only for the csv format")
	case strings.ContainsAny(delimiter+f.Null, "\r\n"):
		return f, bad("DELIMITER and NULL cannot hold the end of a line")
	case !f.CSV && strings.Contains(`\.abcdefghijklmnopqrstuvwxyz0123456789`, delimiter), f.CSV && delimiter == quote:
		return f, bad("DELIMITER cannot be " + delimiter)
	case strings.Contains(f.Null, delimiter), f.CSV && strings.Contains(f.Null, quote):
		return f, bad("NULL cannot hold the delimiter or the quote")
	}
	f.Delimiter, f.Quote, f.Escape = delimiter[0], quote[0], escape[0]
	return f, nil
}
