package catalog

import (
	"fmt"
	"log/slog"
	"os"

	"github.com/cockroachdb/pebble/v2"
)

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
