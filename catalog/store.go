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

const storeFolder = "store"

// The first byte of a key says who owns it.
const (
	entryKeys    byte = 'c'
	eventKeys    byte = 'e'
	conflictKeys byte = 'r'
	// LogKeys belongs to the change logs.
	LogKeys byte = 'l'
	// DatabaseKeys belongs to the embedded databases.
	DatabaseKeys byte = 'd'
	// RegistryKeys is followed by a MySQL datastore's id.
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
	if err := store.open(dir, logger); err != nil {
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

func (s *Store) open(dir string, logger *slog.Logger) (err error) {
	if err := checkWitness(dir); err != nil {
		return err
	}
	if s.witness, err = os.OpenFile(filepath.Join(dir, witnessFile), os.O_WRONLY|os.O_CREATE, 0o600); err != nil {
		return err
	}
	opts := StoreOptions(logger)
	opts.FS = witnessedFS{vfs.Default, filepath.Join(dir, storeFolder), s.witness}
	if s.DB, err = pebble.Open(filepath.Join(dir, storeFolder), opts); err != nil {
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
	path := filepath.Join(dir, "format")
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

// StoreOptions returns the settings of an instance's database.
func StoreOptions(logger *slog.Logger) *pebble.Options {
	opts := &pebble.Options{
		// Named, so that upgrading Pebble never changes the files unasked.
		FormatMajorVersion: pebble.FormatValueSeparation,
		CacheSize:          32 << 20,
		MemTableSize:       16 << 20,
		// Most of the log is deleted soon after it is written; compacting it early is waste.
		L0CompactionThreshold: 8,
		L0StopWritesThreshold: 200,
		Logger:                storeLogger{logger},
		// By default Pebble exits. The reader gets an error too, which stops only what needs that file.
		EventListener: &pebble.EventListener{DataCorruption: func(info pebble.DataCorruptionInfo) {
			logger.Error("a file of the store is damaged", "file", info.Path, "detail", info.Details)
		}},
	}
	opts.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionFastest })
	return opts
}

type storeLogger struct{ *slog.Logger }

func (l storeLogger) Infof(format string, args ...any) {
	l.Debug("store", "detail", fmt.Sprintf(format, args...))
}

func (l storeLogger) Errorf(format string, args ...any) {
	l.Error("store", "detail", fmt.Sprintf(format, args...))
}

// Fatalf is how Pebble reports a failed write or fsync. Nothing after the last good sync
// was acknowledged, so exiting loses nothing; going on could.
func (l storeLogger) Fatalf(format string, args ...any) {
	l.Error("the store cannot be written; free or repair the disk and start again", "detail", fmt.Sprintf(format, args...))
	os.Exit(1)
}
