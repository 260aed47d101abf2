package session

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"millrace/engine/change"
	"millrace/wire/dialect"
	"millrace/wire/dialect/pgtypes"
)

// parameter is one of PostgreSQL's parameters or T-SQL's options. It can be given only the
// values that we honour, or that make no difference here.
type parameter struct {
	name, value, doc string
	// take returns a value as SHOW is to give it. If it is nil, the parameter keeps its value.
	take func(value string) (string, error)
	// same lists, in lower case, other values that mean value here.
	same []string
	// reported is set if PostgreSQL sends it as ParameterStatus.
	reported bool
}

const noEffect = "Has no effect."

var (
	on  = []string{"on", "true", "yes", "1"}
	off = []string{"off", "false", "no", "0"}
)

var parameters = []parameter{
	{name: "application_name", take: anyText, reported: true, doc: "The client's name for itself."},
	{name: "bytea_output", value: "hex", doc: "How bytea is written."},
	// SQL_ASCII asks for no conversion, and is what psql sends in the C locale.
	{name: "client_encoding", value: "UTF8", same: []string{"utf-8", "unicode", "utf8mb4", "sql_ascii"}, reported: true, doc: "The encoding of text on the wire."},
	{name: "client_min_messages", value: "notice", take: lowerCase, doc: "At warning or error, no notice is sent."},
	{name: "DateStyle", value: "ISO, MDY", same: []string{"iso", "iso,mdy"}, reported: true, doc: "How dates are written and read."},
	{name: "default_transaction_isolation", value: dialect.ReadCommitted, take: isolationLevel, doc: "The isolation level of a new transaction."},
	{name: "default_transaction_read_only", value: "off", take: onOrOff, reported: true, doc: "Whether a new transaction is read-only."},
	{name: "extra_float_digits", value: "1", take: floatDigits, doc: "Below 1, floats are rounded when they are written."},
	{name: "idle_in_transaction_session_timeout", value: "0", doc: "The server's --max-stall-time applies instead."},
	{name: "in_hot_standby", value: "off", reported: true, doc: "The server is not a standby."},
	{name: "integer_datetimes", value: "on", reported: true, doc: "Times are whole microseconds."},
	{name: "IntervalStyle", value: "postgres", take: lowerCase, reported: true, doc: "Under any style but postgres, an interval is sent only in binary."},
	{name: "is_superuser", reported: true, doc: "Whether the login is in sysadmin."},
	{name: "jit", value: "off", take: onOrOff, doc: noEffect},
	{name: "lc_collate", value: "C", doc: "Text sorts by code point."},
	{name: "lc_ctype", value: "C", doc: "The locale of letter case."},
	{name: "lc_messages", value: "C", take: anyText, doc: "Has no effect: messages are in English."},
	{name: "lc_monetary", value: "C", doc: "The locale of money."},
	{name: "lc_numeric", value: "C", doc: "The locale of numbers."},
	{name: "lc_time", value: "C", doc: "The locale of the names of days and months."},
	{name: "lock_timeout", value: "0", take: timeout, doc: "How long to wait for another writer; 0 means 10 seconds."},
	{name: "max_identifier_length", value: "128", doc: "The most characters in a name."},
	{name: "max_index_keys", value: "32", doc: "The most columns of an index that drivers need look for."},
	{name: "role", value: "none", doc: "A session always has its login's rights."},
	{name: "row_security", value: "on", take: onOrOff, doc: noEffect},
	{name: "search_path", value: dialect.DefaultSchema, take: anyText, doc: "The schemas in which a bare name is looked for."},
	{name: "server_encoding", value: "UTF8", reported: true, doc: "The encoding of stored text."},
	{name: "server_version", value: dialect.PostgresVersion, reported: true, doc: "The version of PostgreSQL whose answers are given."},
	{name: "server_version_num", value: "150000", doc: "That version, as a number."},
	{name: "session_authorization", reported: true, doc: "The login."},
	{name: "standard_conforming_strings", value: "on", same: on, reported: true, doc: "A backslash in a string is itself."},
	{name: "statement_timeout", value: "0", take: timeout, doc: "How long a statement may run; 0 means no limit."},
	{name: "synchronous_commit", value: "on", take: lowerCase, doc: "Has no effect: every commit is synced."},
	{name: "TimeZone", value: "UTC", take: timeZone, reported: true, doc: "The zone in which timestamptz is written and read."},
	{name: "transaction_isolation", take: isolationLevel, doc: "The isolation level of this transaction."},
	{name: "transaction_read_only", take: onOrOff, doc: "Whether this transaction is read-only."},
	{name: "work_mem", value: "4MB", take: anyText, doc: noEffect},
}

// options are T-SQL's, which SHOW ALL leaves out.
var options = []parameter{
	{name: "ansi_null_dflt_on", value: "on"},
	{name: "ansi_nulls", value: "on"},
	{name: "ansi_padding", value: "on", take: onOrOff}, // scripted tables turn it off after themselves
	{name: "ansi_warnings", value: "on"},
	{name: "arithabort", value: "on", take: onOrOff}, // which ansi_warnings overrides
	{name: "concat_null_yields_null", value: "on"},
	{name: "cursor_close_on_commit", value: "off"},
	{name: "datefirst", value: "7"},
	{name: "dateformat", value: "mdy", same: []string{"ymd"}},
	{name: "deadlock_priority", value: "normal", take: anyText},
	{name: "identity_insert", value: "on"},
	{name: "implicit_transactions", value: "off"},
	{name: "language", value: "us_english", same: []string{"english"}},
	{name: "nocount", value: "off", take: anyText},
	{name: "noexec", value: "off"},
	{name: "numeric_roundabort", value: "off"},
	{name: "quoted_identifier", value: "on"},
	{name: "rowcount", value: "0"},
	{name: "textsize", value: "2147483647", same: []string{"-1"}},
	{name: "xact_abort", value: "off", take: anyText},
}

// findParameter takes any name with a period for one of the application's own, as PostgreSQL does.
func findParameter(name string) (parameter, error) {
	for _, list := range [][]parameter{parameters, options} {
		if at := slices.IndexFunc(list, func(p parameter) bool { return strings.EqualFold(p.name, name) }); at >= 0 {
			return list[at], nil
		}
	}
	if isCustom(name) && len(name) <= maxSettingBytes {
		return parameter{name: strings.ToLower(name), take: anyText}, nil
	}
	return parameter{}, noSuchSetting(name)
}

func isCustom(name string) bool { return strings.Contains(name, ".") }

func noSuchSetting(name string) error {
	return change.NotFound.Errorf("there is no setting %.128s", name).Hintf("SHOW ALL lists them. One of your own needs a period in its name.")
}

func anyText(value string) (string, error)   { return value, nil }
func lowerCase(value string) (string, error) { return strings.ToLower(value), nil }

func onOrOff(value string) (string, error) {
	for _, words := range [][]string{on, off} {
		if slices.Contains(words, strings.ToLower(value)) {
			return words[0], nil
		}
	}
	return "", change.InvalidArgument.Errorf("%q is neither on nor off", value).Hintf("Give one of the two.")
}

func onIf(condition bool) string {
	if condition {
		return "on"
	}
	return "off"
}

func isolationLevel(value string) (string, error) {
	if level := strings.ToLower(value); slices.Contains(dialect.IsolationLevels, level) {
		return level, nil
	}
	return "", change.InvalidArgument.Errorf("there is no isolation level %q", value).Hintf("Use one of: %s.", strings.Join(dialect.IsolationLevels, ", "))
}

func timeZone(value string) (string, error) {
	zone, err := pgtypes.LoadZone(value)
	if err != nil {
		return "", err
	}
	return zone.String(), nil
}

var timeUnits = []struct {
	name string
	size time.Duration
}{{"d", 24 * time.Hour}, {"h", time.Hour}, {"min", time.Minute}, {"s", time.Second}, {"ms", time.Millisecond}}

// timeout writes a time in the largest unit that measures it exactly.
func timeout(value string) (string, error) {
	limit, ok := parseTimeout(value)
	if !ok {
		return "", change.InvalidArgument.Errorf("%q is not a length of time", value).Hintf("Give milliseconds, or a time such as '30s'.")
	}
	for _, unit := range timeUnits {
		if limit > 0 && limit%unit.size == 0 {
			return fmt.Sprintf("%d%s", limit/unit.size, unit.name), nil
		}
	}
	return "0", nil
}

// parseTimeout takes milliseconds, or a number and a unit. T-SQL's -1 is 0.
func parseTimeout(value string) (time.Duration, bool) {
	value = strings.NewReplacer(" ", "", "min", "m").Replace(cmp.Or(value, "?"))
	if days, err := strconv.ParseUint(strings.TrimSuffix(value, "d"), 10, 16); err == nil && strings.HasSuffix(value, "d") {
		return time.Duration(days) * 24 * time.Hour, true
	}
	limit, err := time.ParseDuration(value)
	if err != nil {
		limit, err = time.ParseDuration(value + "ms")
	}
	return max(limit, 0).Round(time.Millisecond), err == nil
}

func floatDigits(value string) (string, error) {
	if n, err := strconv.Atoi(value); err == nil && n >= -15 && n <= 3 {
		return strconv.Itoa(n), nil
	}
	return "", change.InvalidArgument.Errorf("extra_float_digits cannot be %q", value).Hintf("Give a number from -15 to 3.")
}
