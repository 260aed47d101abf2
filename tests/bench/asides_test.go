package bench_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// addAside reports a figure of each round, of which the highest is the worst.
func addAside[T cmp.Ordered](name string, all []T, show func(T) string) {
	asides.add(name, show(median(all)), show(slices.Max(all)))
}

// BenchmarkGrowth catches up with a backlog, and with one ten times its size.
func BenchmarkGrowth(b *testing.B) {
	w := tpcb(scaled(15_000))
	s := newStage(b, w.schema, w.fill)
	f := s.addMillrace()
	sized := func(times int) side {
		return side{run: func() sample {
			s.settle(w.reset...)
			s.write(times*w.transactions, w.body)
			return s.catchUp(f)
		}}
	}
	samples := takeTurns(func() {}, sized(1), sized(10))
	addAside("Time for ten times "+w.title, ratios(samples[1], samples[0]), func(r float64) string { return fmt.Sprintf("%.1f times", r) })
	addAside("Peak memory for that", figures(samples[1], func(s sample) int64 { return s.peak }), mebibytes)
	b.ReportMetric(0, "ns/op")
}

// BenchmarkIdle starts an instance whose subscription has nothing to do.
func BenchmarkIdle(b *testing.B) {
	const watched = 5 * time.Second
	w := tpcb(1)
	s := newStage(b, w.schema, "")
	f := s.addMillrace()
	var ready []time.Duration
	var load []float64
	for range *rounds {
		started := time.Now()
		f.start()
		// The server writes this once it takes connections. The rig looks for it too seldom to time that.
		announced, err := os.Stat(filepath.Join(f.millrace.Home, "default", "server.json"))
		must(b, err)
		ready = append(ready, announced.ModTime().Sub(started))

		s.mark()
		f.arrive()
		p := process(f.millrace.PID())
		before := p.cpu(b)
		time.Sleep(watched)
		load = append(load, (p.cpu(b)-before).Seconds()/watched.Seconds())
		f.stop()
	}
	addAside("From start until ready for connections", ready, duration)
	addAside("CPU while idle", load, func(share float64) string { return fmt.Sprintf("%.1f%% of a core", 100*share) })
	b.ReportMetric(0, "ns/op")
}
