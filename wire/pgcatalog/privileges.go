package pgcatalog

import (
	"fmt"
	"slices"
	"strings"

	"millrace/procs"
	"millrace/wire/dialect/pgfunc"
	"millrace/wire/dialect/pgtypes"
)

// privileges has what each of PostgreSQL's comes to here. Whatever the catalog lists may be read.
var privileges = map[string]procs.Action{
	"select": procs.Use, "usage": procs.Use, "connect": procs.Use, "execute": procs.Use,
	"insert": procs.Write, "update": procs.Write, "delete": procs.Write,
	"create": procs.Define, "truncate": procs.Define, "references": procs.Define, "trigger": procs.Define, "temp": procs.Define, "temporary": procs.Define,
}

// target finds the object of a has_…_privilege function, by name or number. It returns its database, or "" if there is no such object.
type target func(c *Catalog, object Value) (database string, changeable bool, err error)

func privilegeFunctions() (funcs []pgfunc.Func) {
	for name, find := range map[string]target{"table": tableTarget, "any_column": tableTarget, "schema": schemaTarget, "database": databaseTarget} {
		for _, args := range []string{"text", "oid", "name, text", "name, oid"} {
			funcs = append(funcs, overloads(find.holds, fmt.Sprintf("has_%s_privilege(%s, text) bool", name, args))...)
		}
	}
	return funcs
}

func (find target) holds(c *Catalog, args []Value) (Value, error) {
	if len(args) == 3 {
		if !strings.EqualFold(args[0].(string), c.source.Caller().Login) {
			return nil, pgtypes.Unsupported("asking for the privileges of another login")
		}
		args = args[1:]
	}
	database, changeable, err := find(c, args[0])
	if database == "" || err != nil {
		return nil, err
	}
	held := false
	for _, name := range SplitNames(args[1].(string), ',') {
		action, known := privileges[name]
		if !known {
			return nil, pgtypes.Invalid("unrecognized privilege type: %.64q", name)
		}
		held = held || (changeable || action == procs.Use) && c.source.May(action, database)
	}
	return held, nil
}

// oidArgument reads an object's name as a value of the type t. A number is left as it is.
func (c *Catalog) oidArgument(t *pgtypes.Type, object Value) (oid, error) {
	if name, ok := object.(string); ok {
		found, err := c.ObjectOID(t, name)
		return oid(found), err
	}
	return object.(oid), c.load()
}

func tableTarget(c *Catalog, object Value) (string, bool, error) {
	wanted, err := c.oidArgument(pgtypes.RegClass, object)
	if r := c.byOID[wanted]; r != nil {
		return c.database(), r.writable(), err
	}
	return "", false, err
}

func schemaTarget(c *Catalog, object Value) (string, bool, error) {
	if name, ok := object.(string); ok {
		object = pgfunc.QuoteName(name)
	}
	wanted, err := c.oidArgument(pgtypes.RegNamespace, object)
	if name, ok := numbered(c.schemas(), schemaOID, wanted); ok {
		return c.database(), !IsSchema(name) && name != "sys" && name != "cdc", err
	}
	return "", false, err
}

func databaseTarget(c *Catalog, object Value) (string, bool, error) {
	names := c.source.Databases()
	if at := slices.IndexFunc(names, func(name string) bool { return object == name || object == oidOf("database", name) }); at >= 0 {
		return names[at], true, nil
	}
	return "", false, nil
}
