package main

import (
	"bufio"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"millrace/tests/rig"
)

func TestStatusWatchesAnInstanceFill(t *testing.T) {
	t.Parallel()
	m := rig.StartMillrace(t)
	equal(t, run(t, m.Command("status")), outcome{stdout: noSubscriptions + "\n\n" + noJobs + "\n"})

	watch := m.Command("status", "--watch", "--url", m.URL("master"))
	stdout := must(watch.StdoutPipe())
	equal(t, watch.Start(), nil)
	defer time.AfterFunc(rig.Patience, func() { stdout.Close() }).Stop()
	lines := bufio.NewReader(stdout)
	await := func(text string) {
		for line := ""; !strings.Contains(line, text); {
			line = must(lines.ReadString('\n'))
		}
	}
	await(noJobs)
	m.Exec(quickDialect)
	m.Exec(`CREATE DATABASE shop; CREATE DATABASE books; USE shop; CREATE TABLE t (id int PRIMARY KEY);
		EXEC sp_cdc_enable_db; EXEC sp_cdc_enable_table 'dbo', 't', @role_name = NULL;
		EXEC sp_cdc_add_subscription 'Finance', 'shop', 'books'; EXEC sp_cdc_map_table 'Finance', 'dbo.t';
		EXEC sp_cdc_start_mirror 'Finance'; EXEC sp_cdc_wait 'Finance'`)
	await("MIRRORING")
	equal(t, watch.Process.Signal(os.Interrupt), nil)
	must(io.ReadAll(lines))
	equal(t, watch.Wait(), nil)

	matches(t, run(t, m.Command("status")).stdout, `^SUBSCRIPTION  SOURCE  TARGET  STATE      LAG +TABLES
Finance       shop    books   MIRRORING  \d+\.\ds +1 active

JOB               DATABASE  STATE
(?s:.*)cdc.shop_cleanup  shop      RUNNING
$`)
}
