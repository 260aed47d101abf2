package mysql

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"millrace/engine/change"
)

// identifier is always quoted, by the session's settings.
const identifier = "(?:`(?:[^`]|``)+`)"

var (
	identifiers = regexp.MustCompile(identifier)
	foreignKey  = regexp.MustCompile(strings.NewReplacer("NAME", identifier, "LIST", `\(((?:`+identifier+`(?:, ?)?)+)\)`).Replace(
		`(?m)^  CONSTRAINT (NAME) FOREIGN KEY LIST REFERENCES (?:(NAME)\.)?(NAME) LIST(.*)$`))
)

func (c *conn) describeCascades(ctx context.Context, r *relation) error {
	// Unlike REFERENTIAL_CONSTRAINTS, this is open to a login that has only SELECT.
	rows, err := c.ask(ctx, "SHOW CREATE TABLE "+quoteTable(r.Name))
	if err != nil {
		return unlessMissing(err)
	}
	for _, m := range foreignKey.FindAllStringSubmatch(rows[0][1], -1) {
		key := change.Cascade{
			Name: unquote(m[1]), Parent: change.TableName{Schema: either(m[3] == "", r.Name.Schema, unquote(m[3])), Name: unquote(m[4])},
			References: namesIn(m[5]), OnDelete: ruleIn(m[6], "ON DELETE "), OnUpdate: ruleIn(m[6], "ON UPDATE "),
		}
		for _, name := range namesIn(m[2]) {
			key.Columns = append(key.Columns, columnLike(&r.Table, name))
		}
		if slices.Contains(key.Columns, -1) {
			return change.Unreachable.Errorf("%s was altered just now", r.Name)
		} else if key.OnDelete != "" || key.OnUpdate != "" {
			r.Cascades = append(r.Cascades, key)
		}
	}
	if len(r.Cascades) == 0 {
		return nil
	}
	logged, err := c.logsCascades(ctx)
	r.Cascades = either(logged, nil, r.Cascades)
	return err
}

func namesIn(list string) (names []string) {
	for _, name := range identifiers.FindAllString(list, -1) {
		names = append(names, unquote(name))
	}
	return names
}

func ruleIn(clauses, event string) change.Rule {
	for _, rule := range []change.Rule{change.Follow, change.SetNull} {
		if strings.Contains(clauses, event+string(rule)) {
			return rule
		}
	}
	return ""
}

// logsCascades reports whether the server carries the actions out above the engine, and so logs their rows. MySQL does from 9.6 on.
func (c *conn) logsCascades(ctx context.Context) (bool, error) {
	if c.maria {
		return false, nil
	}
	rows, err := c.ask(ctx, "SHOW GLOBAL VARIABLES LIKE 'innodb_native_foreign_keys'")
	return len(rows) > 0 && rows[0][1] == "OFF", err
}
