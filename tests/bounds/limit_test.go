//go:build slow

package bounds_test

import (
	"fmt"
	"testing"
)

func TestTheLogsLimit(t *testing.T) {
	const (
		limit = 8 << 20
		// slack is for what is on its way to the log when the limit is looked at.
		slack = 2 << 20
		// few is the rows of a quarter of the limit.
		few = limit / 4 / rowBytes
	)
	onEachEngine(t, 1_000_000, func(p *pair, many int) {
		p.source.Exec(`CREATE TABLE t (id int PRIMARY KEY, v text)`)
		p.mirror()
		rows := 0
		pausesAt := func(name string, transactions ...int) {
			p.Restart() // pauses that follow each other closely share an event
			p.step(name, func() {
				p.Exec(`EXEC sp_cdc_end_replication 'S'`)
				seen := p.Query(`SELECT max(event_id) FROM sys.cdc_events`)[0]
				for _, n := range transactions {
					p.fill(rows, n)
					rows += n
				}
				p.Await(`SELECT count(*) > 0 FROM sys.cdc_events WHERE message LIKE 'capture is paused%' AND event_id > `+seen, "1")
				p.Expect(fmt.Sprintf(`SELECT state, log_bytes < %d, log_held_by FROM sys.cdc_datastores WHERE name = 'src'`, limit+slack), "PAUSED|1|S")
				p.Exec(`EXEC sp_cdc_start_mirror 'S'`)
				p.wait()
			})
			p.expectSame("id, v", rows)
		}
		pausesAt("among small ones", few, few, few, few, few, few, few, few)
		pausesAt("inside a huge one", few, many, few)
		p.expectCopies(1)
	}, "--max-log-size", fmt.Sprint(limit))
}
