package gate

import (
	"net"
	"strconv"
	"testing"
	"time"

	"millrace/catalog"
)

func TestGuessesWaitTheirTurn(t *testing.T) {
	const ms = time.Millisecond
	throttle, now := throttle{suspects: map[suspect]penalty{}}, time.Unix(1e9, 0)
	turn := func(address, login string, right bool) (time.Duration, error) {
		return throttle.turn(suspectOf(&net.TCPAddr{IP: net.ParseIP(address)}, login), right, DefaultPolicy.LoginDelay, now)
	}
	waits := func(address, login string, right bool, want time.Duration) {
		t.Helper()
		if got, err := turn(address, login, right); got != want || err != nil {
			t.Fatalf("%s from %s waits %v (error: %v), not %v", login, address, got, err, want)
		}
	}
	for _, want := range []int{100, 300, 700, 1500, 3100, 5100, 7100, 9100} {
		waits("2001:db8::1", "ann", false, time.Duration(want)*ms)
	}
	waits("2001:db8::2", "ANN", true, 9100*ms)
	waits("2001:db8::1", "ann", false, 11_100*ms)
	for _, right := range []bool{true, false} {
		if _, err := turn("2001:db8::1", "ann", right); !loginRefused.Matches(err) {
			t.Errorf("behind a long queue, got %v", err)
		}
	}
	waits("2001:db8::1", "bob", true, 0)
	waits("192.0.2.1", "ann", true, 0)
	waits("192.0.2.1", catalog.OwnerLogin, false, 100*ms)
	waits("192.0.2.1", catalog.OwnerLogin, true, 0)

	now = now.Add(12 * time.Second)
	waits("2001:db8::1", "ann", true, 0)
	for i := range 2 * maxSuspects {
		_, _ = turn("192.0.2.2", strconv.Itoa(i), false)
	}
	if len(throttle.suspects) > maxSuspects+1 {
		t.Errorf("%d suspects are remembered", len(throttle.suspects))
	}
	waits("2001:db8::1", "ann", false, 2000*ms)

	now = now.Add(2 * forgiveness)
	waits("2001:db8::1", "ann", false, 100*ms)
}
