package embedded

import (
	"slices"
	"strings"

	"millrace/engine/change"
)

// Guard tells what capture instances need of a table. It may be nil.
type Guard func(change.TableID) Protection

// Protection is what DDL must leave alone.
type Protection struct {
	// Tracked forbids TRUNCATE.
	Tracked bool
	// Columns cannot be renamed.
	Columns []change.ColumnID
	// Indexes cannot be dropped or changed. The primary key's is named PRIMARY.
	Indexes []string
}

var (
	truncateTracked = change.Code{Number: 4711, SQLState: "55006"}
	renameCaptured  = change.Code{Number: 4928, SQLState: "55006"}
	keyInUse        = change.Code{Number: 22979, SQLState: "2BP01"}
	indexInUse      = change.Code{Number: 22983, SQLState: "2BP01"}
)

const disableFirst = "Disable the table's capture instances with sp_cdc_disable_table first."

func (d *Database) protection(table change.TableID) Protection {
	if d.guard == nil {
		return Protection{}
	}
	return d.guard(table)
}

func (p Protection) allowTruncate(t *tableDef) error {
	if p.Tracked {
		return truncateTracked.Errorf("cannot truncate %s: it is enabled for change data capture", t.Name).
			Hintf("Use DELETE, whose rows are captured, or disable the table with sp_cdc_disable_table.")
	}
	return nil
}

// allow says why a table may not go from one definition to the next.
func (p Protection) allow(old, next *tableDef) error {
	for _, id := range p.Columns {
		was, now := old.columnWithID(id), next.columnWithID(id)
		if was >= 0 && now >= 0 && old.Columns[was].Name != next.Columns[now].Name {
			return renameCaptured.Errorf("cannot rename column %s of %s: it is captured", old.Columns[was].Name, old.Name).Hintf(disableFirst)
		}
	}
	for _, name := range p.Indexes {
		was, now := old.indexNamed(name), next.indexNamed(name)
		switch {
		case was == nil || now != nil && now.Unique && slices.Equal(was.Parts, now.Parts) && (next.allNotNull(now.Parts) || !old.allNotNull(was.Parts)):
		case strings.EqualFold(name, primaryName):
			return keyInUse.Errorf("cannot drop or change the primary key of %s: change data capture uses it", old.Name).Hintf(disableFirst)
		default:
			return indexInUse.Errorf("cannot drop or change index %s of %s: change data capture uses it", name, old.Name).Hintf(disableFirst)
		}
	}
	return nil
}

func (t *tableDef) allNotNull(parts []part) bool {
	return !slices.ContainsFunc(parts, func(p part) bool { return !t.Columns[t.columnWithID(p.Column)].NotNull })
}
