package changelog

import (
	"encoding/json"

	"github.com/cockroachdb/pebble/v2"

	"millrace/engine/change"
)

func load[T any](db *pebble.DB, key []byte, into *T) error {
	text, closer, err := db.Get(key)
	if err != nil {
		return readError(err)
	}
	defer closer.Close()
	return decodeJSON(text, into)
}

func store[T any](batch *pebble.Batch, key []byte, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return batch.Set(key, text, nil)
}

func decodeJSON[T any](text []byte, into *T) error {
	if err := json.Unmarshal(text, into); err != nil {
		return damaged("an entry does not decode: " + err.Error())
	}
	return nil
}

// closeIter, when deferred, puts the iterator's failure before any error that followed from it.
func closeIter(it *pebble.Iterator, err *error) {
	if failure := it.Close(); failure != nil {
		*err = readError(failure)
	}
}

// readError tells a failed checksum from the store's other errors.
func readError(err error) error {
	if pebble.IsCorruptionError(err) {
		return damaged(err.Error())
	}
	return err
}

func damaged(what string) error {
	return change.Damaged.Errorf("the change log is damaged: %s", what).
		Hintf("Check the disk, then flag the subscription's tables with sp_cdc_flag_for_refresh and start it.")
}
