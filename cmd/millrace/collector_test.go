package main

import "testing"

func TestGarbageAllowedForEachHeap(t *testing.T) {
	for _, c := range []struct {
		name          string
		live, scanned int64
		percent       int
		limit         int64
	}{
		{"at the start", 0, 0, 300, 156},
		{"idle", 10, 5, 300, 166},
		{"catching up", 128, 64, 50, 284},
		{"large values", 640, 20, 10, 796},
		{"a large query", 2560, 2560, 90, 5236},
	} {
		if percent, limit := pace(c.live<<20, c.scanned<<20, 20<<20); percent != c.percent || limit>>20 != c.limit {
			t.Errorf("%s: %d%% and %d MiB, want %d%% and %d MiB", c.name, percent, limit>>20, c.percent, c.limit)
		}
	}
}
