package engine

import (
	"github.com/cockroachdb/pebble/v2"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/changelog"
)

// Reopen readies a store that comes from a backup. Each change log begins a new epoch, so that no LSN
// which was given out since the backup comes to mean another transaction. replaced may be nil.
func Reopen(restored, replaced *pebble.DB) error {
	cat, err := catalog.Open(restored)
	if err != nil {
		return err
	}
	for _, d := range cat.State().Datastores.All() {
		log, err := changelog.Open(restored, d.ID)
		if err != nil {
			return err
		}
		used := log.Head().LSN
		if replaced != nil {
			if later, err := changelog.Open(replaced, d.ID); err == nil && used.Before(later.Head().LSN) {
				used = later.Head().LSN
			}
		}
		for used != (change.LSN{}) && log.Head().LSN.Epoch <= used.Epoch {
			if err := log.Restart(change.Position{}); err != nil {
				return err
			}
		}
	}
	return nil
}
