package mysql

import (
	"context"
	"regexp"
	"slices"
	"strings"

	protocol "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/pingcap/tidb/pkg/parser/ast"

	"millrace/engine/change"
)

// A write that is logged as text can change tables that it does not name, through a trigger, a view, a stored function
// or a foreign key. It is let pass only where the server shows that it has none of those.

const loggedAsText = "may have been changed by a statement that was logged as text, in a session whose binlog_format is not ROW"

// vouched is what the catalog has been trusted for. The catalog was read later than the statements ran,
// so it may have lacked a trigger or a view that they used. The log then has the DDL before Until.
type vouched struct {
	Until change.Offset `json:"until"`
	Names []string      `json:"names"`
}

// used gathers what a statement names.
type used struct {
	statement statement
	tables    []change.TableName
	functions []change.TableName
}

func (u *used) Leave(node ast.Node) (ast.Node, bool) { return node, true }

func (u *used) Enter(node ast.Node) (ast.Node, bool) {
	switch n := node.(type) {
	case *ast.TableName:
		u.tables = append(u.tables, u.statement.name(n))
	case *ast.FuncCallExpr:
		u.functions = append(u.functions, change.TableName{Schema: n.Schema.O, Name: n.FnName.O})
	}
	return node, false
}

// followWrite stops the tables that a statement may have changed. One that creates a table writes to others only through functions.
func (w *watch) followWrite(ctx context.Context, q statement, words []string, creates bool) error {
	named := either(creates, nil, w.mentioned(q, words))
	for _, t := range named {
		w.lapse(t, change.Lapse{Cause: loggedAsText})
	}
	others := slices.DeleteFunc(w.all(), func(t *watched) bool {
		return slices.Contains(named, t) || q.written != nil && !slices.ContainsFunc(q.written, func(schema string) bool { return strings.EqualFold(schema, t.table.Name.Schema) })
	})
	if len(others) == 0 {
		return nil
	}
	doubt, err := read(ctx, w.source, func(ctx context.Context, c *conn) (string, error) { return w.doubt(ctx, c, q, creates) })
	if doubt != "" {
		for _, t := range others {
			w.lapse(t, change.Lapse{Cause: loggedAsText + ": " + doubt})
		}
	}
	return err
}

// doubt says how a statement may have changed more than it names, or nothing if it cannot have.
func (w *watch) doubt(ctx context.Context, c *conn, q statement, creates bool) (string, error) {
	tree, u := q.parse(), &used{statement: q}
	if tree == nil {
		return "Millrace cannot read it", nil
	}
	tree.Accept(u)
	for _, name := range u.functions {
		if stored, err := c.isStored(ctx, name); stored || err != nil {
			return either(stored, "it calls the stored function "+name.Name, ""), err
		}
	}
	if creates {
		u.tables = u.tables[1:]
	}
	for _, name := range u.tables {
		if w.inert[name] {
			continue
		}
		// An older session would show a new grant, and yet not what that lets it see.
		var doubt string
		if err := w.source.alone(ctx, func(fresh *conn) (err error) {
			doubt, err = fresh.leadsOn(ctx, name)
			return err
		}); doubt != "" || err != nil {
			return doubt, err
		}
		now, err := c.now(ctx)
		if err != nil {
			return "", err
		}
		if w.vouched.Until < w.at {
			w.vouched.Names = nil
		}
		w.inert[name], w.vouched.Until = true, now.offset()
		if lower := strings.ToLower(name.Name); !slices.Contains(w.vouched.Names, lower) {
			w.vouched.Names = append(w.vouched.Names, lower)
		}
	}
	return "", nil
}

// isStored tells a stored function from the server's own, by how it refuses to prepare a call with too many arguments.
func (c *conn) isStored(ctx context.Context, function change.TableName) (bool, error) {
	const arguments, nameCollision = 300, 1630
	if function.Schema != "" {
		return true, nil
	}
	name := either(plainWord.MatchString(function.Name), function.Name, quote(function.Name))
	err := c.tell(ctx, "PREPARE probe FROM "+literal("SELECT "+name+"(0"+strings.Repeat(",0", arguments)+")"))
	return is(err, protocol.ER_SP_DOES_NOT_EXIST, protocol.ER_SP_WRONG_NO_OF_ARGS, protocol.ER_PROCACCESS_DENIED_ERROR, nameCollision), either(passing(err), err, nil)
}

var plainWord = regexp.MustCompile(`^[A-Za-z]\w*$`)

// leadsOn says how the use of a table may change others, or nothing if it cannot.
func (c *conn) leadsOn(ctx context.Context, name change.TableName) (string, error) {
	if slices.Contains([]string{"information_schema", "mysql", "performance_schema"}, strings.ToLower(name.Schema)) { // they take no triggers
		return "", nil
	}
	grants, err := c.grants(ctx)
	if err != nil {
		return "", err
	}
	if sight := grants.check(name.Schema, "TRIGGER"); !sight.Met {
		return "this login cannot see whether " + name.String() + " has triggers (" + sight.Cure + ")", nil
	}
	schema, table := literal(name.Schema), literal(name.Name)
	rows, err := c.ask(ctx, "SELECT (SELECT TABLE_TYPE FROM information_schema.TABLES"+where("TABLE_SCHEMA", name)+"),"+
		" (SELECT MIN(TRIGGER_NAME) FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_SCHEMA = "+schema+" AND EVENT_OBJECT_TABLE = "+table+"),"+
		" (SELECT MIN(CONSTRAINT_NAME) FROM information_schema.KEY_COLUMN_USAGE WHERE REFERENCED_TABLE_SCHEMA = "+schema+" AND REFERENCED_TABLE_NAME = "+table+")")
	switch {
	case err != nil:
		return "", err
	case !isTable(rows[0][0]) && rows[0][0] != "SEQUENCE":
		return name.String() + either(rows[0][0] == "", " is temporary, or is gone", " is a view"), nil
	case rows[0][1] != "":
		return name.String() + " has the trigger " + rows[0][1], nil
	case rows[0][2] != "":
		return name.String() + " is referred to by the foreign key " + rows[0][2], nil
	}
	return "", nil
}

var (
	removes         = regexp.MustCompile(`^(DROP|RENAME|CREATE OR REPLACE) `)
	removesTriggers = regexp.MustCompile(`^(DROP|CREATE OR REPLACE) (.* )?(TRIGGER|DATABASE|SCHEMA) |^ALTER .* (DROP (FOREIGN|CONSTRAINT)|RENAME (TO|AS)) `)
)

// reconsider takes DDL, which may show that the catalog was not as the statements before it found it.
func (w *watch) reconsider(words []string) {
	clear(w.inert)
	if w.at > w.vouched.Until {
		return
	}
	text := strings.ToUpper(strings.Join(words, " ")) + " "
	if removesTriggers.MatchString(text) || removes.MatchString(text) &&
		slices.ContainsFunc(words, func(word string) bool { return slices.Contains(w.vouched.Names, strings.ToLower(word)) }) {
		for _, t := range w.all() {
			w.lapse(t, change.Lapse{Cause: loggedAsText + ": what it used has been redefined since"})
		}
	}
}
