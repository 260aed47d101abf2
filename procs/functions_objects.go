package procs

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"millrace/catalog"
	"millrace/engine"
	"millrace/engine/change"
)

const namePart = `(?:\[[^]]*]|"[^"]*"|[^.["]*)`

// threeParts cuts database.schema.name after the database.
var threeParts = regexp.MustCompile(`^(` + namePart + `)\.(` + namePart + `\..+)$`)

func objectFunctions(eng *engine.Engine) []Function {
	mayOmit := func(name string, typ Type) []Param { return []Param{optional(name, typ, "")} }

	// database answers for the database that an argument names or numbers, or else the current one.
	database := func(pick func(catalog.Datastore) Value) func(context.Context, Caller, []Value) (Value, error) {
		return func(_ context.Context, caller Caller, args []Value) (Value, error) {
			args = append(args, TextValue(caller.Database))
			for _, d := range caller.databases(eng.Catalog.State()) {
				if strings.EqualFold(d.Name, args[0].text) || int64(d.Number) == args[0].integer {
					return pick(d), nil
				}
			}
			return Null, nil
		}
	}
	inContents := func(answer func(contents, []Value) Value) func(context.Context, Caller, []Value) (Value, error) {
		return func(ctx context.Context, caller Caller, args []Value) (Value, error) {
			c, err := contentsOf(ctx, eng, caller)
			return answer(c, args), err
		}
	}
	schema := func(pick func(string) Value) func(context.Context, Caller, []Value) (Value, error) {
		return inContents(func(c contents, args []Value) Value {
			args = append(args, TextValue(c.defaultSchema))
			for _, name := range c.schemas {
				if strings.EqualFold(name, args[0].text) || int64(schemaID(name)) == args[0].integer {
					return pick(name)
				}
			}
			return Null
		})
	}
	numbered := func(pick func(change.TableName) string) func(context.Context, Caller, []Value) (Value, error) {
		return func(ctx context.Context, caller Caller, args []Value) (_ Value, err error) {
			if len(args) > 1 {
				name, _ := database(func(d catalog.Datastore) Value { return TextValue(d.Name) })(ctx, caller, args[1:])
				if caller.Database = name.text; name.IsNull() {
					return Null, nil
				}
			}
			c, err := contentsOf(ctx, eng, caller)
			if at := slices.IndexFunc(c.objects, func(o object) bool { return int64(o.id) == args[0].integer }); at >= 0 {
				return TextValue(pick(c.objects[at].name)), err
			}
			return Null, err
		}
	}
	id := append([]Param{{Name: "object_id", Type: Int}}, mayOmit("database_id", Int)...)

	return []Function{{
		Name: "DB_ID", Params: mayOmit("name", Sysname), Result: Int, Doc: "A database's number; by default the current one's.",
		Eval: database(func(d catalog.Datastore) Value { return IntValue(int64(d.Number)) }),
	}, {
		Name: "DB_NAME", Params: mayOmit("database_id", Int), Result: Sysname, Doc: "A database's name; by default the current one's.",
		Eval: database(func(d catalog.Datastore) Value { return TextValue(d.Name) }),
	}, {
		Name: "SCHEMA_ID", Params: mayOmit("name", Sysname), Result: Int, Slow: true, Doc: "A schema's number; by default the default schema's.",
		Eval: schema(func(name string) Value { return IntValue(int64(schemaID(name))) }),
	}, {
		Name: "SCHEMA_NAME", Params: mayOmit("schema_id", Int), Result: Sysname, Slow: true, Doc: "A schema's name; by default the default schema's.",
		Eval: schema(TextValue),
	}, {
		Name: "OBJECT_ID", Params: append([]Param{{Name: "name", Type: tableNameType}}, mayOmit("type", Sysname)...), Result: Int, Slow: true,
		Doc: "The number of an object in `sys.objects`, if it has that type. The name may start with a database.",
		Eval: func(ctx context.Context, caller Caller, args []Value) (Value, error) {
			name := args[0].text
			if parts := threeParts.FindStringSubmatch(name); parts != nil {
				caller.Database, name = strings.Trim(parts[1], `[]"`), strings.TrimPrefix(parts[2], ".")
			}
			c, err := contentsOf(ctx, eng, caller)
			if o, ok := c.find(name); ok && (len(args) == 1 || strings.EqualFold(strings.TrimSpace(args[1].text), o.kind)) {
				return IntValue(int64(o.id)), err
			}
			return Null, err
		},
	}, {
		Name: "OBJECT_NAME", Params: id, Result: Sysname, Slow: true, Doc: "The name of an object in `sys.objects`.",
		Eval: numbered(func(name change.TableName) string { return name.Name }),
	}, {
		Name: "OBJECT_SCHEMA_NAME", Params: id, Result: Sysname, Slow: true, Doc: "The schema of an object in `sys.objects`.",
		Eval: numbered(func(name change.TableName) string { return name.Schema }),
	}}
}
