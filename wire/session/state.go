package session

import (
	"encoding/hex"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/change"
	"millrace/procs"
	"millrace/wire/dialect"
	"millrace/wire/sqlengine"
)

const (
	maxVariables    = 10_000
	maxWarnings     = 1024
	maxWarningBytes = 64 << 20
)

// state is the part of a session that the SQL engine sees. Variables and warnings are ours
// and not the engine's, so that a declared type holds however a variable is assigned.
type state struct {
	*sql.BaseSession
	dialect dialect.Dialect
	// planning is the dialect of the latest query, which may have been prepared in another.
	planning  dialect.Dialect
	variables map[string]variable
	// kept is the bytes of those, and of prepared statements and portals.
	kept    int
	maxKept int64
	// warnings are the newest, and warned is the bytes of their messages.
	warnings []*sql.Warning
	warned   int
	// leniency is the engine's first warning since it was last cleared.
	leniency *sql.Warning
	// rowCount and depth are T-SQL's @@ROWCOUNT and @@TRANCOUNT.
	rowCount uint64
	depth    int
	status   sqlengine.Counts
}

type variable struct {
	value procs.Value
	// declared is false for MySQL's variables, which take the type of whatever they are given.
	declared bool
}

func newState(login string, d dialect.Dialect, limits Limits) *state {
	base := sql.NewBaseSessionWithClientServer("", sql.Client{User: login, Address: "%"}, 0)
	return &state{BaseSession: base, dialect: d, planning: d, variables: map[string]variable{}, status: sqlengine.Counts{}, maxKept: limits.QueryMemory / keptShare}
}

func (s *state) Planning() dialect.Dialect { return s.planning }

// count sets @@ROWCOUNT after a statement.
func (s *state) count(action dialect.Action, result Result) {
	switch action.(type) {
	case *dialect.Assign:
		s.rowCount = 1
	case *dialect.Print, *dialect.Raise, *dialect.Use, *dialect.SetOption, *dialect.Wait, dialect.Transaction:
		s.rowCount = 0
	}
	if result.Counted {
		s.rowCount = result.Rows
	}
}

// foldName gives the form in which variables' names are compared.
func foldName(name string) string { return strings.ToLower(name) }

func (s *state) variable(name string) (procs.Value, error) {
	v, ok := s.variables[foldName(name)]
	if !ok {
		return procs.Null, undeclaredVariable.Errorf("must declare the scalar variable @%.128s", name).
			Hintf("Declare it first, as in DECLARE @%.128s int.", name)
	}
	return v.value, nil
}

func (s *state) declare(name string, typ procs.Type, value procs.Value) error {
	value, err := s.readAs(value, typ).Convert(typ)
	if err != nil {
		return err
	}
	return s.put(name, variable{value, true})
}

// readAs takes PostgreSQL's '\x…' for the bytes that it spells, where bytes are wanted.
func (s *state) readAs(value procs.Value, typ procs.Type) procs.Value {
	if text, ok := value.SQL().(string); ok && s.dialect == dialect.Postgres && types.IsBinaryType(typ.SQL()) {
		if digits, ok := strings.CutPrefix(text, `\x`); ok {
			if data, err := hex.DecodeString(digits); err == nil {
				return procs.BinaryValue(data)
			}
		}
	}
	return value
}

func (s *state) assign(name string, value procs.Value) error {
	if old := s.variables[foldName(name)]; old.declared {
		return s.declare(name, old.value.Type(), value)
	}
	return s.put(name, variable{value: value})
}

func (s *state) put(name string, v variable) error {
	name = foldName(name)
	old, known := s.variables[name]
	growth := v.value.Size() - old.value.Size()
	if !known {
		if len(s.variables) == maxVariables {
			return change.LimitExceeded.Errorf("the connection has %d variables", maxVariables).Hintf("Reuse their names.")
		}
		growth += len(name)
	}
	if err := s.keep(growth); err != nil {
		return err
	}
	s.variables[name] = v
	return nil
}

func (s *state) GetUserVariable(_ *sql.Context, name string) (sql.Type, any, error) {
	switch name {
	case "@rowcount":
		return types.Int64, int64(s.rowCount), nil
	case "@trancount":
		return types.Int64, int64(s.depth), nil
	}
	v, ok := s.variables[foldName(name)]
	if !ok {
		return types.Null, nil, nil
	}
	typ := v.value.Type().SQL()
	if text, ok := typ.(sql.StringType); ok && types.IsTextOnly(typ) {
		// Text in a variable compares as a string written in its place would.
		typ = types.MustCreateString(text.Type(), text.MaxCharacterLength(), s.GetCollation())
	}
	return typ, v.value.SQL(), nil
}

func (s *state) SetUserVariable(ctx *sql.Context, name string, cell any, _ sql.Type) error {
	value, err := procs.ValueOf(ctx, cell)
	if err != nil {
		return err
	}
	return s.assign(name, value)
}

func (s *state) GetCollation() sql.CollationID {
	return s.planning.Collation(s.BaseSession.GetCollation())
}

// GetSessionVariable keeps MySQL's modes from the other dialects: to them a value must fit, 0 is an
// identity like any other, and text of any length can be unique.
func (s *state) GetSessionVariable(ctx *sql.Context, name string) (any, error) {
	switch {
	case s.planning == dialect.MySQL:
	case name == sql.SqlModeSessionVar:
		return "NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION,ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES", nil
	case name == "strict_mysql_compatibility":
		return int8(0), nil
	}
	return s.BaseSession.GetSessionVariable(ctx, name)
}

// SetSessionVariable refuses the values that would change how text is read or sent.
func (s *state) SetSessionVariable(ctx *sql.Context, name string, value any) error {
	old, err := s.GetSessionVariable(ctx, name)
	if err != nil {
		return err
	}
	if err := s.BaseSession.SetSessionVariable(ctx, name, value); err != nil {
		return err
	}
	// The engine takes several spellings of a value, and gives back one.
	current, _ := s.GetSessionVariable(ctx, name)
	if length, ok := current.(uint64); ok && strings.EqualFold(name, "group_concat_max_len") {
		// Clients ask for the largest, which the engine would take for -1. No longer value could be sent.
		return s.BaseSession.SetSessionVariable(ctx, name, min(length, uint64(s.maxKept)))
	}
	if text, ok := current.(string); !ok || honoured(strings.ToLower(name), strings.ToLower(text)) {
		return nil
	}
	if err := s.BaseSession.SetSessionVariable(ctx, name, old); err != nil {
		return err
	}
	return change.NotSupported.Errorf("%s cannot be %v", name, current).
		Hintf("Text is always UTF-8, and quoted as MySQL does by default.")
}

func honoured(name, value string) bool {
	switch name {
	case "character_set_client", "character_set_connection", "character_set_results":
		return slices.Contains([]string{"", "binary", "utf8", "utf8mb3", "utf8mb4"}, value)
	case "sql_mode":
		return !slices.ContainsFunc(strings.Split(value, ","), func(mode string) bool {
			return slices.Contains([]string{"ansi", "ansi_quotes", "no_backslash_escapes", "pipes_as_concat"}, mode)
		})
	}
	return true
}

func (s *state) IncrementStatusVariable(_ *sql.Context, name string, by int) { s.status[name] += by }

func (s *state) GetAllStatusVariables(*sql.Context) map[string]sql.StatusVarValue {
	return s.status.Variables()
}

// record keeps the newest warnings.
func (s *state) record(level string, code int, message string) {
	s.warned += len(message)
	for len(s.warnings) == maxWarnings || len(s.warnings) > 0 && s.warned > maxWarningBytes {
		s.warned -= len(s.warnings[0].Message)
		s.warnings[0], s.warnings = nil, s.warnings[1:]
	}
	s.warnings = append(s.warnings, &sql.Warning{Level: level, Code: code, Message: message})
}

func (s *state) Warn(w *sql.Warning) {
	if s.leniency == nil && w.Level != "Note" {
		s.leniency = w
	}
	s.record(w.Level, w.Code, w.Message)
}

func (s *state) Warnings() []*sql.Warning { return slices.Clone(s.warnings) }
func (s *state) WarningCount() uint16     { return uint16(len(s.warnings)) }
func (s *state) ClearWarnings()           { s.warnings, s.warned = nil, 0 }
