package embedded_test

import "regexp"

// unsupported names the statements and scripts that need a feature which embedded databases leave out.
var unsupported = map[string]*regexp.Regexp{
	"a table has no tuning options": regexp.MustCompile(`TARGET_ROW_SIZE|TOAST_TUPLE_TARGET`),
	noTriggers:                      regexp.MustCompile(`(?is)^\s*(create|drop)\s+(definer\S+\s+)?(trigger|procedure|event)\b`),
	"there are no full-text, spatial or vector indexes": regexp.MustCompile(`(?is)\b(fulltext|spatial|vector)\s+(key|index)\b|\bfulltext\s*\w*\s*\(`),
}

// skipped names single queries and scripts.
var skipped = map[string]string{
	"SHOW DATABASES": noAccounts,
	"SHOW SCHEMAS":   noAccounts,

	"test show create database":                           noDatabaseCollation,
	"test create database with modified server variables": noDatabaseCollation,

	"virtual column in triggers": noTriggers,
	"before update trigger":      noTriggers,
	"after update trigger":       noTriggers,
	"insert triggers":            noTriggers,
	"stored procedure tests":     noTriggers,

	"explain plan select count(*) from mytable":              "COUNT(*) reads the table, which gives another plan",
	"select t.col1 from t order by t.col1;":                  "an index holds long text whole, so it can give the order",
	"multi alter with invalid schemas":                       "a row is not limited to 65,535 bytes",
	"Referenced index includes implicit primary key columns": "a foreign key needs an index that names all of its columns",
}

const (
	noAccounts          = "it needs the engine's account tables, which Millrace keeps off"
	noDatabaseCollation = "a database has no collation of its own"
	noTriggers          = "there are no triggers, stored procedures or events"
)

func reasonToSkip(query string) string {
	for reason, pattern := range unsupported {
		if pattern.MatchString(query) {
			return reason
		}
	}
	return skipped[query]
}
