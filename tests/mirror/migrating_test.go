package mirror_test

import (
	"os"
	"strings"
	"testing"
)

func TestACancelledVerifyLeavesNothingBehind(t *testing.T) {
	// Each case holds a verify up at one stage. It returns what waits for that, and what clears the way.
	each(t, map[string]func(p *pair) (arrived, release func()){
		"waiting for its snapshot": func(p *pair) (arrived, release func()) {
			open := p.source.Connect()
			open.Exec(`BEGIN; INSERT INTO k VALUES ('open')`)
			return func() { p.source.Await(`SELECT count(*) FROM pg_replication_slots WHERE temporary`, "1") }, func() { open.Exec(`COMMIT`) }
		},
		"reading the source": func(p *pair) (arrived, release func()) {
			return p.sourceNet.HoldData("middle").Await, p.sourceNet.Resume
		},
		"reading the target": func(p *pair) (arrived, release func()) {
			return p.targetNet.HoldData("middle").Await, p.targetNet.Resume
		},
	}, func(t *testing.T, holdUp func(p *pair) (arrived, release func())) {
		p := newPair(t, setup{source: ownDatabase(t)})
		p.mirror(keylessTable, `INSERT INTO k `+rowsAround("middle", 10_000))
		notRefreshed := p.forbidRefresh("k")
		arrived, release := holdUp(p)
		var said strings.Builder
		command := p.Command("sql", "-c", `EXEC sp_cdc_verify 'FINANCE', @repair = 1`)
		command.Stderr = &said
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		arrived()
		if err := command.Process.Signal(os.Interrupt); err != nil || command.Wait() == nil || !strings.Contains(said.String(), "cancel") {
			t.Fatalf("the command was not cancelled: %v\n%s", err, &said)
		}
		release()

		p.write("after")
		p.level()
		notRefreshed()
		const idle = `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND backend_xmin IS NOT NULL AND pid <> pg_backend_pid()`
		p.source.Super.Await(`SELECT count(*) FROM pg_replication_slots WHERE temporary`, "0")
		p.source.Super.Await(idle, "0")
		p.target.Super.Await(idle, "0")
		p.ExpectVerified("FINANCE")
	})
}

func TestCutoverHoldsUpOnlyItsOwnSubscription(t *testing.T) {
	t.Parallel()
	p := newPair(t, setup{})
	p.mirror(keylessTable, `CREATE INDEX by_v ON k (v)`)
	p.target.Super.Exec(`
		CREATE FUNCTION pass_gate() RETURNS event_trigger LANGUAGE plpgsql SET lock_timeout = 0 AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); END';
		CREATE EVENT TRIGGER gate ON ddl_command_start WHEN TAG IN ('CREATE INDEX') EXECUTE FUNCTION pass_gate()`, `SELECT pg_advisory_lock(1)`)
	g := gate{p.target}
	cutOver := p.Begin(`EXEC sp_cdc_cutover 'FINANCE'`)
	g.awaitArrival()

	dropped := p.Begin(drop)
	p.Exec(`EXEC sp_cdc_add_subscription 'OTHER', 'shop', 'reports'; EXEC sp_cdc_map_table 'OTHER', 'public.k', 'public.other';
		EXEC sp_cdc_start_mirror 'OTHER'; EXEC sp_cdc_wait 'OTHER'`)
	p.target.Super.Expect(`SELECT v FROM other`, "copied")
	p.Expect(state, "INACTIVE")

	g.open()
	for _, outcome := range []func() error{cutOver, dropped} {
		if err := outcome(); err != nil {
			t.Fatal(err)
		}
	}
	p.target.Super.Expect(`SELECT indexname FROM pg_indexes WHERE tablename = 'k'`, "by_v")
}
