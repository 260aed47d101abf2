package session

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/change"
	"millrace/wire/dialect"
	"millrace/wire/dialect/pgtypes"
)

const (
	dialectSetting  = "dialect"
	maxSettingBytes = 1024
	maxSettings     = 1000
)

// configuration is all that SET changes, but for the dialect.
type configuration struct {
	// settings has those that were changed, by name. local has those that SET LOCAL lays over them.
	settings, local map[string]string
	// defaults are the modes of a transaction that gives none.
	defaults dialect.Modes
}

func (c configuration) clone() configuration {
	copied := configuration{map[string]string{}, map[string]string{}, c.defaults}
	maps.Copy(copied.settings, c.settings)
	maps.Copy(copied.local, c.local)
	return copied
}

// Setting is one of PostgreSQL's run-time parameters.
type Setting struct{ Name, Value string }

// Reported lists, in a fixed order, the settings that PostgreSQL sends as ParameterStatus:
// server_version, client_encoding, DateStyle, TimeZone, application_name and the like.
func (s *Session) Reported() []Setting {
	var reported []Setting
	for _, p := range parameters {
		if p.reported {
			reported = append(reported, Setting{p.name, s.current(p)})
		}
	}
	return reported
}

func (s *Session) current(p parameter) string {
	switch p.name {
	case "default_transaction_isolation":
		return cmp.Or(s.defaults.Isolation, p.value)
	case "default_transaction_read_only":
		return onIf(s.defaults.Access == dialect.ReadOnly)
	case "transaction_isolation":
		return s.modes().Isolation
	case "transaction_read_only":
		return onIf(s.modes().Access == dialect.ReadOnly)
	case "session_authorization":
		return s.login.Name
	case "is_superuser":
		login, _ := s.server.Login(s.login.Name)
		return onIf(login.Sysadmin && login.ID == s.login.ID)
	}
	if value, ok := s.changed(p.name); ok {
		return value
	}
	return p.value
}

// changed returns a setting's value, if it has been given one.
func (c configuration) changed(name string) (string, bool) {
	if value, ok := c.local[name]; ok {
		return value, true
	}
	value, ok := c.settings[name]
	return value, ok
}

// Setting reads a setting as SHOW does.
func (s *Session) Setting(name string) (Setting, error) {
	if strings.EqualFold(name, dialectSetting) {
		return Setting{dialectSetting, s.Dialect().String()}, nil
	}
	p, err := findParameter(name)
	if _, set := s.changed(p.name); err == nil && isCustom(name) && !set {
		err = noSuchSetting(name)
	}
	return Setting{p.name, s.current(p)}, err
}

// Start takes the parameters of a start-up message, to which RESET then returns. "dialect" is one.
func (s *Session) Start(settings []Setting) error {
	for _, setting := range settings {
		if err := s.Set(setting.Name, setting.Value); err != nil {
			return err
		}
	}
	s.initial = s.clone()
	return nil
}

// Set changes a setting as SET does.
func (s *Session) Set(name, value string) error {
	if strings.EqualFold(name, dialectSetting) {
		d, err := dialect.Named(value)
		if err == nil {
			s.state.dialect = d
		}
		return err
	}
	return s.set(name, value, false)
}

func (s *Session) set(name, value string, local bool) error {
	p, err := findParameter(name)
	switch err = cmp.Or(err, s.roomFor(p.name)); {
	case err != nil:
		return err
	case len(value) > maxSettingBytes || strings.ContainsRune(value, 0):
		return change.InvalidArgument.Errorf("%s must be text of at most %d bytes", p.name, maxSettingBytes)
	case p.take != nil:
		if value, err = p.take(value); err == nil {
			s.store(p.name, value, local)
		}
		return err
	case !strings.EqualFold(value, s.current(p)) && !slices.Contains(p.same, strings.ToLower(strings.Trim(value, "'"))):
		return change.NotSupported.Errorf("%s cannot be %q", p.name, value).Hintf("It is always %s.", s.current(p))
	}
	return nil
}

var accessModes = map[string]string{"on": dialect.ReadOnly, "off": dialect.ReadWrite}

// store keeps a value that has been checked. Outside a transaction, one that is local ends at once.
func (s *Session) store(name, value string, local bool) {
	if s.tx.status == Idle && (local || strings.HasPrefix(name, "transaction_")) {
		return
	}
	s.beforeSet()
	switch {
	case name == "transaction_isolation":
		s.tx.modes.Isolation = value
	case name == "transaction_read_only":
		s.tx.modes.Access = accessModes[value]
	case local:
		s.local[name] = value
	case name == "default_transaction_isolation":
		s.defaults.Isolation = value
	case name == "default_transaction_read_only":
		s.defaults.Access = accessModes[value]
	default:
		s.settings[name] = value
		delete(s.local, name)
	}
	s.applySettings()
}

// applySettings works out what follows from the settings, whose values are known to be good.
func (s *Session) applySettings() {
	lock, _ := s.changed("lock_timeout")
	s.tables.LockTimeout, _ = parseTimeout(lock)
	statement, _ := s.changed("statement_timeout")
	s.statementTimeout, _ = parseTimeout(statement)
	if zone, _ := s.changed("TimeZone"); zone != s.zone.String() {
		if s.zone = time.UTC; zone != "" {
			s.zone, _ = pgtypes.LoadZone(zone)
		}
	}
}

func (s *Session) reset(name string, local bool) error {
	switch name {
	case "all":
		s.beforeSet()
		s.configuration = s.initial.clone()
		s.applySettings()
		return nil
	case dialectSetting:
		// The rest of the message has been read in the present dialect.
		return change.NotSupported.Errorf("dialect cannot be reset").Hintf("Name it, as in SET dialect = 'postgres'.")
	}
	p, err := findParameter(name)
	if err = cmp.Or(err, s.roomFor(p.name)); err != nil || p.take == nil {
		return err
	}
	value, ok := s.initial.changed(p.name)
	switch {
	case p.name == "default_transaction_isolation":
		value = s.initial.defaults.Isolation
	case p.name == "default_transaction_read_only":
		value = onIf(s.initial.defaults.Access == dialect.ReadOnly)
	case !ok:
		value = p.value
	}
	s.store(p.name, value, local)
	return nil
}

func (s *Session) roomFor(name string) error {
	if _, known := s.changed(name); !known && len(s.settings)+len(s.local) >= maxSettings {
		return change.LimitExceeded.Errorf("the connection has %d settings", maxSettings).Hintf("Reuse their names, or RESET ALL.")
	}
	return nil
}

func (e execution) setOption(o *dialect.SetOption) (*cursor, error) {
	if o.Local && e.tx.status == Idle {
		e.notice("SET LOCAL has no effect outside a transaction")
	}
	switch {
	case o.Reset && o.Default:
		return finished("SET"), e.reset(o.Name, o.Local)
	case o.Reset:
		return finished("RESET"), e.reset(o.Name, false)
	case o.Local:
		return finished("SET"), e.set(o.Name, o.Value, true)
	}
	err := e.Set(o.Name, o.Value)
	for i := 0; err == nil && i < len(o.Others); i++ {
		err = e.Set(o.Others[i], o.Value)
	}
	return finished("SET"), err
}

// discard runs DISCARD, with which a pool readies a connection for its next user. Only ALL has anything to do.
func (e execution) discard(d *dialect.Discard) (*cursor, error) {
	done := finished("DISCARD " + d.What)
	if d.What != "ALL" {
		return done, nil
	}
	if e.tx.status != Idle {
		return nil, insideTransaction.Errorf("DISCARD ALL cannot run inside a transaction").Hintf("COMMIT or ROLLBACK first.")
	}
	e.closeCursors(func(*namedCursor) bool { return true })
	e.state.forgetVariables()
	return done, e.reset("all", false)
}

func (s *Session) show(name string) (*cursor, error) {
	text := func(name string) *sql.Column { return &sql.Column{Name: name, Type: types.LongText} }
	if name != "all" {
		setting, err := s.Setting(name)
		return &cursor{Result{Command: "SHOW"}, sql.Schema{text(setting.Name)}, sql.RowsToRowIter(sql.Row{setting.Value})}, err
	}
	var rows []sql.Row
	for _, p := range parameters {
		rows = append(rows, sql.Row{p.name, s.current(p), p.doc})
	}
	return &cursor{Result{Command: "SHOW"}, sql.Schema{text("name"), text("setting"), text("description")}, sql.RowsToRowIter(rows...)}, nil
}

// Formats has the settings by which PostgreSQL's values are read and written.
func (s *Session) Formats() *pgtypes.Env {
	env := &pgtypes.Env{Zone: s.zone}
	if digits, ok := s.changed("extra_float_digits"); ok {
		env.ExtraDigits, _ = strconv.Atoi(digits)
		env.FewerDigits = env.ExtraDigits < 1
	}
	if style, _ := s.changed("IntervalStyle"); style != "postgres" {
		env.IntervalStyle = style
	}
	return env
}
