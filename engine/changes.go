package engine

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/capture"
	"millrace/engine/change"
	"millrace/engine/changelog"
	"millrace/engine/changetable"
)

// ReadChanges opens an instance's change table, provided that it still has the columns that the caller knows of.
func (e *Engine) ReadChanges(known catalog.Instance) (*changetable.Reader, error) {
	log, err := e.Log(known.Database)
	if err != nil {
		return nil, err
	}
	return changetable.Open(log, known.Table, func() (catalog.Instance, error) {
		now, err := e.instance(known.Database, known.Name)
		if err == nil && (now.ID != known.ID || !slices.EqualFunc(now.Columns, known.Columns, func(a, b change.Column) bool { return a.Type == b.Type })) {
			err = change.DefinitionChanged.Errorf("the columns of capture instance %s changed just now", now.Name).Hintf("Run the query again.")
		}
		return now, err
	})
}

// ExpireChanges raises an instance's minimum LSN to mark, unless that is nil, and frees what lies below.
func (e *Engine) ExpireChanges(ctx context.Context, d catalog.Datastore, instance string, mark *change.LSN, threshold int64) error {
	s, err := e.liveStore(d.ID)
	if err != nil {
		return err
	}
	var commit changelog.Commit
	if mark != nil {
		var found bool
		if commit, found, err = s.log.FirstCommit(changelog.Range{From: *mark, To: *mark}, false); err != nil {
			return err
		} else if !found {
			return markNotCommitted.Errorf("the low water mark %s is not a start_lsn in cdc.lsn_time_mapping", mark).
				Hintf("Take it from that table, or from sys.fn_cdc_map_time_to_lsn.")
		}
	}
	i, err := e.instance(d.ID, instance)
	if err != nil {
		return err
	}
	if mark != nil && mark.Before(i.Start) {
		return markOutOfRange.Errorf("the low water mark %s is below the %s at which capture instance %s starts", mark, i.Start, i.Name).Hintf("A mark never moves back.")
	}
	if mark != nil {
		// Transactions that committed at the same time stay together.
		if commit, _, err = s.log.CommitFrom(commit.Time); err != nil {
			return err
		}
	}
	_, err = s.scanner.Expire(ctx, commit.LSN, threshold, func(other catalog.Instance) bool { return other.ID == i.ID })
	return err
}

func (e *Engine) instance(database uuid.UUID, name string) (catalog.Instance, error) {
	i, ok := e.Catalog.State().Instance(database, name)
	if !ok {
		return i, noSuchInstance.Errorf("there is no capture instance %s", name).Hintf("sp_cdc_help_change_data_capture lists them.")
	}
	return i, nil
}

// Log returns a database's change log, for reading.
func (e *Engine) Log(database uuid.UUID) (*changelog.Log, error) {
	s, err := e.liveStore(database)
	if err != nil {
		return nil, err
	}
	return s.log, nil
}

// Scans returns the totals of a database's scans, and the latest ones.
func (e *Engine) Scans(database uuid.UUID) (total capture.Session, latest []capture.Session) {
	if s := e.store(database); s != nil {
		return s.scanner.List()
	}
	return total, nil
}
