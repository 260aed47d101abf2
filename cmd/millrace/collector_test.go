package main

import "testing"

func TestGarbageAllowedForEachSizeOfHeap(t *testing.T) {
	for liveMiB, want := range map[uint64]int{0: 300, 10: 300, 64: 100, 128: 50, 320: 20, 2560: 90} {
		if got := collectorPercent(liveMiB << 20); got != want {
			t.Errorf("with %d MiB live: %d%%, want %d%%", liveMiB, got, want)
		}
	}
}
