package catalog

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"

	"millrace/engine/change"
)

// FormatVersion is the layout of the instance folder that this build reads and writes.
const FormatVersion = 2

const (
	storeFolder = "store"
	formatFile  = "format"
)

// The first byte of a key says who owns it. After those that are exported comes a datastore's id.
const (
	entryKeys    byte = 'c'
	eventKeys    byte = 'e'
	conflictKeys byte = 'r'
	// LogKeys belongs to the change logs.
	LogKeys byte = 'l'
	// DatabaseKeys belongs to the embedded databases.
	DatabaseKeys byte = 'd'
	// RegistryKeys belongs to the ids that the tables of MySQL datastores were given.
	RegistryKeys byte = 'm'
)

// Store is an instance folder that this process has to itself. The catalog and the
// change logs share its one database, so that a single batch can span them.
type Store struct {
	DB      *pebble.DB
	dir     string
	witness *os.File
	lock    *flock.Flock
}

// OpenStore opens the instance in dir, creating it if need be.
func OpenStore(dir string, logger *slog.Logger) (*Store, error) {
	lock, err := lockInstance(dir)
	if err != nil {
		return nil, err
	}
	if err = checkRestored(dir); err == nil {
		err = checkFormat(dir)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	store := &Store{dir: dir, lock: lock}
	if err := store.open(logger); err != nil {
		return nil, errors.Join(change.Damaged.Errorf("cannot open the instance in %s: %v", dir, err).
			Hintf("Check the disk and the folder's permissions. If its files are damaged, put back a copy or set up a new instance."),
			lock.Unlock())
	}
	return store, nil
}

func lockInstance(dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, change.InvalidArgument.Errorf("cannot create the instance folder: %v", err).
			Hintf("Set MILLRACE_HOME to a folder that you may write to.")
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	switch locked, err := lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("lock the instance: %w", err)
	case !locked:
		return nil, change.InUse.Errorf("another server is running on the instance in %s", dir).
			Hintf("Stop it first, or name another instance with -I.")
	}
	return lock, nil
}

func (s *Store) open(logger *slog.Logger) (err error) {
	if err := checkWitness(s.dir); err != nil {
		return err
	}
	if s.witness, err = os.OpenFile(filepath.Join(s.dir, witnessFile), os.O_WRONLY|os.O_CREATE, 0o600); err != nil {
		return err
	}
	opts := StoreOptions(logger)
	opts.FS = witnessedFS{vfs.Default, filepath.Join(s.dir, storeFolder), s.witness}
	if s.DB, err = pebble.Open(filepath.Join(s.dir, storeFolder), opts); err != nil {
		return errors.Join(err, s.witness.Close())
	}
	return nil
}

// Close releases the instance.
func (s *Store) Close() error {
	return errors.Join(s.DB.Close(), s.witness.Close(), s.lock.Unlock())
}

// checkFormat runs before Pebble sees the folder, so a newer instance is left untouched.
func checkFormat(dir string) error {
	path := filepath.Join(dir, formatFile)
	text, err := os.ReadFile(path)
	stamp := func() error { return atomic.WriteFile(path, bytes.NewReader(fmt.Appendln(nil, FormatVersion))) }
	if errors.Is(err, fs.ErrNotExist) {
		return stamp()
	}
	if err != nil {
		return err
	}
	switch version, err := strconv.Atoi(strings.TrimSpace(string(text))); {
	case err != nil || version < 1:
		return change.Damaged.Errorf("%s does not hold a format version", path).
			Hintf("Put that file back from a copy of the instance.")
	case version > FormatVersion:
		return change.NewerFormat.Errorf("the instance in %s has format version %d, and this Millrace reads up to %d", dir, version, FormatVersion).
			Hintf("Run it with the release that wrote it, or a later one.")
	case version < FormatVersion:
		return stamp() // first, so that no earlier release reads what Open migrates
	}
	return nil
}

// IsInstance reports whether a folder holds an instance or a backup.
func IsInstance(dir string) bool {
	return exists(filepath.Join(dir, formatFile)) && exists(filepath.Join(dir, storeFolder))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
