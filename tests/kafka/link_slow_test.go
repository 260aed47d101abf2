//go:build slow

package kafka_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// One transaction takes the broker longer than it may stay silent.
func TestASlowBrokerIsNotASilentOne(t *testing.T) {
	t.Parallel()
	f, source, b := newCounters(t)
	f.configure(orders, "max.message.bytes", "20000")
	f.Exec(end + start + wait)
	b.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		b.SleepControl(func() { time.Sleep(time.Second) })
		return nil, nil, false
	})
	source.Exec(`INSERT INTO orders SELECT generate_series(1, 20), 0, repeat('x', 15000)`)
	f.Exec(wait)
	f.expectEachOnce(source, "orders")
	f.Expect(`SELECT COUNT(*) FROM sys.cdc_events WHERE message LIKE '%has not answered%'`, "0")
}
