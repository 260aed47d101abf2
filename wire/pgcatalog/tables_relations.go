package pgcatalog

import (
	"iter"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/wire/dialect/pgtypes"
)

// attribute is a column of a relation.
type attribute struct {
	*sql.Column
	of     *relation
	number int
	typ    pgtypes.Column
}

func (c *Catalog) attributes() iter.Seq[attribute] {
	return func(yield func(attribute) bool) {
		for _, r := range c.relations {
			for i, column := range r.columns() {
				if !yield(r.attribute(column, i+1)) {
					return
				}
			}
		}
	}
}

func (r *relation) attribute(column *sql.Column, number int) attribute {
	if r.Table == nil { // a view has the types of its columns, and none of their rules
		column = &sql.Column{Name: column.Name, Type: column.Type, Extra: column.Extra, Nullable: true}
	}
	return attribute{column, r, number, pgtypes.ColumnOf(column)}
}

func (c *Catalog) rowCount(r *relation) (count uint64, known bool) {
	if counted, ok := r.Table.(sql.StatisticsTable); ok {
		count, _, err := counted.RowCount(c.source.Context())
		return count, err == nil
	}
	return 0, false
}

func collationOf(t *pgtypes.Type) oid {
	if t.Collatable() {
		return defaultCollationOID
	}
	return 0
}

func storageOf(t *pgtypes.Type) string {
	switch {
	case t == pgtypes.Numeric:
		return "m"
	case t.Size == -1:
		return "x"
	}
	return "p"
}

var actionCodes = map[sql.ForeignKeyReferentialAction]string{
	sql.ForeignKeyReferentialAction_Restrict: "r", sql.ForeignKeyReferentialAction_Cascade: "c",
	sql.ForeignKeyReferentialAction_SetNull: "n", sql.ForeignKeyReferentialAction_SetDefault: "d",
}

func actionCode(action sql.ForeignKeyReferentialAction) string {
	if code, ok := actionCodes[action]; ok {
		return code
	}
	return "a"
}

func relationTables() []*definition {
	return []*definition{
		define("pg_namespace", "oid oid, nspname name, nspowner oid=10, nspacl _aclitem", func(c *Catalog, add func(row)) {
			for _, name := range c.schemas() {
				add(row{"oid": schemaOID(name), "nspname": name})
			}
		}),
		define("pg_class", `oid oid, relname name, relnamespace oid, reltype oid=0, reloftype oid=0, relowner oid=10, relam oid, relfilenode oid=0,
			reltablespace oid=0, relpages int4=0, reltuples float4=-1, relallvisible int4=0, reltoastrelid oid=0, relhasindex bool, relisshared bool=f,
			relpersistence char=p, relkind char, relnatts int2, relchecks int2, relhasrules bool=f, relhastriggers bool, relhassubclass bool=f,
			relrowsecurity bool=f, relforcerowsecurity bool=f, relispopulated bool=t, relreplident char, relispartition bool=f, relrewrite oid=0,
			relacl _aclitem, reloptions _text, relpartbound pg_node_tree`, classRows),
		define("pg_attribute", `attrelid oid, attname name, atttypid oid, attstattarget int4=-1, attlen int2, attnum int2, attndims int4=0,
			attcacheoff int4=-1, atttypmod int4, attbyval bool, attalign char=i, attstorage char, attcompression char=, attnotnull bool, atthasdef bool,
			atthasmissing bool=f, attidentity char, attgenerated char, attisdropped bool=f, attislocal bool=t, attinhcount int4=0, attcollation oid,
			attacl _aclitem, attoptions _text, attfdwoptions _text`, attributeRows),
		define("pg_attrdef", "oid oid, adrelid oid, adnum int2, adbin pg_node_tree", func(c *Catalog, add func(row)) {
			for a := range c.attributes() {
				if text := a.expression(); text != "" {
					add(row{"oid": oidOf("default", a.of.schema, a.of.Name, a.Name), "adrelid": a.of.oid, "adnum": a.number, "adbin": text})
				}
			}
		}),
		define("pg_index", `indexrelid oid, indrelid oid, indnatts int2, indnkeyatts int2, indisunique bool, indnullsnotdistinct bool=f,
			indisprimary bool, indisexclusion bool=f, indimmediate bool=t, indisclustered bool=f, indisvalid bool=t, indcheckxmin bool=f,
			indisready bool=t, indislive bool=t, indisreplident bool=f, indkey int2vector, indcollation oidvector, indclass oidvector,
			indoption int2vector, indexprs pg_node_tree, indpred pg_node_tree`, indexRows),
		define("pg_constraint", `oid oid, conname name, connamespace oid, contype char, condeferrable bool=f, condeferred bool=f, convalidated bool=t,
			conrelid oid, contypid oid=0, conindid oid, conparentid oid=0, confrelid oid, confupdtype char= , confdeltype char= , confmatchtype char= ,
			conislocal bool=t, coninhcount int4=0, connoinherit bool, conkey _int2, confkey _int2, conpfeqop _oid, conppeqop _oid, conffeqop _oid,
			confdelsetcols _int2, conexclop _oid, conbin pg_node_tree`, constraintRows),
		define("pg_description", "objoid oid, classoid oid, objsubid int4=0, description text", descriptionRows),
	}
}

func classRows(c *Catalog, add func(row)) {
	for _, r := range c.relations {
		class := row{
			"oid": r.oid, "relname": r.Name, "relnamespace": schemaOID(r.schema), "relkind": r.kind, "relnatts": len(r.columns()),
			"relam": map[string]oid{tableKind: heapOID, indexKind: btreeOID}[r.kind], "relhasindex": r.indexes != nil, "relchecks": r.checks,
			"relhastriggers": r.related, // psql looks for foreign keys only then
			"relreplident":   map[bool]string{true: "d", false: "n"}[r.kind == tableKind],
		}
		if count, known := c.rowCount(r); known {
			class["reltuples"] = float64(float32(count))
		}
		add(class)
	}
}

func attributeRows(c *Catalog, add func(row)) {
	for a := range c.attributes() {
		t := a.typ.Of
		add(row{
			"attrelid": a.of.oid, "attname": a.Name, "attnum": a.number, "atttypid": oid(t.OID), "atttypmod": int(a.typ.Modifier),
			"attlen": int(t.Size), "attbyval": byValue(t), "attstorage": storageOf(t), "attcollation": collationOf(t),
			"attnotnull": !a.Nullable && a.of.kind == tableKind, "atthasdef": a.expression() != "",
			"attidentity": map[bool]string{true: "d"}[a.AutoIncrement], "attgenerated": map[bool]string{true: "s"}[a.Generated != nil],
		})
	}
}

func byValue(t *pgtypes.Type) bool { return t.Size > 0 && t.Size <= 8 }

func indexRows(c *Catalog, add func(row)) {
	for _, r := range c.relations {
		if n := len(r.key); r.kind == indexKind {
			add(row{
				"indexrelid": r.oid, "indrelid": r.on.oid, "indnatts": n, "indnkeyatts": n, "indisunique": r.unique, "indisprimary": r.primary,
				"indkey": numbers(r.key, 0), "indcollation": vectorOf(0, n), "indclass": vectorOf(operatorClassOID, n), "indoption": vectorOf(0, n),
			})
		}
	}
}

func constraintRows(c *Catalog, add func(row)) {
	for _, k := range c.constraints {
		one := row{
			"oid": k.oid, "conname": k.name, "connamespace": schemaOID(k.on.schema), "contype": k.kind, "conrelid": k.on.oid,
			"conindid": k.index.oidOrZero(), "confrelid": k.parent.oidOrZero(), "connoinherit": k.kind != checkKind,
			"conkey": numbers(k.key, 1), "conbin": orNull(k.check),
		}
		if k.kind == foreignKind {
			one["confkey"], one["confmatchtype"] = numbers(k.parentKey, 1), "s"
			one["confupdtype"], one["confdeltype"] = actionCode(k.onUpdate), actionCode(k.onDelete)
		}
		add(one)
	}
}

func descriptionRows(c *Catalog, add func(row)) {
	classes, procedures := oid(RelationOID(Schema, "pg_class")), oid(RelationOID(Schema, "pg_proc"))
	for _, r := range c.relations {
		if r.Table == nil {
			continue
		}
		if text := r.comment(); text != "" {
			add(row{"objoid": r.oid, "classoid": classes, "description": text})
		}
		for i, column := range r.known {
			if column.Comment != "" {
				add(row{"objoid": r.oid, "classoid": classes, "objsubid": i + 1, "description": column.Comment})
			}
		}
	}
	for _, r := range c.allRoutines() {
		if r.doc != "" {
			add(row{"objoid": r.oid, "classoid": procedures, "description": r.doc})
		}
	}
}
