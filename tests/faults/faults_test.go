// Package faults breaks Millrace, its servers, its links and its disk in a seeded order, under a steady load.
package faults

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"millrace/tests/rig"
)

var (
	count  = flag.Int("faults", rig.Size(0, 120), "how many faults to spread over all pairs of engines; 0 for one of each between two PostgreSQL servers")
	seed   = flag.Uint64("seed", 1, "what the order of the faults, and the transfers, follow from")
	binary = flag.String("binary", "", "a server with a faulty disk, in place of a build of this checkout")
	only   = flag.String("only", "", "the one fault to inject")
)

// A fault is over when inject returns.
type fault struct {
	name   string
	inject func(*bank, *rand.Rand)
	gap    likelihood
	disk   bool
}

// likelihood says whether Millrace is to report a gap after a fault.
type likelihood int

const (
	never likelihood = iota
	perhaps
	always
)

var faults = []fault{
	{name: "kill", inject: func(b *bank, _ *rand.Rand) { b.Kill(); b.restart() }},
	{name: "stop", inject: func(b *bank, r *rand.Rand) { b.Stop(); b.pass(r.IntN(50)); b.restart() }},
	{name: "crash the source", inject: func(b *bank, _ *rand.Rand) { b.source.crash() }},
	{name: "crash the target", inject: func(b *bank, _ *rand.Rand) { b.target.crash() }},
	{name: "cut a link", inject: func(b *bank, r *rand.Rand) { b.link(r).Cut() }},
	{name: "stall a link", inject: stall},
	{name: "lose a reply", inject: loseReply},
	{name: "fail a sync", inject: func(b *bank, _ *rand.Rand) { b.failDisk("syncs-fail", syscall.EIO) }, disk: true},
	{name: "fill the disk", inject: func(b *bank, _ *rand.Rand) { b.failDisk("disk-is-full", syscall.ENOSPC) }, disk: true},
	{name: "replace a frozen server", inject: replaceFrozen, gap: perhaps},
	{name: "lose the source's log", inject: loseLog, gap: always},
	{name: "restore the target", inject: restoreTarget, gap: perhaps},
}

func (b *bank) link(r *rand.Rand) *rig.Proxy { return []site{b.source, b.target}[r.IntN(2)].net }

func stall(b *bank, r *rand.Rand) {
	link := b.link(r)
	link.Stall()
	if b.pass(r.IntN(100)); r.IntN(2) == 0 {
		link.Cut()
	}
	link.Resume()
}

// loseReply leaves Millrace in doubt whether the target has committed.
func loseReply(b *bank, r *rand.Rand) {
	if b.target.net.HoldReply("COMMIT").Await(); r.IntN(2) == 0 {
		b.Kill()
		defer b.restart()
	}
	b.target.net.Cut()
}

// failDisk ends the server, which must not go on once it cannot tell what its disk holds, and must say why.
func (b *bank) failDisk(how string, cause error) {
	trigger, logged := filepath.Join(b.Home, "default", how), len(b.Log())
	must(b.t, os.WriteFile(trigger, nil, 0o600))
	b.AwaitExit()
	if said := b.Log()[logged:]; !strings.Contains(said, cause.Error()) || !strings.Contains(said, "free or repair the disk") || strings.Contains(said, "panic: ") {
		b.t.Fatalf("the server ended without a clear error for %q:\n%.3000s", cause, said)
	}
	must(b.t, os.Remove(trigger))
	b.restart()
}

// replaceFrozen starts a copy of a suspended machine, and lets the first wake up. That one must give up, though it may yet take changes from the source's slot.
func replaceFrozen(b *bank, r *rand.Rand) {
	first := b.Millrace
	first.Freeze()
	b.Millrace = first.Clone()
	b.source.net.Cut()
	b.restart()
	_, err := b.Try(wait) // what it has to say is heard after the fault
	if first.Thaw(); err == nil {
		first.Await("SELECT state FROM sys.cdc_subscriptions", "FAILED")
	}
	b.pass(20 + r.IntN(100))
	first.Kill()
	must(b.t, os.RemoveAll(first.Home))
}

func loseLog(b *bank, _ *rand.Rand) {
	b.Kill()
	b.source.net.Cut()
	b.pass(10)
	defer b.restart()
	if b.source.postgres {
		rig.Await(b.t, func() error {
			return b.source.Try("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots")
		})
		return
	}
	b.source.Exec("FLUSH BINARY LOGS")
	rig.Await(b.t, func() error {
		if b.source.Exec("PURGE BINARY LOGS BEFORE NOW() + INTERVAL 1 DAY"); len(b.source.Query("SHOW BINARY LOGS")) > 1 {
			return errors.New("the server still needs its old log")
		}
		return nil
	})
}

// restoreTarget takes its tables back together with their bookmark, while Millrace is down or behind its back.
func restoreTarget(b *bank, r *rand.Rand) {
	tables := []string{"accounts", "ledger", "millrace_bookmarks"}
	if b.target.postgres {
		tables[2] = b.target.Value("SELECT oid::regclass FROM pg_class WHERE relname = 'millrace_bookmarks'")
	}
	each := func(sql string) (script string) {
		for i, table := range tables {
			script += fmt.Sprintf(sql+";", table, i)
		}
		return script
	}
	b.Stop()
	b.target.Exec(each("DROP TABLE IF EXISTS saved_%[2]d; CREATE TABLE saved_%[2]d AS SELECT * FROM %[1]s"))
	b.restart()
	b.pass(1 + r.IntN(50))
	b.Exec(wait)
	if r.IntN(2) == 0 {
		b.Stop()
		defer b.restart()
	} else {
		b.Freeze()
		defer b.Thaw()
		b.target.net.Cut()
	}
	rig.Await(b.t, func() error { // it can deadlock with a transaction that the server has yet to end
		return b.target.Try("ROLLBACK; BEGIN;" + each("DELETE FROM %[1]s; INSERT INTO %[1]s SELECT * FROM saved_%[2]d") + "COMMIT")
	})
}

// suffer injects a fault, and sees Millrace through it. Now and then it does not wait, so that the next fault hits a recovery.
func (b *bank) suffer(f fault, r *rand.Rand) (gap bool) {
	if b.pass(r.IntN(20)); f.gap != never {
		b.settle()
	}
	if f.inject(b, r); f.gap == never && r.IntN(4) == 0 {
		return false
	}
	_, err := b.Try(wait)
	refusal, _ := errors.AsType[*rig.Error](err)
	switch {
	case err == nil && f.gap == always:
		b.t.Fatal("no gap was reported")
	case err == nil:
		return false
	case f.gap == never || refusal == nil || refusal.Number != 50015:
		b.t.Fatalf("the subscription did not get over it: %v", err)
	}
	b.audit()
	b.auditor.Lock() // a table that is being copied shows another commit than the rest
	defer b.auditor.Unlock()
	b.Exec([]string{"EXEC sp_cdc_flag_for_refresh 'BANK', '*.*';", "EXEC sp_cdc_verify 'BANK', @repair = 1;"}[r.IntN(2)] + start)
	b.mark()
	return true
}

func TestFaults(t *testing.T) {
	pairs := [][2]string{{"postgres", "postgres"}, {"mariadb", "postgres"}, {"postgres", "mariadb"}, {"mariadb", "mariadb"}}
	server := *binary
	if *count == 0 {
		pairs = pairs[:1]
	} else if server == "" {
		server = buildFaulty(t)
	}
	for i, pair := range pairs {
		t.Run(strings.Join(pair[:], "_to_"), func(t *testing.T) {
			t.Parallel()
			b, r := openBank(t, server, pair[0], pair[1], *seed), rand.New(rand.NewPCG(*seed, uint64(i)))
			deck := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool {
				return f.disk && server == "" || *only != "" && f.name != *only
			})
			total, injected, gaps := cmp.Or(*count/len(pairs), len(deck)), map[string]int{}, map[string]int{}
			for n := 0; n < total && !t.Failed(); n++ {
				if n%len(deck) == 0 {
					r.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
				}
				f := deck[n%len(deck)]
				t.Logf("%d: %s", n+1, f.name)
				if injected[f.name]++; b.suffer(f, r) {
					gaps[f.name]++
				}
			}
			b.settle()
			b.ExpectVerified("BANK")
			if b.audits.Load() < int64(total) {
				t.Errorf("the target was looked at only %d times", b.audits.Load())
			}
			t.Logf("%d transfers and %d audits\ninjected: %v\nreported as a gap: %v", b.made.Load(), b.audits.Load(), injected, gaps)
		})
	}
}
