package pgcatalog

import (
	"time"

	"millrace/wire/dialect/pgtypes"
)

// ofKind makes rows of the relations of one kind.
func ofKind(kind string, one func(*Catalog, *relation) row) func(*Catalog, func(row)) {
	return func(c *Catalog, add func(row)) {
		for _, r := range c.relations {
			if r.kind == kind {
				add(one(c, r))
			}
		}
	}
}

// summaryViews are the views of pg_catalog.
func summaryViews() []*definition {
	return []*definition{
		define("pg_tables", `schemaname name, tablename name, tableowner name=dbo, tablespace name, hasindexes bool, hasrules bool=f, hastriggers bool,
			rowsecurity bool=f`, ofKind(tableKind, func(_ *Catalog, r *relation) row {
			return row{"schemaname": r.schema, "tablename": r.Name, "hasindexes": r.indexes != nil, "hastriggers": r.related}
		})),
		define("pg_views", "schemaname name, viewname name, viewowner name=dbo, definition text", ofKind(viewKind, func(_ *Catalog, r *relation) row {
			return row{"schemaname": r.schema, "viewname": r.Name, "definition": r.viewText()}
		})),
		define("pg_indexes", "schemaname name, tablename name, indexname name, tablespace name, indexdef text", ofKind(indexKind, func(c *Catalog, r *relation) row {
			return row{"schemaname": r.schema, "tablename": r.on.Name, "indexname": r.Name, "indexdef": c.indexText(r, false)}
		})),
		define("pg_stat_user_tables", "relid oid, schemaname name, relname name, n_live_tup int8", func(c *Catalog, add func(row)) {
			for _, r := range c.relations {
				if count, known := c.rowCount(r); known {
					add(row{"relid": r.oid, "schemaname": r.schema, "relname": r.Name, "n_live_tup": int64(count)})
				}
			}
		}),
		define("pg_user", `usename name, usesysid oid, usecreatedb bool, usesuper bool, userepl bool=f, usebypassrls bool=f, passwd text=********,
			valuntil timestamptz, useconfig _text`, func(c *Catalog, add func(row)) {
			for _, login := range c.source.Logins() {
				add(row{"usename": login.Name, "usesysid": roleOID(login.Name), "usecreatedb": login.Sysadmin, "usesuper": login.Sysadmin})
			}
		}),
		define("pg_settings", `name text, setting text, unit text, category text, short_desc text, extra_desc text, context text=user,
			vartype text=string, source text, min_val text, max_val text, enumvals _text, boot_val text, reset_val text, pending_restart bool=f`,
			func(c *Catalog, add func(row)) {
				for _, s := range c.source.Settings() {
					add(row{"name": s.Name, "setting": s.Value, "short_desc": s.Doc, "boot_val": s.Default})
				}
			}),
		define("pg_cursors", "name text, statement text, is_holdable bool, is_binary bool=f, is_scrollable bool=f, creation_time timestamptz",
			func(c *Catalog, add func(row)) {
				for _, cursor := range c.source.Cursors() {
					opened, _ := pgtypes.InstantOf(cursor.Opened.In(time.UTC)) // the present is in range
					add(row{"name": cursor.Name, "statement": cursor.Statement, "is_holdable": cursor.Holdable, "creation_time": opened})
				}
			}),
	}
}
