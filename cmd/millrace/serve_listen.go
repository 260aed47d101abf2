package main

import (
	"errors"
	"net"
	"syscall"

	"millrace/engine/change"
)

// listeners are the server's ports. http may be nil.
type listeners struct{ postgres, mysql, http net.Listener }

func (l *listeners) open(o serveOptions) (err error) {
	if l.postgres, err = listen("--postgres", o.postgres); err != nil {
		return err
	}
	if l.mysql, err = listen("--mysql", o.mysql); err != nil || o.http == nil {
		return err
	}
	l.http, err = listen("--http", *o.http)
	return err
}

func (l *listeners) close() {
	for _, listener := range []net.Listener{l.postgres, l.mysql, l.http} {
		if listener != nil {
			listener.Close()
		}
	}
}

// reachable returns the host and port by which this machine reaches a listener.
func reachable(addr net.Addr) (host string, port int) {
	tcp := addr.(*net.TCPAddr)
	if tcp.IP.IsUnspecified() {
		return "127.0.0.1", tcp.Port
	}
	return tcp.IP.String(), tcp.Port
}

func listen(flag, address string) (net.Listener, error) {
	// To net.Listen, no address means every interface, and an unset shell variable should not.
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, change.InvalidArgument.Errorf("cannot listen on %q: it is not a host and a port", address).
			Hintf("Give both, as in %s 127.0.0.1:5000.", flag)
	}
	listener, err := net.Listen("tcp", address)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, change.InUse.Errorf("cannot listen on %s: the port is taken", address).
			Hintf("Stop the program that has it, or give %s another address; port 0 picks a free one.", flag)
	case err != nil:
		return nil, change.InvalidArgument.Errorf("cannot listen on %q: %v", address, err).
			Hintf("Give %s an address of this machine and a port above 1023, as in 127.0.0.1:5000.", flag)
	}
	return listener, nil
}
