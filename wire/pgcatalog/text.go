package pgcatalog

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"millrace/wire/dialect"
	"millrace/wire/dialect/pgfunc"
	"millrace/wire/dialect/pgtypes"
)

// This file writes definitions as PostgreSQL's pg_get_… functions do. Clients parse them.

func (r *relation) qualified() string {
	return pgfunc.QuoteName(r.schema) + "." + pgfunc.QuoteName(r.Name)
}

// nameOf leaves out a schema that the search path supplies.
func (c *Catalog) nameOf(r *relation) string {
	if c.visible(r) {
		return pgfunc.QuoteName(r.Name)
	}
	return r.qualified()
}

func (r *relation) list(places []int) string {
	var names []string
	for _, place := range places {
		names = append(names, pgfunc.QuoteName(r.known[place].Name))
	}
	return "(" + strings.Join(names, ", ") + ")"
}

func (r *relation) viewText() Value {
	if r.Query == "" {
		return nil
	}
	return " " + r.Query + ";"
}

func (c *Catalog) indexText(index *relation, pretty bool) string {
	table := index.on.qualified()
	if pretty {
		table = c.nameOf(index.on)
	}
	return fmt.Sprintf("CREATE %sINDEX %s ON %s USING btree %s",
		map[bool]string{true: "UNIQUE "}[index.unique], pgfunc.QuoteName(index.Name), table, index.on.list(index.key))
}

func (c *Catalog) constraintText(k *constraint, pretty bool) string {
	switch {
	case k.kind == checkKind && pretty:
		return "CHECK (" + bare(k.check) + ")"
	case k.kind == checkKind:
		return "CHECK (" + k.check + ")"
	}
	text := constraintTypes[k.kind] + " " + k.on.list(k.key)
	if k.kind == foreignKind {
		text += " REFERENCES " + c.nameOf(k.parent) + k.parent.list(k.parentKey)
	}
	if actionCodes[k.onUpdate] != "" {
		text += " ON UPDATE " + string(k.onUpdate)
	}
	if actionCodes[k.onDelete] != "" {
		text += " ON DELETE " + string(k.onDelete)
	}
	return text
}

// bare drops the parentheses that the engine puts round a whole expression.
func bare(expression string) string {
	if inner, ok := strings.CutPrefix(expression, "("); ok && strings.HasSuffix(inner, ")") {
		return inner[:len(inner)-1]
	}
	return expression
}

var (
	clockCall = regexp.MustCompile(`(?i)^(now|current_timestamp)\(\d?\)$`)
	oneString = regexp.MustCompile(`^E?'([^']|'')*'$`)
	respelled = map[string]string{"uuid()": "gen_random_uuid()", "curdate()": "CURRENT_DATE", "current_date()": "CURRENT_DATE"}
)

// expression is a column's default or what generates it, or empty.
func (a attribute) expression() string {
	stored := cmp.Or(a.Generated, a.Default)
	if stored == nil || a.of.kind != tableKind {
		return ""
	}
	text := bare(bare(dialect.Respell(stored.String())))
	switch t, lower := a.typ.Of, strings.ToLower(text); {
	case lower == "null":
		return ""
	case clockCall.MatchString(text):
		return "now()"
	case respelled[lower] != "":
		return respelled[lower]
	case t == pgtypes.Bool:
		return cmp.Or(map[string]string{"0": "false", "1": "true"}[strings.Trim(text, "'")], text)
	case !oneString.MatchString(text):
		return text
	case t.Category == pgtypes.NumericCategory:
		return strings.Trim(text, "'")
	default:
		return text + "::" + t.Spell(pgtypes.NoModifier)
	}
}
