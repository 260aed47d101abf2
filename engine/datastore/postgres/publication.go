package postgres

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"millrace/engine/change"
)

const ledgerFormat = 1

// ledger is what we have done to a source. It is the comment on our publication, so that it
// commits with the DDL that it records.
type ledger struct {
	Format int              `json:"millrace"`
	Tables []change.TableID `json:"tables"`
	// Whole lists the tables whose before images must have every column.
	Whole []change.TableID `json:"whole,omitzero"`
	// Identities holds the replica identity that each table had before we set it to FULL.
	Identities map[change.TableID]string `json:"replica_identities"`
}

// publication is our publication, while a transaction edits it.
//
// It sends partitions' changes under their own names, since a truncated partition is not
// reported otherwise. Of a partitioned table without a key it holds the leaves and not the root:
// a new partition has no replica identity, and publishing it unseen would make its updates fail.
type publication struct {
	Exists bool
	// Intact is unset if someone has changed what kinds of change it sends.
	Intact bool
	// Members holds the quoted names of the tables in it.
	Members map[change.TableID]string
	Comment string
	Ledger  ledger `json:"-"`

	source    *Datastore
	tx        querier
	statement string
	remarks   []string
}

func (p *publication) read(ctx context.Context, q querier) error {
	text, err := ask[[]byte](ctx, q, `
		select coalesce((select json_build_object(
			'exists', true, 'intact', pubinsert and pubupdate and pubdelete and pubtruncate and not pubviaroot,
			'members', (select json_object_agg(prrelid, prrelid::regclass::text) from pg_publication_rel where prpubid = p.oid),
			'comment', obj_description(p.oid, 'pg_publication'))
		from pg_publication p where pubname = $1), '{}')`, p.source.name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, p); err != nil {
		return err
	}
	p.Ledger = ledger{Format: ledgerFormat, Identities: map[change.TableID]string{}}
	if p.Comment != "" && json.Unmarshal([]byte(p.Comment), &p.Ledger) != nil {
		return change.SourceNotReady.Errorf("the comment on publication %s, where Millrace keeps its records, was overwritten", p.source.name).
			Hintf("Run on the source: DROP PUBLICATION %s. Then flag its tables with sp_cdc_flag_for_refresh.", p.source.name)
	}
	if p.Ledger.Format > ledgerFormat {
		return change.NewerFormat.Errorf("publication %s was set up by a newer Millrace", p.source.name).Hintf("Run that release, or a later one.")
	}
	return nil
}

func (p *publication) edit(ctx context.Context, tx querier, lockTimeout int, edit func(*publication) error) error {
	p.tx = tx
	if err := p.exec(ctx, fmt.Sprintf("SET LOCAL lock_timeout = %d", lockTimeout)); err != nil {
		return err
	}
	if err := p.read(ctx, tx); err != nil {
		return err
	}
	if err := edit(p); err != nil {
		return err
	}
	comment, err := json.Marshal(p.Ledger)
	if err != nil || !p.Exists || string(comment) == p.Comment {
		return err
	}
	return p.exec(ctx, fmt.Sprintf("COMMENT ON PUBLICATION %s IS %s", p.source.name, literal(string(comment))))
}

func (p *publication) exec(ctx context.Context, statement string) error {
	p.statement = statement
	return tell(ctx, p.tx, statement)
}

func (p *publication) add(ctx context.Context, tables []change.TableID) error {
	if err := p.create(ctx); err != nil {
		return err
	}
	relations, err := p.source.describe(ctx, p.tx, tables...)
	if err != nil {
		return err
	}
	for _, id := range tables {
		if r := relations[id]; r != nil {
			if err := p.addTable(ctx, r); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *publication) create(ctx context.Context) error {
	if p.Intact {
		return nil
	}
	options := "publish = 'insert, update, delete, truncate', publish_via_partition_root = false"
	if p.Exists {
		return p.exec(ctx, fmt.Sprintf("ALTER PUBLICATION %s SET (%s)", p.source.name, options))
	}
	version, err := ask[int](ctx, p.tx, `select current_setting('server_version_num')::int / 10000`)
	if err != nil {
		return err
	}
	if version >= 18 {
		// From 18 on, an update fails if the replica identity has a generated column that is not published.
		options += ", publish_generated_columns = stored"
	}
	p.Exists = true
	return p.exec(ctx, fmt.Sprintf("CREATE PUBLICATION %s WITH (%s)", p.source.name, options))
}

func (p *publication) addTable(ctx context.Context, r *relation) error {
	if err := cmp.Or(r.checkPublishable(), r.checkVirtual(slices.Contains(p.Ledger.Whole, r.ID))); err != nil {
		return err
	}
	if !slices.Contains(p.Ledger.Tables, r.ID) {
		p.Ledger.Tables = append(p.Ledger.Tables, r.ID)
	}
	missing := map[change.TableID]string{}
	for _, part := range r.Parts {
		var err error
		if slices.Contains(p.Ledger.Whole, r.ID) && part.ReplicaIdentity != "f" {
			err = p.logWholeRows(ctx, part, "needs whole before images")
		} else if !r.identifies(part) {
			err = p.logWholeRows(ctx, part, "has no key that the log can use")
		}
		if err != nil {
			return err
		}
		if part.Published == "" {
			missing[part.ID] = part.Name
		}
	}
	if r.keyed() && (len(missing) > 0 || p.Members[r.ID] == "") {
		missing = map[change.TableID]string{r.ID: quoteTable(r.Name)}
	}
	for _, part := range r.Parts {
		if part.unguarded() {
			missing[part.ID] = part.Name
		}
	}
	for _, id := range slices.Sorted(maps.Keys(missing)) {
		// A member that counts as unpublished was given a row filter or a column list.
		if err := p.drop(ctx, id); err != nil {
			return err
		}
		if err := p.exec(ctx, fmt.Sprintf("ALTER PUBLICATION %s ADD TABLE ONLY %s", p.source.name, missing[id])); err != nil {
			return err
		}
	}
	return nil
}

// unguarded reports whether a part could be set unlogged for a while, unseen. The server refuses that for a member.
func (p part) unguarded() bool { return p.Owned && !p.Member }

func (p *publication) drop(ctx context.Context, id change.TableID) error {
	name, member := p.Members[id]
	if !member {
		return nil
	}
	return p.exec(ctx, fmt.Sprintf("ALTER PUBLICATION %s DROP TABLE ONLY %s", p.source.name, name))
}

func (p *publication) retain(ctx context.Context, tables, whole []change.TableID) error {
	relations, err := p.source.describe(ctx, p.tx, tables...)
	if err != nil {
		return err
	}
	kept, keptFull := map[change.TableID]bool{}, map[change.TableID]bool{}
	for id, r := range relations {
		kept[id] = true
		for _, part := range r.Parts {
			was := p.Ledger.Identities[part.ID]
			kept[part.ID], keptFull[part.ID] = true, slices.Contains(whole, id) || !r.wouldIdentify(was)
		}
	}
	p.Ledger.Whole = slices.DeleteFunc(p.Ledger.Whole, func(id change.TableID) bool { return !slices.Contains(whole, id) })
	p.Ledger.Tables = slices.DeleteFunc(p.Ledger.Tables, func(id change.TableID) bool { return !kept[id] })
	for _, id := range slices.Sorted(maps.Keys(p.Members)) {
		if !kept[id] {
			if err := p.drop(ctx, id); err != nil {
				return err
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(p.Ledger.Identities)) {
		if !keptFull[id] {
			if err := p.restoreIdentity(ctx, id); err != nil {
				return err
			}
		}
	}
	return nil
}
