package embedded

import (
	"cmp"
	"maps"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
)

const maxTableID = 1<<30 - 1

// checkNameFree says why a table or view cannot have a name.
func (tx *txn) checkNameFree(name change.TableName) error {
	if _, exists := tx.defs.schema(name.Schema); !exists {
		return errNoSchema(name.Schema)
	}
	if tx.defs.table(name) != nil || tx.defs.view(name) >= 0 {
		return sql.ErrTableAlreadyExists.New(name.Name)
	}
	return checkName("table or view", name.Name)
}

// claim returns the id for a new table or view.
func (tx *txn) claim(name change.TableName) (change.TableID, error) {
	if err := tx.checkNameFree(name); err != nil {
		return 0, err
	}
	id := tx.db.lastTable.Add(1)
	if id > maxTableID {
		return 0, change.LimitExceeded.Errorf("the database has used all of its %d table ids", maxTableID).Hintf("Create it in another database.")
	}
	return change.TableID(id), nil
}

func (tx *txn) createTable(t *tableDef) (err error) {
	if t.ID, err = tx.claim(t.Name); err != nil {
		return err
	}
	t.Version = tx.db.lastNumber.Add(1)
	tx.renumber(t)
	if err := t.complete(); err != nil {
		return err
	}
	tx.defs = tx.defs.replacing(nil, t)
	return nil
}

// renumber gives a draft new, empty storages.
func (tx *txn) renumber(t *tableDef) {
	for _, s := range t.storages() {
		*s = tx.db.newStorage()
		tx.made = append(tx.made, *s)
	}
}

// ddl is the statement that a definition changes for.
type ddl struct {
	text string
	// start is how many records the transaction had before it.
	start int
}

// redefine makes a draft the table's definition; nil drops the table.
func (tx *txn) redefine(by ddl, old, next *tableDef, did effects) error {
	r := record{kind: recordKind(change.Define), table: old, first: []byte(by.text), effects: did}
	if next != nil {
		next.Version, r.table = tx.db.lastNumber.Add(1), next
		if err := next.complete(); err != nil {
			return err
		}
		if err := tx.db.protection(old.ID).allow(old, next); err != nil {
			return err
		}
	}
	tx.defs, tx.retired = tx.defs.replacing(old, next), append(tx.retired, old)

	// The engine takes several steps for one statement, and the log has only their outcome.
	for i := by.start; i < len(tx.records); i++ {
		if earlier := &tx.records[i]; earlier.kind == r.kind && earlier.table.ID == old.ID {
			fills := map[change.ColumnID]change.Value{}
			maps.Copy(fills, earlier.effects.Fills)
			maps.Copy(fills, did.Fills)
			if earlier.table, earlier.effects.Lapse = r.table, cmp.Or(did.Lapse, earlier.effects.Lapse); len(fills) > 0 {
				earlier.effects.Fills = fills
			}
			return nil
		}
	}
	tx.records = append(tx.records, r)
	return nil
}

// replaceRows gives a table the rows of next, which differs from it only in its storages.
// A tracked table's old rows are logged one by one, for its change tables.
func (tx *txn) replaceRows(old, next *tableDef, count counters) error {
	before, err := tx.countersOf(tx.db.keys, old.ID)
	if err != nil {
		return err
	}
	view := tx.Freeze()
	if tx.db.protection(old.ID).Tracked {
		tx.records = append(tx.records, record{kind: recordKind(change.Delete), table: old, all: &view})
	} else {
		tx.records = append(tx.records, record{kind: recordKind(change.Truncate), table: old})
	}
	tx.records = append(tx.records, record{kind: recordKind(change.Insert), table: next, all: &view})
	count.LastAuto = max(count.LastAuto, before.LastAuto)
	tx.defs, tx.counters[old.ID] = tx.defs.replacing(old, next), count
	return nil
}

func (tx *txn) truncate(t *tableDef) error {
	next := t.draft()
	tx.renumber(next)
	return tx.replaceRows(t, next, counters{})
}
