package engine

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// word is one part of a name as a user typed it.
type word struct {
	text   string
	quoted bool
}

// pattern is [schema.]table, where the table may be a star.
type pattern struct {
	typed         string
	schema, table word
}

const wordSyntax = `\s*("(?:[^"]|"")+"|\[(?:[^\]]|\]\])+\]|[^".\[\s](?:[^".]*[^".\s])?)\s*`

var patternSyntax = regexp.MustCompile(`^(?:` + wordSyntax + `\.)?` + wordSyntax + `$`)

func parsePattern(typed string) (pattern, error) {
	parts := patternSyntax.FindStringSubmatch(typed)
	if parts == nil || strings.ContainsRune(typed, 0) {
		return pattern{}, change.InvalidArgument.Errorf("%.200q is not a table's name", typed).
			Hintf(`Write schema.table or schema.*, with double quotes around a name that holds a period or a quote.`)
	}
	return pattern{strings.TrimSpace(typed), parseWord(parts[1]), parseWord(parts[2])}, nil
}

func parseWord(typed string) word {
	if !strings.HasPrefix(typed, `"`) && !strings.HasPrefix(typed, "[") {
		return word{text: typed}
	}
	closing := typed[len(typed)-1:]
	return word{strings.ReplaceAll(typed[1:len(typed)-1], closing+closing, closing), true}
}

// itemSyntax matches one name of a list. A quote that is never closed takes the rest, so that it is refused.
var itemSyntax = regexp.MustCompile(`(?s)(?:"[^"]*"|\[(?:[^\]]|\]\])*\]|["\[].*|[^\s,])+`)

// SplitList cuts a list of names at spaces and commas that are not in quotes.
func SplitList(list string) []string { return itemSyntax.FindAllString(list, -1) }

// pickColumns returns the columns that a list names, or the first name that is none of them.
func pickColumns(list string, t *change.Table) (names []string, unknown string, err error) {
	for _, typed := range SplitList(list) {
		p, err := parsePattern(typed)
		if err != nil || p.schema.text != "" {
			return nil, "", change.InvalidArgument.Errorf("%.200q is not a column's name", typed).Hintf("Put double quotes around a name that holds a space, a comma or a period.")
		}
		name, err := p.table.pick(t.ColumnNames())
		if name == "" {
			unknown = cmp.Or(unknown, typed)
		} else if !slices.Contains(names, name) {
			names = append(names, name)
		}
		if err != nil {
			return nil, "", err
		}
	}
	return names, unknown, nil
}

// pickColumn returns the one column that a user means, whose name may hold spaces.
func pickColumn(typed string, t *change.Table) (change.Column, error) {
	w := word{text: strings.TrimSpace(typed)}
	if p, err := parsePattern(typed); err == nil && p.schema.text == "" {
		w = p.table
	}
	name, err := w.pick(t.ColumnNames())
	if name == "" {
		return change.Column{}, cmp.Or(err, noColumn(t, typed))
	}
	return t.Columns[t.ColumnNamed(name)], nil
}

func noColumn(t *change.Table, typed string) error {
	return change.NotFound.Errorf("%s has no column %s", t.Name, typed).Hintf("Its columns are %.1000s.", strings.Join(t.ColumnNames(), ", "))
}

func (p pattern) star() bool { return p.table == word{text: "*"} }

// pick returns the name that a word means, or "". Case matters only in quotes, or between names that differ in nothing else.
func (w word) pick(names []string) (string, error) {
	if slices.Contains(names, w.text) {
		return w.text, nil
	}
	var alike []string
	for _, name := range names {
		if !w.quoted && strings.EqualFold(name, w.text) && !slices.Contains(alike, name) {
			alike = append(alike, name)
		}
	}
	if len(alike) > 1 {
		return "", change.InvalidArgument.Errorf("%s could mean %s", w.text, strings.Join(alike, " or ")).Hintf("Write the name exactly, in double quotes.")
	}
	return strings.Join(alike, ""), nil
}

// find returns the schema that a pattern means, which is "" if there is none, and its tables that match.
func (p pattern) find(in datastore.Listing) (schema string, found []datastore.Listed, err error) {
	if schema = in.DefaultSchema; p.schema.text != "" {
		if schema, err = p.schema.pick(in.Schemas); err != nil {
			return "", nil, err
		}
	}
	var names []string
	for _, t := range in.Tables {
		if t.Name.Schema == schema {
			found, names = append(found, t), append(names, t.Name.Name)
		}
	}
	if p.star() {
		return schema, found, nil
	}
	name, err := p.table.pick(names)
	return schema, slices.DeleteFunc(found, func(t datastore.Listed) bool { return t.Name.Name != name }), err
}

// hint is the cure for a pattern that found no table in schema, which is what find returned.
func (p pattern) hint(in datastore.Listing, schema string) string {
	if schema == "" {
		schema, _ = change.Nearest(p.schema.text, in.Schemas)
		if schema != "" && p.star() {
			return fmt.Sprintf("Did you mean %s.*?", schema)
		}
	}
	bySchema := map[string][]string{}
	for _, t := range in.Tables {
		bySchema[t.Name.Schema] = append(bySchema[t.Name.Schema], t.Name.Name)
	}
	for _, s := range append([]string{schema}, in.Schemas...) {
		if name, ok := change.Nearest(p.table.text, bySchema[s]); ok && !p.star() {
			return fmt.Sprintf("Did you mean %s?", change.TableName{Schema: s, Name: name})
		}
	}
	return fmt.Sprintf("Check the spelling, and that the datastore's login may read it. Its default schema is %s.", in.DefaultSchema)
}

// target returns the name that a pattern gives the target of a source table, whether that exists or not.
func (p pattern) target(in datastore.Listing, source change.TableName) (change.TableName, error) {
	if p.star() {
		p.table = word{source.Name, true}
	}
	schema, found, err := p.find(in)
	created := func(w word) string {
		if in.Lowers && !w.quoted {
			return strings.ToLower(w.text)
		}
		return w.text
	}
	name := change.TableName{Schema: cmp.Or(schema, created(p.schema)), Name: created(p.table)}
	if len(found) > 0 {
		name = found[0].Name
	}
	if name.Name == datastore.BookmarkTable {
		return name, change.InvalidArgument.Errorf("%s is where Millrace keeps its bookmarks", name.Name).Hintf("Give another @target_table.")
	}
	return name, err
}

// FindTable returns the index of the table that a user means by a name, or -1.
func FindTable(typed, defaultSchema string, tables []change.TableName) int {
	listing := datastore.Listing{DefaultSchema: defaultSchema}
	for _, name := range tables {
		listing.Schemas, listing.Tables = append(listing.Schemas, name.Schema), append(listing.Tables, datastore.Listed{Name: name})
	}
	p, err := parsePattern(typed)
	if err != nil || p.star() {
		return -1
	}
	if _, found, _ := p.find(listing); len(found) > 0 {
		return slices.Index(tables, found[0].Name)
	}
	return -1
}
