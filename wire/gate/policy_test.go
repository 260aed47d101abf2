package gate

import (
	"net"
	"testing"
)

func TestPlaintextPolicy(t *testing.T) {
	remote := &net.TCPAddr{IP: net.ParseIP("192.0.2.1")}
	if (Policy{}).CheckPlaintext(remote) == nil {
		t.Error("another machine may log in without TLS")
	}
	if (Policy{AllowPlaintext: true}).CheckPlaintext(remote) != nil || (Policy{}).CheckPlaintext(&net.TCPAddr{IP: net.IPv6loopback}) != nil {
		t.Error("plain text is refused where it is allowed")
	}
}
