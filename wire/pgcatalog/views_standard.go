package pgcatalog

import (
	"cmp"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/wire/dialect/pgtypes"
)

const (
	tableName      = "table_catalog name, table_schema name, table_name name, "
	constraintName = "constraint_catalog name, constraint_schema name, constraint_name name, "
)

func yesOrNo(yes bool) string { return map[bool]string{true: "YES", false: "NO"}[yes] }

// inTable and inConstraint add the columns that name one.
func (c *Catalog) inTable(r *relation, one row) row {
	one["table_catalog"], one["table_schema"], one["table_name"] = c.database(), r.schema, r.Name
	return one
}

func (c *Catalog) inConstraint(k *constraint, one row) row {
	one["constraint_catalog"], one["constraint_schema"], one["constraint_name"] = c.database(), k.on.schema, k.name
	return one
}

// perConstraint makes rows of the constraints of some kinds.
func perConstraint(rows func(c *Catalog, k *constraint, add func(row)), kinds ...string) func(*Catalog, func(row)) {
	return func(c *Catalog, add func(row)) {
		for _, k := range c.constraints {
			if kinds == nil || slices.Contains(kinds, k.kind) {
				rows(c, k, func(one row) { add(c.inConstraint(k, one)) })
			}
		}
	}
}

var constraintTypes = map[string]string{primaryKind: "PRIMARY KEY", uniqueKind: "UNIQUE", foreignKind: "FOREIGN KEY", checkKind: "CHECK"}

// standardViews are those of information_schema.
func standardViews() []*definition {
	return []*definition{
		define("schemata", `catalog_name name, schema_name name, schema_owner name=dbo, default_character_set_catalog name,
			default_character_set_schema name, default_character_set_name name, sql_path varchar`, func(c *Catalog, add func(row)) {
			for _, name := range c.schemas() {
				add(row{"catalog_name": c.database(), "schema_name": name})
			}
		}),
		define("tables", tableName+`table_type varchar, self_referencing_column_name name, reference_generation varchar, user_defined_type_catalog name,
			user_defined_type_schema name, user_defined_type_name name, is_insertable_into varchar, is_typed varchar=NO, commit_action varchar`,
			func(c *Catalog, add func(row)) {
				for _, r := range c.relations {
					if kind, listed := map[string]string{tableKind: "BASE TABLE", viewKind: "VIEW"}[r.kind]; listed {
						add(c.inTable(r, row{"table_type": kind, "is_insertable_into": yesOrNo(r.writable())}))
					}
				}
			}),
		define("columns", tableName+`column_name name, ordinal_position int4, column_default varchar, is_nullable varchar, data_type varchar,
			character_maximum_length int4, character_octet_length int4, numeric_precision int4, numeric_precision_radix int4, numeric_scale int4,
			datetime_precision int4, interval_type varchar, interval_precision int4, character_set_catalog name, character_set_schema name,
			character_set_name name, collation_catalog name, collation_schema name, collation_name name, domain_catalog name, domain_schema name,
			domain_name name, udt_catalog name, udt_schema name=pg_catalog, udt_name name, is_self_referencing varchar=NO, is_identity varchar,
			identity_generation varchar, identity_start varchar, identity_increment varchar, is_generated varchar=NEVER,
			generation_expression varchar, is_updatable varchar`, columnRows),
		define("views", tableName+"view_definition varchar, check_option varchar=NONE, is_updatable varchar=NO, is_insertable_into varchar=NO",
			ofKind(viewKind, func(c *Catalog, r *relation) row { return c.inTable(r, row{"view_definition": r.viewText()}) })),
		define("table_constraints", constraintName+tableName+"constraint_type varchar, is_deferrable varchar=NO, initially_deferred varchar=NO, enforced varchar=YES",
			perConstraint(func(c *Catalog, k *constraint, add func(row)) {
				add(c.inTable(k.on, row{"constraint_type": constraintTypes[k.kind]}))
			})),
		define("key_column_usage", constraintName+tableName+"column_name name, ordinal_position int4, position_in_unique_constraint int4",
			perConstraint(keyColumnRows, primaryKind, uniqueKind, foreignKind)),
		define("constraint_column_usage", tableName+"column_name name, constraint_catalog name, constraint_schema name, constraint_name name",
			perConstraint(func(c *Catalog, k *constraint, add func(row)) {
				table, key := k.on, k.key
				if k.kind == foreignKind {
					table, key = k.parent, k.parentKey
				}
				for _, place := range key {
					add(c.inTable(table, row{"column_name": table.known[place].Name}))
				}
			})),
		define("referential_constraints", constraintName+`unique_constraint_catalog name, unique_constraint_schema name, unique_constraint_name name,
			match_option varchar=NONE, update_rule varchar, delete_rule varchar`, perConstraint(func(c *Catalog, k *constraint, add func(row)) {
			add(row{
				"unique_constraint_catalog": c.database(), "unique_constraint_schema": k.parent.schema,
				"unique_constraint_name": orNull(cmp.Or(k.index, new(relation)).Name), "update_rule": ruleOf(k.onUpdate), "delete_rule": ruleOf(k.onDelete),
			})
		}, foreignKind)),
		define("check_constraints", constraintName+"check_clause varchar", perConstraint(func(_ *Catalog, k *constraint, add func(row)) {
			add(row{"check_clause": "(" + k.check + ")"})
		}, checkKind)),
		define("routines", `specific_catalog name, specific_schema name, specific_name name, routine_catalog name, routine_schema name, routine_name name,
			routine_type varchar, data_type varchar, routine_body varchar=EXTERNAL, routine_definition varchar`, standardRoutineRows),
		define("parameters", `specific_catalog name, specific_schema name, specific_name name, ordinal_position int4, parameter_mode varchar,
			parameter_name name, data_type varchar, udt_name name, parameter_default varchar`, parameterRows),
		define("character_sets", `character_set_catalog name, character_set_schema name, character_set_name name=UTF8, character_repertoire name=UCS,
			form_of_use name=UTF8`, oneRow),
		define("sequences", "sequence_catalog name, sequence_schema name, sequence_name name, data_type varchar", nil),
		define("triggers", `trigger_catalog name, trigger_schema name, trigger_name name, event_manipulation varchar, event_object_catalog name,
			event_object_schema name, event_object_table name, action_statement varchar, action_timing varchar`, nil),
	}
}

func (r *relation) writable() bool {
	_, ok := r.Table.(constrained)
	return ok
}

func ruleOf(action sql.ForeignKeyReferentialAction) string {
	if actionCodes[action] == "" {
		return "NO ACTION"
	}
	return string(action)
}

func keyColumnRows(c *Catalog, k *constraint, add func(row)) {
	for i, place := range k.key {
		one := row{"column_name": k.on.known[place].Name, "ordinal_position": i + 1}
		if k.kind == foreignKind && k.index != nil {
			one["position_in_unique_constraint"] = slices.Index(k.index.key, k.parentKey[i]) + 1
		}
		add(c.inTable(k.on, one))
	}
}

func columnRows(c *Catalog, add func(row)) {
	for a := range c.attributes() {
		if a.of.kind == indexKind {
			continue
		}
		one := sizesOf(a.typ)
		one["column_name"], one["ordinal_position"], one["is_nullable"] = a.Name, a.number, yesOrNo(a.Nullable || a.of.View)
		one["data_type"], one["udt_catalog"], one["udt_name"] = dataType(a.typ.Of), c.database(), a.typ.Of.Name
		one["is_identity"], one["is_updatable"] = yesOrNo(a.AutoIncrement), yesOrNo(a.of.writable())
		switch {
		case a.AutoIncrement:
			one["identity_generation"], one["identity_increment"] = "BY DEFAULT", "1"
		case a.Generated != nil:
			one["is_generated"], one["generation_expression"] = "ALWAYS", a.expression()
		default:
			one["column_default"] = orNull(a.expression())
		}
		add(c.inTable(a.of, one))
	}
}

func dataType(t *pgtypes.Type) string {
	if t.IsArray() {
		return "ARRAY"
	}
	return t.String()
}

// sizesOf has the columns of information_schema.columns that follow from a type.
func sizesOf(c pgtypes.Column) row {
	const longest, bytesPerCharacter = 1 << 30, 4
	switch t, sized := c.Of, c.Modifier >= 0; {
	case t.Category == pgtypes.StringCategory && sized:
		return row{"character_maximum_length": c.Modifier.Length(), "character_octet_length": c.Modifier.Length() * bytesPerCharacter}
	case t.Category == pgtypes.StringCategory && t != pgtypes.Name:
		return row{"character_octet_length": longest}
	case t.IsInteger():
		return row{"numeric_precision": int(t.Size) * 8, "numeric_precision_radix": 2, "numeric_scale": 0}
	case t == pgtypes.Float4, t == pgtypes.Float8:
		return row{"numeric_precision": map[int16]int{4: 24, 8: 53}[t.Size], "numeric_precision_radix": 2}
	case t == pgtypes.Numeric && sized:
		precision, scale := c.Modifier.Digits()
		return row{"numeric_precision": precision, "numeric_precision_radix": 10, "numeric_scale": scale}
	case t == pgtypes.Numeric:
		return row{"numeric_precision_radix": 10}
	case t == pgtypes.Date:
		return row{"datetime_precision": 0}
	case t.Category == pgtypes.DateTimeCategory && sized:
		return row{"datetime_precision": int(c.Modifier)}
	case t.Category == pgtypes.DateTimeCategory, t == pgtypes.Interval:
		return row{"datetime_precision": pgtypes.FinestFraction}
	}
	return row{}
}
