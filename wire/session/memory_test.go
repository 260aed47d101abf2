package session

import (
	"context"
	"slices"
	"testing"

	"millrace/engine/change"
)

func TestWhoIsBlamedForMemory(t *testing.T) {
	var blamed []string
	limit := int64(1000)
	w := memoryWatch{limit: &limit, sessions: map[*tenure]*witness{}, ticking: true} // the test does the looking
	join := func(name string, running bool) *tenure {
		s := &tenure{drop: func(*change.Error) { blamed = append(blamed, "drop "+name) }}
		if running {
			s.cancel.Store(new(context.CancelCauseFunc(func(error) { blamed = append(blamed, "cancel "+name) })))
		}
		w.set(s, true)
		return s
	}
	// look finds that heap, of which live is no garbage. The leavers go during the collection.
	look := func(heap, live int64, want string, leavers ...*tenure) {
		t.Helper()
		blamed = nil
		if w.suspects(heap) {
			for _, s := range leavers {
				w.set(s, false)
			}
			w.judge(live)
		}
		if !slices.Equal(blamed, slices.DeleteFunc([]string{want}, func(s string) bool { return s == "" })) {
			t.Fatalf("at %d bytes: got %q, want %q", heap, blamed, want)
		}
	}
	long, greedy := join("long", true), join("greedy", true)
	join("idle", false)
	look(100, 100, "")
	look(2000, 200, "")
	newcomer := join("newcomer", true)
	look(2000, 2000, "cancel greedy")
	look(2000, 2000, "") // it is given time to let go
	w.set(greedy, false)
	w.set(newcomer, false)

	brief := join("brief", true)
	look(100, 100, "")
	look(2000, 2000, "", brief)
	w.set(long, false)
	look(2000, 2000, "drop idle")
}
