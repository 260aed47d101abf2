package gate

import (
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/netip"
	"strings"
	"sync"
	"time"

	"millrace/catalog"
)

const (
	firstPenalty = 100 * time.Millisecond
	// longestQueue is the wait beyond which an attempt is turned away unjudged.
	longestQueue = 10 * time.Second
	// forgiveness is how long a failure is remembered.
	forgiveness = time.Minute
	maxSuspects = 10_000
)

// throttle slows the guessing of passwords. The attempts on one name from one address are answered in turn,
// the right password too, or a guesser would open many connections and take silence for a no.
type throttle struct {
	mu       sync.Mutex
	suspects map[suspect]penalty
	swept    time.Time
}

type suspect struct {
	network netip.Prefix
	login   string
}

type penalty struct {
	last  time.Duration
	until time.Time
}

// Judge returns when the client may be told whether its password was right. After an error it must not be.
func (c *Conn) Judge(login string, right bool) error {
	wait, err := c.gate.throttle.turn(suspectOf(c.peer, login), right, c.gate.LoginDelay, time.Now())
	if err != nil {
		return err
	}
	if wait > 0 {
		select {
		case <-time.After(wait):
		case <-c.ctx.Done():
			return c.ctx.Err()
		}
	}
	if !right {
		slog.Warn("login failed", "protocol", c.protocol, "login", login[:min(len(login), 128)], "peer", c.peer.String())
	}
	return nil
}

func suspectOf(peer net.Addr, login string) suspect {
	s := suspect{login: strings.ToLower(strings.ToUpper(fmt.Sprintf("%.128s", login)))}
	if tcp, ok := peer.(*net.TCPAddr); ok {
		address := tcp.AddrPort().Addr().Unmap()
		s.network, _ = address.Prefix(min(address.BitLen(), 64)) // one IPv6 machine has a whole /64
	}
	return s
}

// turn returns how long the answer has to wait.
func (t *throttle) turn(who suspect, right bool, lastPenalty time.Duration, now time.Time) (time.Duration, error) {
	// The owner's password is random, and nobody may lock the owner's commands out.
	if right && who.login == catalog.OwnerLogin {
		return 0, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	forgiven := func(_ suspect, p penalty) bool { return now.Sub(p.until) > forgiveness }
	if now.Sub(t.swept) > forgiveness {
		maps.DeleteFunc(t.suspects, forgiven)
		t.swept = now
	}
	if _, known := t.suspects[who]; !known && len(t.suspects) >= maxSuspects {
		who.login = "" // a flood of names shares one turn, and pushes nobody's record out
	}
	p := t.suspects[who]
	if forgiven(who, p) {
		p = penalty{until: now}
	}
	wait := max(p.until.Sub(now), 0)
	if wait > longestQueue {
		return 0, loginRefused.Errorf("too many logins from this address have failed").Hintf("Check the password, and try again in %v.", longestQueue)
	}
	if !right {
		p.last = min(max(2*p.last, firstPenalty), lastPenalty)
		wait += p.last
		t.suspects[who] = penalty{p.last, now.Add(wait)}
	}
	return wait, nil
}
