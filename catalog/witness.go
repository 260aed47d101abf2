package catalog

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Pebble takes damage in its newest write-ahead log for a torn tail, and drops all that follows,
// unless later records prove that the place had been synced. After large records they often
// cannot. So each sync is noted outside the log, in the witness file.
//
// That file is never synced itself. A crash can only leave it behind the truth, or empty.
const witnessFile = "synced"

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// testimony says that a write-ahead log was synced up to Size, with this checksum.
type testimony struct {
	Log  uint64
	Size int64
	CRC  uint32
}

// checkWitness fails if the write-ahead log has lost anything that was synced.
func checkWitness(dir string) error {
	text, err := os.ReadFile(filepath.Join(dir, witnessFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var synced testimony
	if len(text) != binary.Size(synced) {
		return nil
	}
	if _, err := binary.Decode(text, binary.BigEndian, &synced); err != nil {
		return err
	}
	log, err := os.Open(filepath.Join(dir, storeFolder, fmt.Sprintf("%06d.log", synced.Log)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil // it has gone into a table file
	} else if err != nil {
		return err
	}
	defer log.Close()
	sum := crc32.New(castagnoli)
	if _, err := io.CopyN(sum, log, synced.Size); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if sum.Sum32() != synced.CRC {
		return fmt.Errorf("%s has changed since it was written", log.Name())
	}
	return nil
}

// witnessedFS tells the witness of each sync of a write-ahead log.
type witnessedFS struct {
	vfs.FS
	// dir has the live logs. A backup gets copies of them.
	dir     string
	witness *os.File
}

func (w witnessedFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := w.FS.Create(name, category)
	return w.watch(name, file), err
}

func (w witnessedFS) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := w.FS.ReuseForWrite(old, name, category)
	return w.watch(name, file), err
}

func (w witnessedFS) Unwrap() vfs.FS { return w.FS }

func (w witnessedFS) watch(name string, file vfs.File) vfs.File {
	number, err := strconv.ParseUint(strings.TrimSuffix(filepath.Base(name), ".log"), 10, 64)
	if file == nil || err != nil || filepath.Dir(name) != w.dir {
		return file
	}
	return &witnessedLog{file, w.witness, testimony{Log: number}}
}

// witnessedLog is written from its start, and synced, by one goroutine at a time.
type witnessedLog struct {
	vfs.File
	witness *os.File
	written testimony
}

func (l *witnessedLog) Write(p []byte) (int, error) {
	// Write may change p.
	l.written.Size, l.written.CRC = l.written.Size+int64(len(p)), crc32.Update(l.written.CRC, castagnoli, p)
	return l.File.Write(p)
}

func (l *witnessedLog) Sync() error     { return l.testify(l.File.Sync()) }
func (l *witnessedLog) SyncData() error { return l.testify(l.File.SyncData()) }

func (l *witnessedLog) testify(syncErr error) error {
	if syncErr != nil {
		return syncErr
	}
	return binary.Write(io.NewOffsetWriter(l.witness, 0), binary.BigEndian, l.written)
}
