package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"millrace/engine/change"
)

func (p *publication) logWholeRows(ctx context.Context, part part, why string) error {
	was := "DEFAULT"
	if part.ReplicaIdentity == "n" {
		was = "NOTHING"
	} else if part.Index != "" {
		was = "USING INDEX " + part.Index
	}
	p.Ledger.Identities[part.ID] = was
	p.remarks = append(p.remarks, fmt.Sprintf(
		"%s %s, so it was set to REPLICA IDENTITY FULL. That is undone when Millrace no longer needs it.", part.Name, why))
	return p.exec(ctx, fmt.Sprintf("ALTER TABLE ONLY %s REPLICA IDENTITY FULL", part.Name))
}

// restoreIdentity undoes logWholeRows, unless someone has since chosen another identity or come to rely on ours.
func (p *publication) restoreIdentity(ctx context.Context, id change.TableID) error {
	was := p.Ledger.Identities[id]
	delete(p.Ledger.Identities, id)
	type table struct {
		Name, Publication, Identity string
		Ours, Keyed                 bool
	}
	t, err := ask[table](ctx, p.tx, `
		select coalesce((select json_build_object(
			'name', c.oid::regclass::text, 'ours', pg_has_role(relowner, 'USAGE') and has_schema_privilege(relnamespace, 'USAGE'),
			'publication', (select min(pubname) from pg_publication_tables join pg_publication using (pubname)
				where pubname <> $3 and (pubupdate or pubdelete) and format('%I.%I', schemaname, tablename) in (
					select c.oid::regclass::text union select relid::text from pg_partition_ancestors(c.oid))),
			'identity', case when $2 = 'NOTHING' or exists (
				select from pg_index join pg_class i on i.oid = indexrelid
				where indrelid = c.oid and $2 = 'USING INDEX ' || quote_ident(i.relname)) then $2 else 'DEFAULT' end,
			'keyed', exists (select from pg_index where indrelid = c.oid and indisprimary and indimmediate))
		from pg_class c where c.oid = $1 and relreplident = 'f'), '{}')`, uint32(id), was, p.source.name)
	switch {
	case err != nil || t.Name == "":
		return err
	case t.Publication != "" && (t.Identity == "NOTHING" || t.Identity == "DEFAULT" && !t.Keyed):
		p.remarks = append(p.remarks, fmt.Sprintf("%s keeps REPLICA IDENTITY FULL, since publication %s needs it.", t.Name, t.Publication))
		return nil
	}
	statement := fmt.Sprintf("ALTER TABLE ONLY %s REPLICA IDENTITY %s", t.Name, t.Identity)
	if !t.Ours {
		p.remarks = append(p.remarks, fmt.Sprintf("This login may no longer alter %s. To restore its replica identity, run on the source: %s", t.Name, statement))
		return nil
	}
	return p.exec(ctx, statement)
}

// wouldIdentify reports whether a replica identity, as the ledger has it, would serve for the table.
func (r *relation) wouldIdentify(identity string) bool {
	index, usesIndex := strings.CutPrefix(identity, "USING INDEX ")
	if !usesIndex {
		return identity == "DEFAULT" && r.keyed()
	}
	return !r.Partitioned && slices.ContainsFunc(r.Unique, func(u uniqueIndex) bool {
		return (index == u.Name || index == quote(u.Name)) && r.logged(u.Columns)
	})
}

// identity names the columns by which the log picks out a row; none if that takes them all.
func (r *relation) identity() []string {
	if !r.Partitioned && r.logged(r.Parts[0].IndexColumns) {
		return r.Parts[0].IndexColumns
	}
	if r.keyed() {
		return r.Key
	}
	return nil
}

// keyed reports whether the primary key can serve as the replica identity.
func (r *relation) keyed() bool { return !r.KeyDeferrable && r.logged(r.Key) }

// logged reports whether there are such columns, and the stream carries them all.
func (r *relation) logged(names []string) bool {
	return len(names) > 0 && !slices.ContainsFunc(r.Columns, func(a attribute) bool {
		return a.Generated != "" && slices.Contains(names, a.Name)
	})
}

// identifies reports whether a part logs enough of an old row to find it in the whole table.
func (r *relation) identifies(p part) bool {
	switch p.ReplicaIdentity {
	case "f":
		return true
	case "d":
		return r.keyed()
	case "i":
		return len(p.IndexColumns) > 0 && slices.Equal(p.IndexColumns, r.identity())
	}
	return false
}
