package catalog

import (
	"cmp"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/google/uuid"

	"millrace/engine/change"
)

// A restore is made ready in this folder, so that one which fails has changed nothing.
const restoringFolder = "restoring"

// Restore gives the stopped instance in dir a copy of a backup's store, once adjust has been at it. The
// store that it had becomes a backup, whose folder is returned. adjust is given that too, if it can be opened.
func Restore(dir, backup string, logger *slog.Logger, adjust func(restored, replaced *pebble.DB) error) (kept string, err error) {
	lock, err := lockInstance(dir)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	staging := filepath.Join(dir, restoringFolder)
	if err := stage(staging, backup); err != nil {
		return "", change.Damaged.Errorf("cannot copy the backup in %s: %v", backup, err).Hintf("Check its permissions, and the room on the instance's disk.")
	}
	if err := adjustStaged(dir, staging, logger, adjust); err != nil {
		if IsInstance(dir) {
			err = errors.Join(err, os.RemoveAll(staging))
		}
		return "", err
	}
	if exists(filepath.Join(dir, storeFolder)) {
		kept = BackupPath(dir, "replaced-"+time.Now().UTC().Format("20060102-150405-")+uuid.NewString()[:4])
		if err := os.MkdirAll(kept, 0o700); err != nil {
			return "", err
		}
		if err := moveStore(dir, kept); err != nil {
			return "", err
		}
	}
	if err := moveStore(staging, dir); err != nil {
		return "", err
	}
	return kept, os.RemoveAll(staging)
}

func stage(staging, backup string) error {
	format, err := os.ReadFile(filepath.Join(backup, formatFile))
	if err != nil {
		return err
	}
	if err := cmp.Or(os.RemoveAll(staging), os.CopyFS(filepath.Join(staging, storeFolder), os.DirFS(filepath.Join(backup, storeFolder))),
		os.WriteFile(filepath.Join(staging, formatFile), format, 0o600)); err != nil { //nolint:gosec // the instance's owner names the folder
		return err
	}
	return filepath.WalkDir(staging, func(path string, _ fs.DirEntry, err error) error { return cmp.Or(err, syncPath(path)) })
}

func adjustStaged(dir, staging string, logger *slog.Logger, adjust func(restored, replaced *pebble.DB) error) (err error) {
	if found, err := pebble.Peek(filepath.Join(staging, storeFolder), vfs.Default); err != nil || !found.Exists {
		return change.Damaged.Errorf("the backup's folder %s is not whole", storeFolder).Hintf("Copy it again, or restore another.")
	}
	restored, err := OpenStore(staging, logger)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, restored.Close()) }()
	options := StoreOptions(logger)
	options.ReadOnly = true
	replaced, unreadable := pebble.Open(filepath.Join(dir, storeFolder), options)
	if unreadable == nil { // otherwise that is why it is being replaced
		defer func() { err = errors.Join(err, replaced.Close()) }()
	}
	return adjust(restored.DB, replaced)
}

// moveStore moves the format first and the store last, so that neither folder looks whole in between.
func moveStore(from, to string) error {
	for _, name := range []string{formatFile, witnessFile, storeFolder} {
		if err := rename(filepath.Join(from, name), filepath.Join(to, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// checkRestored keeps a restore that was cut short from passing for a new, empty instance.
func checkRestored(dir string) error {
	if exists(filepath.Join(dir, restoringFolder)) && !IsInstance(dir) {
		return change.Damaged.Errorf("a restore of the instance in %s was not finished", dir).Hintf("Run millrace restore again.")
	}
	return nil
}
