package pgcatalog

import (
	"cmp"
	"slices"

	"millrace/wire/dialect/pgtypes"
)

// operatorClassOID is the one class, the default, that every column of an index has.
const operatorClassOID oid = 1978

const utf8Encoding = 6

func serverTables() []*definition {
	return []*definition{
		define("pg_database", `oid oid, datname name, datdba oid=10, encoding int4=6, datlocprovider char=c, datistemplate bool=f, datallowconn bool=t,
			datconnlimit int4=-1, dattablespace oid=1663, datcollate text=C, datctype text=C.UTF-8, daticulocale text, datcollversion text, datacl _aclitem`,
			func(c *Catalog, add func(row)) {
				for _, name := range c.source.Databases() {
					add(row{"oid": oidOf("database", name), "datname": name})
				}
			}),
		define("pg_roles", `rolname name, rolsuper bool, rolinherit bool=t, rolcreaterole bool, rolcreatedb bool, rolcanlogin bool, rolreplication bool=f,
			rolconnlimit int4=-1, rolpassword text=********, rolvaliduntil timestamptz, rolbypassrls bool=f, rolconfig _text, oid oid`, roleRows),
		define("pg_type", `oid oid, typname name, typnamespace oid=11, typowner oid=10, typlen int2, typbyval bool, typtype char, typcategory char,
			typispreferred bool, typisdefined bool=t, typdelim char, typrelid oid=0, typsubscript regproc=0, typelem oid=0, typarray oid=0,
			typinput regproc, typoutput regproc, typreceive regproc, typsend regproc, typmodin regproc=0, typmodout regproc=0, typanalyze regproc=0,
			typalign char=i, typstorage char, typnotnull bool=f, typbasetype oid=0, typtypmod int4=-1, typndims int4=0, typcollation oid,
			typdefaultbin pg_node_tree, typdefault text, typacl _aclitem`, typeRows),
		define("pg_proc", `oid oid, proname name, pronamespace oid, proowner oid=10, prolang oid=12, procost float4=1, prorows float4=0, provariadic oid=0,
			prosupport regproc=0, prokind char, prosecdef bool=f, proleakproof bool=f, proisstrict bool=f, proretset bool, provolatile char=v,
			proparallel char=u, pronargs int2, pronargdefaults int2, prorettype oid, proargtypes oidvector, proallargtypes _oid, proargmodes _char,
			proargnames _text, proargdefaults pg_node_tree, protrftypes _oid, prosrc text, probin text, prosqlbody pg_node_tree, proconfig _text,
			proacl _aclitem`, routineRows),
		define("pg_am", "oid oid, amname name, amhandler regproc=0, amtype char", func(_ *Catalog, add func(row)) {
			add(row{"oid": heapOID, "amname": "heap", "amtype": "t"})
			add(row{"oid": btreeOID, "amname": "btree", "amtype": "i"})
		}),
		define("pg_opclass", `oid oid=1978, opcmethod oid=403, opcname name=default_ops, opcnamespace oid=11, opcowner oid=10, opcfamily oid=0,
			opcintype oid=0, opcdefault bool=t, opckeytype oid=0`, oneRow),
		define("pg_collation", `oid oid=100, collname name=default, collnamespace oid=11, collowner oid=10, collprovider char=d,
			collisdeterministic bool=t, collencoding int4=-1, collcollate text, collctype text, colliculocale text, collversion text`, oneRow),
		define("pg_tablespace", "oid oid=1663, spcname name=pg_default, spcowner oid=10, spcacl _aclitem, spcoptions _text", oneRow),
		define("pg_language", "oid oid=12, lanname name=internal, lanowner oid=10, lanispl bool=f, lanpltrusted bool=f, lanacl _aclitem", oneRow),
	}
}

func oneRow(_ *Catalog, add func(row)) { add(nil) }

func roleRows(c *Catalog, add func(row)) {
	logins := c.source.Logins()
	for _, name := range c.roles() {
		at := slices.IndexFunc(logins, func(login Login) bool { return login.Name == name })
		super := at >= 0 && logins[at].Sysadmin
		add(row{"oid": roleOID(name), "rolname": name, "rolcanlogin": at >= 0, "rolsuper": super, "rolcreaterole": super, "rolcreatedb": super})
	}
}

// transfers are the ends of the names of a type's four functions, by their columns. Drivers tell an array by these names.
var transfers = map[string]string{"typinput": "in", "typoutput": "out", "typreceive": "recv", "typsend": "send"}

func transferName(t *pgtypes.Type, end string) string {
	if t.Name[0] == '_' {
		return "array_" + end
	}
	return t.Name + end
}

func typeRows(_ *Catalog, add func(row)) {
	for _, t := range pgtypes.All() {
		pseudo := t.Category == pgtypes.PseudoCategory || t == pgtypes.Unknown || t.Element == pgtypes.Record
		one := row{
			"oid": oid(t.OID), "typname": t.Name, "typlen": int(t.Size), "typbyval": byValue(t), "typtype": map[bool]string{true: "p", false: "b"}[pseudo],
			"typcategory": string(t.Category), "typispreferred": t.Preferred, "typdelim": ",", "typstorage": storageOf(t), "typcollation": collationOf(t),
			"typelem": oid(cmp.Or(t.Element, new(pgtypes.Type)).OID), "typarray": oid(cmp.Or(t.Array, new(pgtypes.Type)).OID),
		}
		for column, end := range transfers {
			one[column] = routineOID(Schema, transferName(t, end), 0)
		}
		add(one)
	}
}

// emptyTables are for what Millrace does not have, and clients ask about.
func emptyTables() (all []*definition) {
	for _, table := range [][2]string{
		{"pg_auth_members", "roleid oid, member oid, grantor oid, admin_option bool"},
		{"pg_db_role_setting", "setdatabase oid, setrole oid, setconfig _text"},
		{"pg_default_acl", "oid oid, defaclrole oid, defaclnamespace oid, defaclobjtype char, defaclacl _aclitem"},
		{"pg_depend", "classid oid, objid oid, objsubid int4, refclassid oid, refobjid oid, refobjsubid int4, deptype char"},
		{"pg_enum", "oid oid, enumtypid oid, enumsortorder float4, enumlabel name"},
		{"pg_extension", "oid oid, extname name, extowner oid, extnamespace oid, extrelocatable bool, extversion text, extconfig _oid, extcondition _text"},
		{"pg_foreign_server", "oid oid, srvname name, srvowner oid, srvfdw oid, srvtype text, srvversion text, srvacl _aclitem, srvoptions _text"},
		{"pg_foreign_table", "ftrelid oid, ftserver oid, ftoptions _text"},
		{"pg_inherits", "inhrelid oid, inhparent oid, inhseqno int4, inhdetachpending bool"},
		{"pg_matviews", "schemaname name, matviewname name, matviewowner name, tablespace name, hasindexes bool, ispopulated bool, definition text"},
		{"pg_partitioned_table", "partrelid oid, partstrat char, partnatts int2, partdefid oid, partattrs int2vector"},
		{"pg_policy", "oid oid, polname name, polrelid oid, polcmd char, polpermissive bool, polroles _oid, polqual pg_node_tree, polwithcheck pg_node_tree"},
		{"pg_publication", "oid oid, pubname name, pubowner oid, puballtables bool, pubinsert bool, pubupdate bool, pubdelete bool, pubtruncate bool, pubviaroot bool"},
		{"pg_publication_namespace", "oid oid, pnpubid oid, pnnspid oid"},
		{"pg_publication_rel", "oid oid, prpubid oid, prrelid oid, prqual pg_node_tree, prattrs int2vector"},
		{"pg_range", "rngtypid oid, rngsubtype oid, rngmultitypid oid, rngcollation oid, rngsubopc oid"},
		{"pg_rewrite", "oid oid, rulename name, ev_class oid, ev_type char, ev_enabled char, is_instead bool"},
		{"pg_sequence", "seqrelid oid, seqtypid oid, seqstart int8, seqincrement int8, seqmax int8, seqmin int8, seqcache int8, seqcycle bool"},
		{"pg_shdescription", "objoid oid, classoid oid, description text"},
		{"pg_statistic_ext", "oid oid, stxrelid oid, stxname name, stxnamespace oid, stxowner oid, stxstattarget int4, stxkeys int2vector, stxkind _char"},
		{"pg_trigger", "oid oid, tgrelid oid, tgparentid oid, tgname name, tgfoid oid, tgtype int2, tgenabled char, tgisinternal bool, tgconstraint oid"},
	} {
		all = append(all, define(table[0], table[1], nil))
	}
	return all
}
