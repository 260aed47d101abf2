package faults

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"millrace/tests/rig"
)

// site is a database on a server of its own, which Millrace reaches through net.
type site struct {
	*rig.Session
	postgres             bool
	schema               string
	sourceURL, targetURL string
	net                  *rig.Proxy
	connect              func() *rig.Session
	crash                func()
}

func newSite(t *testing.T, engine string) site {
	if engine == "postgres" {
		server := rig.StartPostgres(t, rig.OwnIdentity())
		db := server.NewDatabase(t)
		return site{db.Super, true, "public", db.SourceURL(), db.TargetURL(), server.NewProxy(t), db.Connect, func() { server.Crash(t); server.Start(t) }}
	}
	server := rig.StartMySQL(t, rig.Flavor(engine))
	db := server.NewDatabase(t)
	return site{db.Session, false, db.Name, db.SourceURL(), db.TargetURL(), server.NewProxy(t), db.Connect, func() { server.Crash(t); server.Start(t) }}
}

// bank moves money between accounts without pause, and notes each transfer in a table without a key.
type bank struct {
	*rig.Millrace
	t              *testing.T
	source, target site
	// teller is held through each transfer, and auditor through each look at the target.
	teller, auditor sync.Mutex
	// last numbers the transfers that were tried, made counts those that committed, and audits the looks.
	last, made, audits atomic.Int64
	// The change table has all the transfers after since, and no table has been copied after the event copied.
	since, copied string
}

const (
	accounts = 20
	wait     = "EXEC sp_cdc_wait 'BANK', 100"
	start    = "EXEC sp_cdc_start_mirror 'BANK';" + wait
	// balanced holds after every transfer, and nowhere inside one.
	balanced = `SELECT (SELECT SUM(balance) FROM accounts), (SELECT SUM(balance * id) FROM accounts) - (SELECT COALESCE(SUM(amount * (payee - payer)), 0) FROM ledger)`
)

func openBank(t *testing.T, binary, from, to string, seed uint64) *bank {
	b := &bank{Millrace: rig.StartBinary(t, binary), t: t, source: newSite(t, from), target: newSite(t, to)}
	b.Client = b.Connect(rig.MySQLProtocol)
	application := b.source.connect()
	application.Exec("CREATE TABLE accounts (id int PRIMARY KEY, balance int NOT NULL)", "CREATE TABLE ledger (n int, payer int, payee int, amount int)")
	for id := range accounts {
		application.Exec(fmt.Sprintf("INSERT INTO accounts VALUES (%d, 0)", id))
	}
	b.Exec(fmt.Sprintf(`EXEC sp_cdc_add_datastore 'src', '%s'; EXEC sp_cdc_add_datastore 'dst', '%s'; EXEC sp_cdc_add_subscription 'BANK', 'src', 'dst';
		EXEC sp_cdc_map_table 'BANK', '%s.*', '%s.*'; USE src; EXEC sp_cdc_enable_db;
		EXEC sp_cdc_enable_table '%[3]s', 'ledger', @role_name = NULL, @capture_instance = 'ledger';`,
		b.source.net.Route(b.source.sourceURL), b.target.net.Route(b.target.targetURL), b.source.schema, b.target.schema) + start)
	b.mark()

	r, reader := rand.New(rand.NewPCG(seed, 1)), b.target.connect()
	b.repeat(4*time.Millisecond, &b.teller, func() {
		payer, payee, amount := r.IntN(accounts), r.IntN(accounts), 1+r.IntN(100)
		if application.Try(fmt.Sprintf(`BEGIN; UPDATE accounts SET balance = balance - %d WHERE id = %d; INSERT INTO ledger VALUES (%d, %[2]d, %[4]d, %[1]d);
			UPDATE accounts SET balance = balance + %[1]d WHERE id = %[4]d; COMMIT`, amount, payer, b.last.Add(1), payee)) != nil {
			application.Close() // the source is down
		} else {
			b.made.Add(1)
		}
	})
	b.repeat(25*time.Millisecond, &b.auditor, func() {
		if rows, err := reader.TryQuery(balanced); err != nil {
			reader.Close() // the target is down
		} else if b.audits.Add(1); rows[0] != "0|0" && !t.Failed() {
			t.Errorf("the target's books are out by %s", rows[0])
		}
	})
	return b
}

// repeat runs work at a pace, until the test ends.
func (b *bank) repeat(pace time.Duration, turn *sync.Mutex, work func()) {
	var running sync.WaitGroup
	b.t.Cleanup(running.Wait)
	running.Go(func() {
		for ticks := time.Tick(pace); b.t.Context().Err() == nil; <-ticks {
			turn.Lock()
			work()
			turn.Unlock()
		}
	})
}

// pass returns once some more transfers have committed.
func (b *bank) pass(transfers int) {
	goal := b.made.Load() + int64(transfers)
	rig.Await(b.t, func() error {
		if b.made.Load() < goal {
			return fmt.Errorf("the source has not committed %d transfers", goal)
		}
		return nil
	})
}

const lastCopy = "SELECT COALESCE(MAX(event_id), 0) FROM sys.cdc_events WHERE (message LIKE 'copied %' OR message LIKE 'repaired %')"

// mark begins a stretch in which nothing may be lost. A copy would make up for that, and so hide it.
func (b *bank) mark() {
	b.since, b.copied = strconv.FormatInt(b.last.Load(), 10), b.Query(lastCopy)[0]
}

// settle stops the transfers, and checks that the target and the change table have each once.
func (b *bank) settle() {
	b.t.Helper()
	b.teller.Lock()
	defer b.teller.Unlock()
	b.Exec(wait)
	const transfers = "SELECT COUNT(*), COUNT(DISTINCT n), COALESCE(MAX(n), 0), COALESCE(SUM(amount), 0) FROM "
	for _, query := range []string{"SELECT id, balance FROM accounts ORDER BY id", transfers + "ledger"} {
		b.target.Expect(query, b.source.Query(query)...)
	}
	b.Expect(transfers+"src.cdc.ledger_CT WHERE n > "+b.since, b.source.Query(transfers+"ledger WHERE n > "+b.since)...)
	b.Expect(lastCopy+" AND event_id > "+b.copied, "0")
}

// audit checks what must hold even across a gap. It comes before the copy that would hide a fault.
func (b *bank) audit() {
	b.t.Helper()
	if books := b.target.Value(balanced); books != "0|0" {
		b.t.Fatalf("the target's books are out by %s", books)
	}
	const repeats = "SELECT COUNT(*) - COUNT(DISTINCT n) FROM "
	b.target.Expect(repeats+"ledger", "0")
	b.Expect(repeats+"src.cdc.ledger_CT", "0")
}

// restart needs the server to have ended.
func (b *bank) restart() {
	b.Start()
	b.Client = b.Connect(rig.MySQLProtocol)
}
