package changelog

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"millrace/engine/change"
)

func isSync(op errorfs.Op) bool {
	return op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData || op.Kind == errorfs.OpFileSyncTo
}

func TestTheHeadWaitsForTheSync(t *testing.T) {
	fs := vfs.NewCrashableMem()
	syncing, proceed := make(chan struct{}), make(chan struct{})
	stall := &errorfs.Toggle{Injector: errorfs.InjectorFunc(func(op errorfs.Op) error {
		if isSync(op) {
			syncing <- struct{}{}
			<-proceed
		}
		return nil
	})}
	l := pinnedLog(t, errorfs.Wrap(fs, stall))
	start, w := l.Head().LSN, openWriter(t, l)
	stall.On()
	begin(t, w, 10, note("a"))
	check(t, w.Commit(position(11), 0))
	<-syncing
	stall.Off()
	shown, survived := l.Head(), afterPowerLoss(t, fs).Head()
	close(proceed)
	equal(t, shown.Position.Offset, 1)
	equal(t, survived.Position.Offset, 1)

	check(t, w.Sync())
	equal(t, listed(t, afterPowerLoss(t, fs), start), "[10:1]")
}

const faultVariable = "MILLRACE_TEST_DISK_FAULT"

// A store that cannot be written ends its process, so the test runs itself again to be that process.
func TestAFailedWriteOrSyncAcknowledgesNothing(t *testing.T) {
	if fault := os.Getenv(faultVariable); fault != "" {
		writeUntilTheDiskFails(t, fault)
		return
	}
	for _, fault := range []string{"sync", "write"} {
		t.Chdir(t.TempDir())
		cmd := exec.Command(must(os.Executable()), "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), faultVariable+"="+fault)
		var stderr strings.Builder
		cmd.Stderr = &stderr
		acknowledged, err := cmd.Output()
		if string(acknowledged) != "11 21 " || err == nil || !strings.Contains(stderr.String(), syscall.ENOSPC.Error()) {
			t.Fatalf("a failed %s acknowledged %q and ended with %v:\n%s", fault, acknowledged, err, &stderr)
		}
		// What was written but not synced may have survived, and is then whole.
		want := map[string]string{"sync": "[10:1 20:1 30:1]", "write": "[10:1 20:1]"}[fault]
		t.Run(fault, func(t *testing.T) {
			equal(t, listed(t, openLog(t, vfs.Default), change.LSN{Epoch: 1, Counter: 1}), want)
		})
	}
}

func writeUntilTheDiskFails(t *testing.T, fault string) {
	full := &errorfs.Toggle{Injector: errorfs.InjectorFunc(func(op errorfs.Op) error {
		if fault == "sync" && isSync(op) || fault == "write" && op.Kind == errorfs.OpFileWrite {
			return syscall.ENOSPC
		}
		return nil
	})}
	w := openWriter(t, pinnedLog(t, errorfs.Wrap(vfs.Default, full)))
	for _, offset := range []change.Offset{10, 20, 30} {
		if offset == 30 {
			full.On()
		}
		commit(t, w, offset, note("a"))
		fmt.Print(w.log.Head().Position.Offset, " ")
	}
}

// rewrite edits the newest of the store's files that has this extension.
func rewrite(t *testing.T, fs vfs.FS, extension string, edit func([]byte) []byte) {
	t.Helper()
	names := slices.DeleteFunc(must(fs.List(storeDir)), func(name string) bool { return !strings.HasSuffix(name, extension) })
	path := fs.PathJoin(storeDir, slices.Max(names))
	file := must(fs.Open(path))
	data := must(io.ReadAll(file))
	check(t, file.Close())
	file = must(fs.Create(path, vfs.WriteCategoryUnspecified))
	must(file.Write(edit(data)))
	check(t, file.Close())
}

func flip(data []byte, marker string) []byte {
	data[bytes.Index(data, []byte(marker))] ^= 1
	return data
}

func TestATornTailIsDroppedAndDamageFurtherBackIsAnError(t *testing.T) {
	disk := vfs.NewCrashableMem()
	// The first write-ahead log of a new store is in a format that cannot tell the two apart.
	check(t, must(pebble.Open(storeDir, storeOptions(disk))).Close())
	l := pinnedLog(t, disk)
	start, w := l.Head().LSN, openWriter(t, l)
	commit(t, w, 10, note("the oldest"))
	commit(t, w, 20, note(strings.Repeat("x", 40<<10))) // Pebble tells the two apart by its later 32 KiB blocks
	commit(t, w, 30, note("the newest"))

	for name, tear := range map[string]func([]byte) []byte{
		"cut short": func(wal []byte) []byte { return wal[:bytes.Index(wal, []byte("the newest"))] },
		"zeroed":    func(wal []byte) []byte { clear(wal[bytes.Index(wal, []byte("the newest")):]); return wal },
		"garbled":   func(wal []byte) []byte { return flip(wal, "the newest") },
	} {
		t.Run(name, func(t *testing.T) {
			fs := disk.CrashClone(vfs.CrashCloneCfg{})
			rewrite(t, fs, ".log", tear)
			l := openLog(t, fs)
			equal(t, l.Head().Position.Offset, 21)
			commit(t, openWriter(t, l), 30, note("sent"), note("again"))
			equal(t, listed(t, l, start), "[10:1 20:1 30:2]")
		})
	}

	fs := disk.CrashClone(vfs.CrashCloneCfg{})
	rewrite(t, fs, ".log", func(wal []byte) []byte { return flip(wal, "the oldest") })
	_, err := pebble.Open(storeDir, storeOptions(fs))
	if !pebble.IsCorruptionError(err) {
		t.Fatalf("opening a damaged log gave %v", err)
	}
}

func TestDamageInATableFileIsAnError(t *testing.T) {
	disk := vfs.NewCrashableMem()
	l := pinnedLog(t, disk)
	start := l.Head().LSN
	// Random bytes are stored as they are, and this many get a block of the file to themselves.
	text := make([]byte, 64<<10)
	for i, random := 0, seeded(1); i < len(text); i++ {
		text[i] = byte(random.Uint32())
	}
	commit(t, openWriter(t, l), 10, note(string(text)))
	check(t, l.db.Flush())

	fs := disk.CrashClone(vfs.CrashCloneCfg{})
	rewrite(t, fs, ".sst", func(file []byte) []byte { return flip(file, string(text[1000:1016])) })
	opts := storeOptions(fs)
	opts.EventListener = &pebble.EventListener{DataCorruption: func(pebble.DataCorruptionInfo) {}} // in place of ending the process
	db := must(pebble.Open(storeDir, opts))
	defer db.Close()
	l = must(Open(db, logID))
	_, err := drain(l.Read(start, everyTable), l.Head().LSN)
	equal(t, change.Damaged.Matches(err), true)
}
