package catalog

import (
	"math/rand/v2"
	"path/filepath"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// faultyDisk is laid over the server's own code by the fault suite. It keeps what is written in memory until that
// is synced, so that a kill is a loss of power. A file in the instance's folder has it fail syncs, or be full.
type faultyDisk struct {
	vfs.FS
	dir string
}

func (d faultyDisk) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := d.FS.Create(name, category)
	return &cachedFile{File: file, dir: d.dir}, err
}

func (d faultyDisk) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := d.FS.ReuseForWrite(old, name, category)
	return &cachedFile{File: file, dir: d.dir}, err
}

type cachedFile struct {
	vfs.File
	dir   string
	cache []byte
}

func (f *cachedFile) Write(p []byte) (int, error) {
	if exists(filepath.Join(f.dir, "disk-is-full")) {
		return 0, syscall.ENOSPC
	}
	f.cache = append(f.cache, p...)
	return len(p), nil
}

func (f *cachedFile) Sync() error {
	cache := f.cache
	if f.cache = nil; exists(filepath.Join(f.dir, "syncs-fail")) {
		// None, half or all of it may have reached the disk even so.
		_, _ = f.File.Write(cache[:len(cache)*rand.IntN(3)/2])
		return syscall.EIO
	}
	if _, err := f.File.Write(cache); err != nil {
		return err
	}
	return f.File.Sync()
}

func (f *cachedFile) SyncData() error { return f.Sync() }
