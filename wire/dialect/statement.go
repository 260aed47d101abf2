package dialect

// Statement is one statement of a message.
type Statement struct {
	// Text is the statement as written, with no semicolon. Line and Offset are where it starts.
	Text         string
	Line, Offset int
	// Placeholders has every $n and ? in it, in the order written.
	Placeholders []Token
	Action       Action
	// Batch counts the GO lines before it. Returns is set if it has a RETURN, which would skip the rest of that batch.
	Batch   int
	Returns bool
}

// Action is what a statement asks for: one of the types below.
type Action interface{ action() }

// Exec is EXEC, EXECUTE or CALL.
type Exec struct {
	// Database is empty unless the name had three parts. Procedure keeps its schema, if written.
	Database, Procedure string
	// ReturnTo names the variable that takes the return code, if any.
	ReturnTo string
	Args     []Arg
	// Call is set for CALL, where a variable given for an output parameter needs no OUTPUT.
	Call bool
}

// Arg is one argument of an Exec.
type Arg struct {
	// Name is empty for a positional argument, and has no "@".
	Name string
	// Value is a String, Number (with its sign), Binary, Variable or Placeholder.
	// It is unset for NULL and DEFAULT.
	Value   Token
	Default bool
	Output  bool
}

// Declare is DECLARE.
type Declare struct{ Variables []Declaration }

// Declaration is one variable of a Declare.
type Declaration struct {
	Name string
	Type string
	// Sizes are the numbers in the type's parentheses; max is MaxSize.
	Sizes []int
	// Initial is nil if the variable starts as NULL.
	Initial *Query
}

// MaxSize stands for the length in nvarchar(max).
const MaxSize = -1

// Assign is SET @v = expression.
type Assign struct {
	Variable string
	Value    *Query
}

// Print is PRINT.
type Print struct{ Value *Query }

// Use is USE.
type Use struct{ Database string }

// SetOption changes the dialect, one of PostgreSQL's parameters or one of T-SQL's options.
type SetOption struct {
	// Name is in lower case. It is "all" for RESET ALL.
	Name, Value string
	// Others get Value too, as in SET ANSI_NULLS, QUOTED_IDENTIFIER ON.
	Others []string
	// Reset asks for the default in place of Value.
	Reset bool
	// Default is set if that was written as SET name TO DEFAULT. Local is SET LOCAL.
	Default, Local bool
}

// Discard is PostgreSQL's DISCARD. What is in upper case.
type Discard struct{ What string }

// ShowOption reads what SetOption sets.
type ShowOption struct{ Name string }

// Deallocate drops one of the PostgreSQL protocol's prepared statements; all, if Name is empty.
type Deallocate struct{ Name string }

// Query is a statement for the SQL engine. An expression is held as the query that selects it.
type Query struct {
	Dialect Dialect
	tokens  []Token
	// source is the message that the tokens' offsets refer to.
	source string
	// tree is kept for a prepared statement.
	tree *Tree
	// step is set for a definition that the postgres dialect has put in the engine's own SQL.
	step *Step
}

func (*Exec) action()       {}
func (*Declare) action()    {}
func (*Assign) action()     {}
func (*Discard) action()    {}
func (*Print) action()      {}
func (*Use) action()        {}
func (*SetOption) action()  {}
func (*ShowOption) action() {}
func (*Deallocate) action() {}
func (Transaction) action() {}
func (*Query) action()      {}

// ShowsWarnings reports whether q asks about the statements before it.
func (q *Query) ShowsWarnings() bool {
	return q.tokens[0].is("show") && at(q.tokens, 1).is("warnings", "errors", "count")
}

// LonePlaceholder returns the placeholder's Index, if an expression is nothing else.
func (q *Query) LonePlaceholder() (int, bool) {
	last := q.tokens[len(q.tokens)-1]
	return int(last.Index), len(q.tokens) == 2 && last.Kind == Placeholder
}

// Variables returns the variables that q reads, less those that it makes itself, as MySQL may.
func (q *Query) Variables() []Token {
	var read []Token
	made := map[string]bool{}
	into := false
	for i, t := range q.tokens {
		before, after := at(q.tokens, i-1), at(q.tokens, i+1)
		into = t.is("into") || into && (t.Kind == Variable || t.is(","))
		switch {
		case t.Kind != Variable:
		case q.Dialect == MySQL && (into || after.is(":=") || q.tokens[0].is("set") && before.is("set", ",") && after.is("=")):
			made[t.Value] = true
		case !made[t.Value]:
			read = append(read, t)
		}
	}
	return read
}

// QueryOf returns the query that an action is, or whose rows it passes on, or else nil.
func QueryOf(action Action) *Query {
	switch a := action.(type) {
	case *Query:
		return a
	case *DeclareCursor:
		return a.Query
	case *Copy:
		return a.Query
	}
	return nil
}

// Size estimates the memory of q's tokens and tree. q may be nil.
func (q *Query) Size() int {
	const perToken = 256
	if q == nil {
		return 0
	}
	return perToken * len(q.tokens)
}
