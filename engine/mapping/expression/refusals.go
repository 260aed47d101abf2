package expression

import (
	"maps"
	"slices"

	"millrace/engine/change"
)

// refusal is why something is left out of the language, and what to do instead.
type refusal struct{ cause, cure string }

func (r refusal) at(at int) mistake { return unsupported(at, "%s", r.cause).hint("%s", r.cure) }

const (
	joinOnTarget = "Replicate the other table too, and join the two in a view on the target."
	useTheRow    = "Use the row's columns, constants and journal fields."
)

var (
	noSubquery    = refusal{"a subquery is not supported: an expression sees only its own row", joinOnTarget}
	noPlaceholder = refusal{"a placeholder is not supported: nothing would fill it", "Write the value itself."}
	noVariable    = refusal{"a session's variable is not supported: an expression has no session", "Write the value itself, or use %VAR."}
)

// refusedTokens explains what cannot be parsed at all.
var refusedTokens = map[string]refusal{
	"SELECT": noSubquery, "WITH": noSubquery, "EXISTS": noSubquery,
	"?": noPlaceholder, "$": noPlaceholder, ":": noPlaceholder,
	"@": noVariable, ":=": noVariable,
	";":       {"several statements are not supported", "Give one expression, with no semicolon."},
	"OVER":    {"a window is not supported: an expression sees only its own row", "Compute it in a view on the target."},
	"COLLATE": {"COLLATE is not supported: text is compared exactly", "To ignore case, compare the LOWER of each side."},
	"AT":      {"AT TIME ZONE is not supported: every time is in UTC", "Add an INTERVAL, or convert in a view on the target."},
	"^":       {"^ is not supported: PostgreSQL and MySQL disagree on its meaning", "Use POWER."},
	"&&":      {"&& is not supported", "Use AND."},
	"!":       {"! is not supported", "Use NOT."},
	"<<":      {"<< is not supported", "Multiply by a power of 2. A character code such as <<65>> belongs inside double quotes."},
	">>":      {">> is not supported", "Use DIV with a power of 2."},
}

var refusedFunctions = []struct {
	names map[string]bool
	refusal
}{
	{set("%GETCOL %SELECT"), refusal{"it would read another table as it is at replication time, not as it was at the change", joinOnTarget}},
	{set("%USER %STPROC"), refusal{"it would call a program outside the expression", "Write its logic as an expression, or keep the result in a column of the source."}},
	{set("%CURR"), refusal{"it would read the target's row", "For the source's value before an update, use %BEFORE."}},
	{set(`COUNT SUM AVG MIN MAX GROUP_CONCAT STRING_AGG ARRAY_AGG JSON_AGG JSONB_AGG JSON_ARRAYAGG JSON_OBJECTAGG ANY_VALUE
		BIT_AND BIT_OR BIT_XOR BOOL_AND BOOL_OR STD STDDEV STDDEV_POP STDDEV_SAMP VARIANCE VAR_POP VAR_SAMP`),
		refusal{"it is an aggregate, and an expression sees only its own row", "Compute it in a view on the target. Within a row, use +, LEAST or GREATEST."}},
	{set("ROW_NUMBER RANK DENSE_RANK PERCENT_RANK CUME_DIST NTILE LAG LEAD FIRST_VALUE LAST_VALUE NTH_VALUE"),
		refusal{"it is a window function, and an expression sees only its own row", "Compute it in a view on the target."}},
	{set("ANY ALL SOME"), refusal{"it takes a subquery or an array", "Use IN with a list of values."}},
	{set("LOAD_FILE PG_READ_FILE PG_READ_BINARY_FILE PG_LS_DIR LO_IMPORT LO_EXPORT"), refusal{"it touches the server's files", useTheRow}},
	{set("SLEEP PG_SLEEP BENCHMARK"), refusal{"it would hold up replication", "Remove it."}},
	{set("GET_LOCK RELEASE_LOCK RELEASE_ALL_LOCKS IS_FREE_LOCK IS_USED_LOCK PG_ADVISORY_LOCK PG_ADVISORY_UNLOCK"), refusal{"it touches locks", "Remove it."}},
	{set(`USER CURRENT_USER SESSION_USER SYSTEM_USER DATABASE SCHEMA CURRENT_DATABASE CURRENT_SCHEMA CONNECTION_ID VERSION
		LAST_INSERT_ID ROW_COUNT FOUND_ROWS CURRENT_SETTING SET_CONFIG NEXTVAL CURRVAL SETVAL`),
		refusal{"it depends on a session, and an expression has none", useTheRow}},
}

func refusedFunction(name string) (refusal, bool) {
	for _, group := range refusedFunctions {
		if group.names[name] {
			return refusal{name + " is not supported: " + group.cause, group.cure}, true
		}
	}
	return refusal{}, false
}

func unknownFunction(name string, at int) mistake {
	m := invalid(at, "there is no function %s", name)
	if near, ok := change.Nearest(name, slices.Sorted(maps.Keys(functions))); ok {
		return m.hint("Did you mean %s?", near)
	}
	return m.hint("The functions are listed in docs/expressions.md.")
}
