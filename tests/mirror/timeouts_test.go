//go:build slow

package mirror_test

import (
	"testing"

	"millrace/tests/rig"
)

func withShortSenderTimeout(t *testing.T) *pair {
	t.Helper()
	p := newPair(t, setup{source: ownDatabase(t, rig.Setting("wal_sender_timeout", "5s"))})
	p.mirror(keylessTable)
	return p
}

// The source drops a reader that is silent for wal_sender_timeout, and would then send the same transaction again.
func TestReaderStaysConnectedWhileBlockedOrIdle(t *testing.T) {
	t.Parallel()
	p := withShortSenderTimeout(t)
	sender := p.source.Value(`SELECT active_pid` + ourSlot)
	outlastTimeout := func() {
		then := p.source.Value(`SELECT now() + interval '15 s'`)
		p.source.Await(`SELECT now() > '`+then+`'`, "t")
		p.source.Expect(`SELECT active_pid`+ourSlot, sender)
	}

	outlastTimeout()
	p.Expect(`SELECT state, lag_seconds < 10 FROM sys.cdc_subscriptions`, "MIRRORING|1")

	gate := p.closeGate("k")
	p.source.Exec(`INSERT INTO k `+rowsAround("gate", 2_000_000), `TRUNCATE k`)
	gate.awaitArrival()
	outlastTimeout()
	gate.open()
	p.level()
}

func TestSilentSourceIsNoticed(t *testing.T) {
	t.Parallel()
	p := withShortSenderTimeout(t)
	noRefresh := p.forbidRefresh("k")

	// Stalled must not look like idle.
	p.sourceNet.Stall()
	p.write("unheard")
	p.Await(`SELECT state, lag_seconds > 5 FROM sys.cdc_subscriptions`, "RECONNECTING|1")
	p.sourceNet.Resume()
	p.level()

	p.sourceNet.Abandon()
	p.write("unheard again")
	p.level()
	noRefresh()
}

// The abandoned connection's transaction stays open on the target, with its locks.
func TestSilentTargetIsNoticed(t *testing.T) {
	t.Parallel()
	p := withShortSenderTimeout(t)
	noRefresh := p.forbidRefresh("k")
	gate := p.closeGate("k")
	p.write("gate")
	gate.awaitArrival()
	p.targetNet.Abandon()
	gate.open()
	p.level()
	noRefresh()
}

func TestSilenceDuringACopyIsNoticed(t *testing.T) {
	t.Parallel()
	p := withShortSenderTimeout(t)
	p.source.Exec(`INSERT INTO k ` + rowsAround("halfway", 100_000))
	p.level()
	hold := p.sourceNet.HoldData("halfway")
	p.Exec(onTables("flag_for_refresh", "k"))
	hold.Await()
	p.sourceNet.Abandon()
	p.level()
}
