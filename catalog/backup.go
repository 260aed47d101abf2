package catalog

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"

	"github.com/cockroachdb/pebble/v2"
	"github.com/google/uuid"

	"millrace/engine/change"
)

// A backup is an instance folder of its own, in this folder of its instance's.
const backupsFolder = "backups"

var backupName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_-]*$`)

// BackupPath returns where an instance keeps the backup with a name, or nothing if no backup can have that.
func BackupPath(dir, name string) string {
	if !backupName.MatchString(name) {
		return ""
	}
	return filepath.Join(dir, backupsFolder, name)
}

// Backup copies the store as of one moment, and returns the copy's folder. Files that never change are shared by hard links.
func (s *Store) Backup(name string) (string, error) {
	path := BackupPath(s.dir, name)
	if path == "" {
		return "", change.InvalidArgument.Errorf("%q cannot be the name of a backup", name).Hintf("Use letters, digits, '_' and '-'.")
	} else if exists(path) {
		return "", change.AlreadyExists.Errorf("there is already a backup named %s", name).Hintf("Give another @name, or remove %s.", path)
	}
	unfinished := filepath.Join(s.dir, backupsFolder, "."+uuid.NewString())
	err := s.DB.Checkpoint(filepath.Join(unfinished, storeFolder), pebble.WithFlushedWAL())
	if err == nil {
		err = checkFormat(unfinished)
	}
	if err == nil {
		err = rename(unfinished, path)
	}
	if err != nil {
		return "", errors.Join(change.LimitExceeded.Errorf("cannot write the backup: %v", err).Hintf("Check the room on the instance's disk."), os.RemoveAll(unfinished))
	}
	return path, nil
}

// rename lasts through a loss of power.
func rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return syncPath(filepath.Dir(to))
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
