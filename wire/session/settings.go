package session

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/change"
	"millrace/wire/dialect"
)

const (
	dialectSetting  = "dialect"
	maxSettingBytes = 1024
)

// parameter is one of PostgreSQL's parameters or T-SQL's options. It can be given only the
// values that we honour, or that make no difference here.
type parameter struct {
	name, value string
	// free is set if any value will do.
	free bool
	// same lists, in lower case, other values that mean value here.
	same []string
	// reported is set if PostgreSQL sends it as ParameterStatus.
	reported bool
}

var on = []string{"true", "yes", "1"}

var parameters = []parameter{
	{name: "application_name", free: true, reported: true},
	// SQL_ASCII asks for no conversion, and is what psql sends in the C locale.
	{name: "client_encoding", value: "UTF8", same: []string{"utf-8", "unicode", "utf8mb4", "sql_ascii"}, reported: true},
	{name: "DateStyle", value: "ISO, MDY", same: []string{"iso", "iso,mdy"}, reported: true},
	{name: "default_transaction_read_only", value: "off", reported: true},
	{name: "in_hot_standby", value: "off", reported: true},
	{name: "integer_datetimes", value: "on", reported: true},
	{name: "IntervalStyle", value: "postgres", free: true, reported: true},
	{name: "server_encoding", value: "UTF8", reported: true},
	{name: "server_version", value: dialect.PostgresVersion, reported: true},
	{name: "standard_conforming_strings", value: "on", same: on, reported: true},
	// Every time that we send is UTC, and has no zone.
	{name: "TimeZone", value: "UTC", free: true, reported: true},

	{name: "bytea_output", value: "hex"},
	{name: "client_min_messages", value: "notice", free: true},
	{name: "default_transaction_isolation", value: "read committed", free: true},
	{name: "extra_float_digits", value: "1", free: true},
	{name: "idle_in_transaction_session_timeout", value: "0"},
	{name: "lock_timeout", value: "0", free: true},
	{name: "max_identifier_length", value: "128"},
	{name: "search_path", value: "dbo", free: true},
	{name: "server_version_num", value: "150000"},
	{name: "statement_timeout", value: "0"},
	{name: "transaction_isolation", value: "read committed"},
	{name: "transaction_read_only", value: "off"},

	{name: "ansi_nulls", value: "on"},
	{name: "ansi_padding", value: "on"},
	{name: "ansi_warnings", value: "on"},
	{name: "arithabort", value: "on"},
	{name: "identity_insert", value: "on"},
	{name: "nocount", value: "off", free: true},
	{name: "quoted_identifier", value: "on"},
	{name: "xact_abort", value: "off", free: true},
}

func findParameter(name string) (parameter, error) {
	for _, p := range parameters {
		if strings.EqualFold(p.name, name) {
			return p, nil
		}
	}
	return parameter{}, change.NotFound.Errorf("there is no setting %.128s", name).
		Hintf("Millrace has only the settings that drivers need, and dialect.")
}

// Setting is one of PostgreSQL's run-time parameters.
type Setting struct{ Name, Value string }

// Reported lists, in a fixed order, the settings that PostgreSQL sends as ParameterStatus:
// server_version, client_encoding, DateStyle, TimeZone, application_name and the like.
func (s *Session) Reported() []Setting {
	var reported []Setting
	for _, p := range parameters {
		if p.reported {
			reported = append(reported, s.current(p))
		}
	}
	return reported
}

func (s *Session) current(p parameter) Setting {
	switch p.name {
	case "default_transaction_isolation":
		return Setting{p.name, cmp.Or(s.defaults.Isolation, p.value)}
	case "transaction_isolation":
		return Setting{p.name, s.modes().Isolation}
	case "transaction_read_only":
		if s.modes().Access == dialect.ReadOnly {
			return Setting{p.name, "on"}
		}
	}
	if value, ok := s.settings[p.name]; ok {
		return Setting{p.name, value}
	}
	return Setting{p.name, p.value}
}

// Set changes a setting as SET does, for the parameters of a start-up message. "dialect" is one.
func (s *Session) Set(name, value string) error {
	if strings.EqualFold(name, dialectSetting) {
		d, err := dialect.Named(value)
		if err == nil {
			s.state.dialect = d
		}
		return err
	}
	p, err := findParameter(name)
	switch {
	case err != nil:
		return err
	case len(value) > maxSettingBytes || strings.ContainsRune(value, 0):
		return change.InvalidArgument.Errorf("%s must be text of at most %d bytes", p.name, maxSettingBytes)
	case p.name == "search_path" && slices.ContainsFunc(strings.Split(value, ","), isOtherSchema):
		return change.NotSupported.Errorf("search_path cannot be %q", value).Hintf("A name with no schema is always in dbo; write the schema before it.")
	case p.name == "lock_timeout":
		return s.setLockTimeout(value)
	case p.name == "default_transaction_isolation":
		if !slices.Contains(dialect.IsolationLevels, strings.ToLower(value)) {
			return change.InvalidArgument.Errorf("there is no isolation level %q", value).Hintf("Use one of: %s.", strings.Join(dialect.IsolationLevels, ", "))
		}
		s.defaults.Isolation = strings.ToLower(value)
	case p.free:
		s.settings[p.name] = value
	case !strings.EqualFold(value, p.value) && !slices.Contains(p.same, strings.ToLower(strings.Trim(value, "'"))):
		return change.NotSupported.Errorf("%s cannot be %q", p.name, value).Hintf("It is always %s.", p.value)
	}
	return nil
}

func isOtherSchema(entry string) bool {
	entry = strings.Trim(entry, ` "`)
	return !isDefaultSchema(entry) && entry != "$user" && entry != "pg_catalog"
}

// setLockTimeout takes milliseconds, or a number and a unit. 0 and T-SQL's -1 mean the default.
func (s *Session) setLockTimeout(value string) error {
	timeout, err := time.ParseDuration(strings.NewReplacer(" ", "", "min", "m").Replace(value))
	if err != nil {
		timeout, err = time.ParseDuration(value + "ms")
	}
	if err != nil {
		return change.InvalidArgument.Errorf("lock_timeout cannot be %q", value).Hintf("Give milliseconds, or a time such as '30s'.")
	}
	s.tables.LockTimeout, s.settings["lock_timeout"] = max(timeout, 0), value
	return nil
}

func (s *Session) reset(name string) error {
	switch name {
	case "all":
		clear(s.settings)
		s.defaults, s.tables.LockTimeout = dialect.Modes{}, 0
	case "default_transaction_isolation":
		s.defaults.Isolation = ""
	case "lock_timeout":
		delete(s.settings, name)
		s.tables.LockTimeout = 0
	case dialectSetting:
		// The rest of the message has been read in the present dialect.
		return change.NotSupported.Errorf("dialect cannot be reset").Hintf("Name it, as in SET dialect = 'postgres'.")
	default:
		p, err := findParameter(name)
		if err != nil {
			return err
		}
		delete(s.settings, p.name)
	}
	return nil
}

func (s *Session) show(name string) (*cursor, error) {
	setting := Setting{dialectSetting, s.Dialect().String()}
	if name != dialectSetting {
		p, err := findParameter(name)
		if err != nil {
			return nil, err
		}
		setting = s.current(p)
	}
	schema := sql.Schema{{Name: setting.Name, Type: types.LongText}}
	return &cursor{Result{Command: "SHOW"}, schema, sql.RowsToRowIter(sql.Row{setting.Value})}, nil
}
