package postgres

import (
	"slices"

	"millrace/engine/change"
)

// checkPublishable says why we cannot follow a table.
func (r *relation) checkPublishable() error {
	refuse := func(cause, cure string, args ...any) error {
		return change.SourceNotReady.Errorf("cannot follow %s: %s", r.Name, cause).Hintf("Run on the source: "+cure, args...)
	}
	for _, a := range r.Columns {
		if a.Generated == "" && slices.ContainsFunc(r.types.closure(a.TypeOID), func(t pgType) bool { return slices.Contains(outputOnlyTypes, t.Name) }) {
			return change.NotSupported.Errorf("cannot follow %s: its column %s is %s, of which no server accepts a value", r.Name, a.Name, a.TypeName).
				Hintf("Change that column's type to text, or leave the table out.")
		}
	}
	for _, p := range r.Parts {
		it := "it"
		if r.Partitioned {
			it = "its partition " + p.Name
		}
		switch {
		case p.Foreign:
			return refuse(it+" is a foreign table", "ALTER TABLE %s DETACH PARTITION %s", quoteTable(r.Name), p.Name)
		case !p.Logged:
			return refuse(it+" is unlogged, so its changes never reach the log", "ALTER TABLE %s SET LOGGED", p.Name)
		case r.Owned && !p.Owned && (!r.identifies(p) || !r.keyed() && p.Published == ""):
			return refuse(r.User+" does not own "+it, "ALTER TABLE %s OWNER TO %s", p.Name, r.Owner)
		}
	}
	switch {
	case r.Partition:
		return change.SourceNotReady.Errorf("cannot follow %s: it is a partition", r.Name).Hintf("Unmap it, and map the partitioned table.")
	case !r.Owned && !r.ready():
		return refuse("only a table's owner may publish it, and "+r.User+" is not a member of "+r.Owner, "GRANT %s TO %s", r.Owner, r.User)
	case !r.Readable:
		return refuse(r.User+" may not read it", "GRANT USAGE ON SCHEMA %s TO %s; GRANT SELECT ON %s TO %[2]s", quote(r.Name.Schema), r.User, quoteTable(r.Name))
	case r.RowSecurity:
		return refuse("row security would hide rows from the copy", "ALTER ROLE %s BYPASSRLS", r.User)
	}
	return nil
}

// outputOnlyTypes are the server's own, and can be printed but not entered.
var outputOnlyTypes = []string{
	"pg_node_tree", "pg_ndistinct", "pg_dependencies", "pg_mcv_list", "pg_brin_bloom_summary", "pg_brin_minmax_multi_summary", "gtsvector",
}

// checkVirtual refuses a table whose updates would fail: a virtual column cannot be published, and FULL takes it in.
func (r *relation) checkVirtual(whole bool) error {
	at := slices.IndexFunc(r.Columns, func(a attribute) bool { return a.Virtual })
	if at < 0 || !whole && !slices.ContainsFunc(r.Parts, func(p part) bool { return p.ReplicaIdentity == "f" || !r.identifies(p) }) {
		return nil
	}
	return change.SourceNotReady.Errorf("cannot follow %s: it needs REPLICA IDENTITY FULL, under which its virtual column %s would make updates fail", r.Name, r.Columns[at].Name).
		Hintf("Drop that column on the source, and add it again as STORED.")
}
