//go:build slow

package mysql

import (
	"fmt"
	"strings"
	"testing"

	"millrace/tests/rig"
)

const dumpThreads = "SELECT ID FROM information_schema.PROCESSLIST WHERE COMMAND LIKE 'Binlog Dump%' ORDER BY ID"

// Neither a second reader nor the server's timeout on writes may end a reader's connection.
func TestReadersStayConnected(t *testing.T) {
	onOwn(t, func(p *pair) {
		p.src.Exec("SET GLOBAL net_write_timeout = 1", "CREATE TABLE t (id int PRIMARY KEY, s longtext)")
		p.mirror("t")
		other := rig.StartMillrace(p.t)
		other.Exec(fmt.Sprintf(`EXEC sp_cdc_add_datastore 'src', '%s'; CREATE DATABASE here; EXEC sp_cdc_add_subscription 'S', 'src', 'here';
			EXEC sp_cdc_map_table 'S', 't'; %s`, p.src.SourceURL(), start))
		readers := p.src.Query(dumpThreads)
		if len(readers) != 2 {
			p.t.Fatalf("the readers are %q", readers)
		}
		p.millrace.Freeze()
		for id := range 30 { // more than the sockets hold
			p.src.Exec(fmt.Sprintf("INSERT INTO t VALUES (%d, REPEAT('x', 1000000))", id))
		}
		p.src.Exec("DO SLEEP(4)")
		p.millrace.Thaw()
		p.same("SELECT COUNT(*) FROM t")
		other.Exec(wait)
		p.src.Expect(dumpThreads, readers...)
	})
}

func TestLostCommitReplyRepeatsNothing(t *testing.T) {
	onEach(t, func(p *pair) {
		const noTransactionOpen = "\x00\x00\x00\x02\x00\x00\x00" // an OK packet
		link := p.route("dst", p.dst.Server, p.dst.TargetURL())
		p.src.Exec("CREATE TABLE k (n int)")
		p.mirror("k")
		reply := link.HoldData(noTransactionOpen)
		p.src.Exec("INSERT INTO k VALUES (1)")
		reply.Await()
		p.dst.Expect("SELECT * FROM k", "1")
		link.Cut()
		p.src.Exec("INSERT INTO k VALUES (2)")
		p.same("SELECT * FROM k ORDER BY n")
		p.copies(1)
	})
}

func TestWaitForASnapshotIsShown(t *testing.T) {
	t.Parallel()
	p := newPair(t, rig.StartMySQL(t, rig.MySQL, "--gtid-mode=OFF"), rig.SharedMySQL(t, rig.MySQL))
	p.src.Exec(createT, "INSERT INTO t VALUES (1, 1)")
	reader, done := p.src.Connect(), make(chan error, 1)
	id := reader.Value("SELECT CONNECTION_ID()")
	go func() { done <- reader.Try("SELECT SLEEP(600) FROM t") }()
	p.src.Await("SELECT STATE FROM information_schema.PROCESSLIST WHERE ID = "+id, "User sleep")
	p.Exec(p.mapping("t") + "; EXEC sp_cdc_start_mirror 'S'")
	rig.Await(t, func() error {
		if activity := p.Query("SELECT activity FROM sys.cdc_subscriptions")[0]; !strings.Contains(activity, "long statement") {
			return fmt.Errorf("the activity is %q", activity)
		}
		return nil
	})
	p.src.Exec("KILL QUERY " + id)
	if err := <-done; err != nil && !strings.Contains(err.Error(), "interrupted") {
		t.Fatal(err)
	}
	p.same(allOfT)
}
