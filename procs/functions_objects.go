package procs

import (
	"context"
	"slices"
	"strings"

	"millrace/catalog"
	"millrace/engine"
	"millrace/engine/change"
)

func objectFunctions(eng *engine.Engine) []Function {
	optional := func(name string, typ Type) []Param { return []Param{{Name: name, Type: typ, Default: Default(Null)}} }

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
		return inContents(func(c contents, args []Value) Value {
			if at := slices.IndexFunc(c.objects, func(o object) bool { return int64(o.id) == args[0].integer }); at >= 0 {
				return TextValue(pick(c.objects[at].name))
			}
			return Null
		})
	}
	id := []Param{{Name: "object_id", Type: Int}}

	return []Function{{
		Name: "DB_ID", Params: optional("name", Sysname), Result: Int, Doc: "A database's number; by default the current one's.",
		Eval: database(func(d catalog.Datastore) Value { return IntValue(int64(d.Number)) }),
	}, {
		Name: "DB_NAME", Params: optional("database_id", Int), Result: Sysname, Doc: "Its name, likewise.",
		Eval: database(func(d catalog.Datastore) Value { return TextValue(d.Name) }),
	}, {
		Name: "SCHEMA_ID", Params: optional("name", Sysname), Result: Int, Slow: true, Doc: "A schema's number; by default the default schema's.",
		Eval: schema(func(name string) Value { return IntValue(int64(schemaID(name))) }),
	}, {
		Name: "SCHEMA_NAME", Params: optional("schema_id", Int), Result: Sysname, Slow: true, Doc: "Its name, likewise.",
		Eval: schema(TextValue),
	}, {
		Name: "OBJECT_ID", Params: append([]Param{{Name: "name", Type: tableNameType}}, optional("type", Sysname)...), Result: Int, Slow: true,
		Doc: "The number of a table in `sys.tables`. The only type is `U`.",
		Eval: inContents(func(c contents, args []Value) Value {
			names := make([]change.TableName, len(c.objects))
			for i, o := range c.objects {
				names[i] = o.name
			}
			at := engine.FindTable(args[0].text, c.defaultSchema, names)
			if at < 0 || len(args) > 1 && !strings.EqualFold(strings.TrimSpace(args[1].text), "U") {
				return Null
			}
			return IntValue(int64(c.objects[at].id))
		}),
	}, {
		Name: "OBJECT_NAME", Params: id, Result: Sysname, Slow: true, Doc: "That table's name.",
		Eval: numbered(func(name change.TableName) string { return name.Name }),
	}, {
		Name: "OBJECT_SCHEMA_NAME", Params: id, Result: Sysname, Slow: true, Doc: "Its schema's name.",
		Eval: numbered(func(name change.TableName) string { return name.Schema }),
	}}
}
