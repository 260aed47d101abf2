package pgcatalog

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"millrace/procs"
	"millrace/wire/dialect/pgfunc"
	"millrace/wire/dialect/pgtypes"
)

// The values of prokind.
const functionKind, procedureKind, aggregateKind = "f", "p", "a"

// routine is a row of pg_proc.
type routine struct {
	oid                     oid
	schema, name, kind, doc string
	params                  []parameter
	returns                 *pgtypes.Type
	set                     bool
	// columns are those of a function that returns a table.
	columns []pgtypes.Field
}

type parameter struct {
	pgtypes.Field
	output bool
	// otherwise is the default as SQL, if there is one.
	otherwise string
}

func routineOID(schema, name string, overload int) oid {
	return oidOf("routine", schema, name, strconv.Itoa(overload))
}

func (c *Catalog) allRoutines() []routine {
	if c.routines != nil {
		return c.routines
	}
	overloads := map[string]int{}
	add := func(r routine) {
		r.oid = routineOID(r.schema, r.name, overloads[r.name])
		overloads[r.name]++
		c.routines = append(c.routines, r)
	}
	for _, f := range Library().All() {
		if unicode.IsLetter(rune(f.Name[0])) && !strings.Contains(f.Name, ".") {
			add(builtIn(f))
		}
	}
	for _, t := range pgtypes.All() {
		for _, end := range transfers {
			if name := transferName(t, end); overloads[name] == 0 {
				add(routine{schema: Schema, name: name, kind: functionKind, returns: t})
			}
		}
	}
	for _, own := range c.source.Routines() {
		add(ours(own))
	}
	return c.routines
}

func builtIn(f *pgfunc.Func) routine {
	r := routine{schema: Schema, name: f.Name, kind: functionKind, returns: f.Returns, set: f.Set != nil}
	if f.Aggregate != nil {
		r.kind = aggregateKind
	}
	for _, t := range f.Args {
		r.params = append(r.params, parameter{Field: pgtypes.Field{Type: t}})
	}
	return r
}

func ours(own procs.Routine) routine {
	r := routine{schema: own.Schema, name: own.Name, doc: own.Doc, kind: functionKind, returns: pgtypes.Void}
	switch {
	case own.Result != nil:
		r.returns = pgtypes.TypeOf(own.Result).Of
	case own.Columns != nil:
		r.returns, r.set = pgtypes.Record, true
	default:
		r.kind = procedureKind
	}
	for _, column := range own.Columns {
		r.columns = append(r.columns, pgtypes.Field{Name: column.Name, Type: pgtypes.ColumnOf(column).Of})
	}
	for _, p := range own.Params {
		one := parameter{Field: pgtypes.Field{Name: p.Name, Type: pgtypes.TypeOf(p.Type.SQL()).Of}, output: p.Output}
		if p.Default != nil {
			one.otherwise = p.Default.Literal()
		}
		r.params = append(r.params, one)
	}
	return r
}

func (p parameter) mode() string { return map[bool]string{true: "INOUT", false: "IN"}[p.output] }

// arguments is pg_get_function_arguments.
func (r routine) arguments(defaults bool) string {
	var all []string
	for _, p := range r.params {
		var words []string
		if r.kind == procedureKind {
			words = append(words, p.mode())
		}
		if p.Name != "" {
			words = append(words, pgfunc.QuoteName(p.Name))
		}
		if words = append(words, p.Type.String()); defaults && p.otherwise != "" {
			words = append(words, "DEFAULT", p.otherwise)
		}
		all = append(all, strings.Join(words, " "))
	}
	return strings.Join(all, ", ")
}

// result is pg_get_function_result.
func (r routine) result() Value {
	var columns []string
	for _, column := range r.columns {
		columns = append(columns, pgfunc.QuoteName(column.Name)+" "+column.Type.String())
	}
	switch {
	case r.kind == procedureKind:
		return nil
	case columns != nil:
		return "TABLE(" + strings.Join(columns, ", ") + ")"
	case r.set:
		return "SETOF " + r.returns.String()
	}
	return r.returns.String()
}

func routineRows(c *Catalog, add func(row)) {
	for _, r := range c.allRoutines() {
		var types, names, modes []Value
		defaults := 0
		for _, p := range r.params {
			types, names, modes = append(types, oid(p.Type.OID)), append(names, p.Name), append(modes, map[bool]string{true: "b", false: "i"}[p.output])
			if p.otherwise != "" {
				defaults++
			}
		}
		one := row{
			"oid": r.oid, "proname": r.name, "pronamespace": schemaOID(r.schema), "prokind": r.kind, "proretset": r.set, "prosrc": r.name,
			"pronargs": len(r.params), "pronargdefaults": defaults, "prorettype": oid(r.returns.OID), "proargtypes": pgtypes.Array{Items: types},
		}
		for _, column := range r.columns {
			types, names, modes = append(types, oid(column.Type.OID)), append(names, column.Name), append(modes, "t")
		}
		if r.schema != Schema && types != nil {
			one["proallargtypes"], one["proargnames"], one["proargmodes"] = pgtypes.NewArray(types...), pgtypes.NewArray(names...), pgtypes.NewArray(modes...)
		}
		add(one)
	}
}

func (c *Catalog) inRoutine(r routine, one row) row {
	one["specific_catalog"], one["specific_schema"], one["specific_name"] = c.database(), r.schema, fmt.Sprint(r.name, "_", r.oid)
	return one
}

func standardRoutineRows(c *Catalog, add func(row)) {
	for _, r := range c.allRoutines() {
		one := row{"routine_catalog": c.database(), "routine_schema": r.schema, "routine_name": r.name, "routine_type": "PROCEDURE"}
		if r.kind != procedureKind {
			one["routine_type"], one["data_type"] = "FUNCTION", dataType(r.returns)
		}
		add(c.inRoutine(r, one))
	}
}

func parameterRows(c *Catalog, add func(row)) {
	for _, r := range c.allRoutines() {
		for i, p := range r.params {
			add(c.inRoutine(r, row{
				"ordinal_position": i + 1, "parameter_mode": p.mode(), "parameter_name": orNull(p.Name),
				"data_type": dataType(p.Type), "udt_name": p.Type.Name, "parameter_default": orNull(p.otherwise),
			}))
		}
	}
}
