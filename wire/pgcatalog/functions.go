package pgcatalog

import (
	"fmt"
	"slices"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/wire/dialect"
	"millrace/wire/dialect/pgfunc"
	"millrace/wire/dialect/pgtypes"
)

var (
	library     *pgfunc.Library
	makeLibrary sync.Once
)

// Library has all of the postgres dialect's functions. The Env in which they run needs a Catalog for its Objects.
func Library() *pgfunc.Library {
	makeLibrary.Do(func() {
		library = pgfunc.Builtin().With(slices.Concat(sessionFunctions(), privilegeFunctions(), relationFunctions(), objectFunctions(), absentFunctions())...)
	})
	return library
}

type body = func(c *Catalog, args []Value) (Value, error)

// overloads defines a function of the catalog under each of some signatures.
func overloads(f body, signatures ...string) (funcs []pgfunc.Func) {
	for _, signature := range signatures {
		funcs = append(funcs, pgfunc.Scalar(signature, func(s pgfunc.Scope, args []Value) (Value, error) { return f(s.Objects.(*Catalog), args) }))
	}
	return funcs
}

// ofRelation is for a function whose first argument is a relation. It gives NULL if there is no such one.
func ofRelation(f func(c *Catalog, r *relation, rest []Value) Value, signatures ...string) []pgfunc.Func {
	return overloads(func(c *Catalog, args []Value) (Value, error) {
		if err := c.load(); err != nil || c.byOID[args[0].(oid)] == nil {
			return nil, err
		}
		return f(c, c.byOID[args[0].(oid)], args[1:]), nil
	}, signatures...)
}

func ofRoutine(f func(r routine) Value, signature string) []pgfunc.Func {
	return overloads(func(c *Catalog, args []Value) (Value, error) {
		if r, ok := c.routine(args[0].(oid)); ok {
			return f(r), nil
		}
		return nil, nil
	}, signature)
}

func constant(v Value, signatures ...string) []pgfunc.Func {
	return overloads(func(*Catalog, []Value) (Value, error) { return v, nil }, signatures...)
}

// isPretty reads the last argument of a pg_get_… function, if it has one.
func isPretty(args []Value) bool { return len(args) > 0 && args[len(args)-1] == true }

func relationFunctions() []pgfunc.Func {
	return slices.Concat(
		ofRelation(func(c *Catalog, r *relation, _ []Value) Value { return c.visible(r) }, "pg_table_is_visible(oid) bool"),
		ofRelation(func(_ *Catalog, r *relation, _ []Value) Value { return r.viewText() },
			"pg_get_viewdef(oid) text", "pg_get_viewdef(oid, bool) text", "pg_get_viewdef(oid, int4) text"),
		overloads(func(c *Catalog, args []Value) (Value, error) {
			r, err := c.findRelation(args[0].(string))
			if err != nil {
				return nil, err
			}
			return r.viewText(), nil
		}, "pg_get_viewdef(text) text", "pg_get_viewdef(text, bool) text"),
		ofRelation(func(c *Catalog, r *relation, rest []Value) Value {
			switch {
			case r.kind != indexKind:
				return nil
			case len(rest) == 0 || rest[0] == int64(0):
				return c.indexText(r, isPretty(rest))
			case r.column(rest[0].(int64)) == nil:
				return ""
			}
			return pgfunc.QuoteName(r.column(rest[0].(int64)).Name)
		}, "pg_get_indexdef(oid) text", "pg_get_indexdef(oid, int4, bool) text"),
		ofRelation(func(_ *Catalog, r *relation, rest []Value) Value {
			if column := r.column(rest[0].(int64)); column != nil && r.Table != nil {
				return orNull(column.Comment)
			}
			return nil
		}, "col_description(oid, int4) text"),
		ofRelation(func(c *Catalog, r *relation, _ []Value) Value {
			if sized, ok := r.Table.(sql.StatisticsTable); ok {
				if size, err := sized.DataLength(c.source.Context()); err == nil {
					return int64(size)
				}
			}
			return nil // it is not known
		}, "pg_table_size(regclass) int8", "pg_relation_size(regclass) int8", "pg_total_relation_size(regclass) int8"),
		overloads(func(c *Catalog, args []Value) (Value, error) {
			err := c.load()
			if k, ok := numbered(c.constraints, func(k *constraint) oid { return k.oid }, args[0].(oid)); ok {
				return c.constraintText(k, isPretty(args)), nil
			}
			return nil, err
		}, "pg_get_constraintdef(oid) text", "pg_get_constraintdef(oid, bool) text"),
		// The catalog keeps an expression as its text.
		overloads(func(_ *Catalog, args []Value) (Value, error) { return args[0], nil },
			"pg_get_expr(pg_node_tree, oid) text", "pg_get_expr(pg_node_tree, oid, bool) text"),
	)
}

func objectFunctions() []pgfunc.Func {
	funcs := slices.Concat(
		[]pgfunc.Func{
			pgfunc.Scalar("format_type(oid, int4) text", formatType).OnNull(),
			pgfunc.Scalar("pg_encoding_to_char(int4) name", pgfunc.Of1(func(n int64) string { return map[int64]string{utf8Encoding: "UTF8"}[n] })),
			pgfunc.Scalar("pg_type_is_visible(oid) bool", pgfunc.Of1(func(n oid) Value { return orNull(pgtypes.ByOID(uint32(n)) != nil) })),
		},
		ofRoutine(func(r routine) Value { return r.arguments(true) }, "pg_get_function_arguments(oid) text"),
		ofRoutine(func(r routine) Value { return r.arguments(false) }, "pg_get_function_identity_arguments(oid) text"),
		ofRoutine(routine.result, "pg_get_function_result(oid) text"),
		// Those in sys and cdc are found by their bare names, whatever the search path.
		ofRoutine(func(routine) Value { return true }, "pg_function_is_visible(oid) bool"),
		overloads(func(c *Catalog, args []Value) (Value, error) {
			err := c.load()
			if r := c.byOID[args[0].(oid)]; r != nil {
				return orNull(r.comment()), nil
			}
			r, _ := c.routine(args[0].(oid))
			return orNull(r.doc), err
		}, "obj_description(oid) text", "obj_description(oid, name) text"),
		overloads(func(c *Catalog, args []Value) (Value, error) {
			if name, ok := numbered(c.roles(), roleOID, args[0].(oid)); ok {
				return name, nil
			}
			return fmt.Sprintf("unknown (OID=%d)", args[0]), nil
		}, "pg_get_userbyid(oid) name"),
	)
	for _, t := range []*pgtypes.Type{pgtypes.RegClass, pgtypes.RegType, pgtypes.RegNamespace, pgtypes.RegRole, pgtypes.RegProc} {
		funcs = append(funcs, overloads(func(c *Catalog, args []Value) (Value, error) {
			found, _ := c.ObjectOID(t, args[0].(string)) // these functions are for asking without an error
			return orNull(oid(found)), nil
		}, fmt.Sprintf("to_%s(text) %[1]s", t.Name))...)
	}
	return funcs
}

// absentFunctions are about what Millrace does not have.
func absentFunctions() []pgfunc.Func {
	return slices.Concat(
		constant(nil, "shobj_description(oid, name) text", "pg_get_serial_sequence(text, text) text", "pg_get_triggerdef(oid) text",
			"pg_get_triggerdef(oid, bool) text", "pg_get_ruledef(oid) text", "pg_get_ruledef(oid, bool) text", "pg_get_partkeydef(oid) text",
			"pg_get_statisticsobjdef_columns(oid) text", "pg_get_function_sqlbody(oid) text", "pg_database_size(name) int8", "pg_database_size(oid) int8"),
		constant(false, "pg_relation_is_publishable(regclass) bool", "pg_is_in_recovery() bool", "pg_is_other_temp_schema(oid) bool"),
		constant(true, "pg_collation_is_visible(oid) bool"),
		constant(oid(0), "pg_my_temp_schema() oid"),
		constant("", "pg_tablespace_location(oid) text"),
		[]pgfunc.Func{pgfunc.Set("pg_partition_ancestors(regclass) (relid regclass)", func(pgfunc.Scope, []Value, func(Value) bool) error { return nil })},
	)
}

func formatType(_ pgfunc.Scope, args []Value) (Value, error) {
	if args[0] == nil {
		return nil, nil
	}
	switch t := pgtypes.ByOID(uint32(args[0].(oid))); {
	case t == nil:
		return map[bool]string{true: "-", false: "???"}[args[0] == oid(0)], nil
	case args[1] == nil:
		return t.String(), nil
	default:
		return t.Spell(pgtypes.Modifier(args[1].(int64))), nil
	}
}

func sessionFunctions() []pgfunc.Func {
	return slices.Concat(
		constant("PostgreSQL "+dialect.PostgresVersion+" (Millrace)", "version() text"),
		constant("UTF8", "getdatabaseencoding() name", "pg_client_encoding() name"),
		overloads(func(c *Catalog, _ []Value) (Value, error) { return int64(c.source.Context().ID()), nil }, "pg_backend_pid() int4"),
		overloads(func(c *Catalog, _ []Value) (Value, error) { return c.database(), nil }, "current_database() name", "database() name"),
		overloads(func(c *Catalog, _ []Value) (Value, error) { return c.source.Caller().Login, nil }, "current_user() name", "user() name"),
		overloads(func(c *Catalog, _ []Value) (Value, error) { return orNull(append(c.source.SearchPath(), "")[0]), nil }, "current_schema() name"),
		overloads(func(c *Catalog, args []Value) (Value, error) {
			var names []Value
			for i, name := range c.searchPath() {
				if i > 0 || args[0] == true {
					names = append(names, name)
				}
			}
			return pgtypes.NewArray(names...), nil
		}, "current_schemas(bool) _name"),
		changing(overloads(func(c *Catalog, args []Value) (Value, error) {
			value, err := c.source.Setting(args[0].(string))
			if err != nil && args[len(args)-1] == true {
				return nil, nil
			}
			return value, err
		}, "current_setting(text) text", "current_setting(text, bool) text")),
		changing(overloads(func(c *Catalog, args []Value) (Value, error) {
			if err := c.source.Set(args[0].(string), args[1].(string), args[2].(bool)); err != nil {
				return nil, err
			}
			return c.source.Setting(args[0].(string))
		}, "set_config(text, text, bool) text")),
	)
}

func changing(funcs []pgfunc.Func) []pgfunc.Func {
	for i := range funcs {
		funcs[i] = funcs[i].Changing()
	}
	return funcs
}
