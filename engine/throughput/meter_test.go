package throughput

import (
	"math/rand"
	"testing"
	"time"
)

func TestAMeterAgreesWithAFullRecord(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	start := time.Unix(1_700_000_000, 5e8)
	var m Meter
	record := map[int64]int64{}
	for now := start; now.Sub(start) < time.Hour; {
		longest := []time.Duration{time.Second, time.Second, 5 * time.Second, 3 * time.Minute}[random.Intn(4)]
		now = now.Add(time.Duration(random.Int63n(int64(longest))))
		rows := random.Int63n(100)
		m.Add(now, rows, 2*rows)
		record[now.Unix()] += rows

		samples := m.Recent(start, now)
		if want := min(Seconds, now.Unix()-start.Unix()); int64(len(samples)) != want {
			t.Fatalf("after %v there are %d samples, want %d", now.Sub(start), len(samples), want)
		}
		for i, got := range samples {
			second := now.Unix() - int64(len(samples)-i)
			if want := (Sample{time.Unix(second, 0), record[second], 2 * record[second]}); got != want {
				t.Fatalf("after %v, sample %d is %v, want %v", now.Sub(start), i, got, want)
			}
		}
	}
}
