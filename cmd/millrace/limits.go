package main

import (
	"math"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"millrace/engine/change"
	"millrace/wire/gate"
	"millrace/wire/session"
)

const (
	// minQueryMemory is more than an idle server takes.
	minQueryMemory = 64 << 20
	// A message must have room for what drivers ask as they connect, and MySQL's clients take none over 1 GiB.
	minMessage, maxMessage = 64 << 10, 1 << 30
	// ownFiles is what the store and the connections to datastores may need.
	ownFiles = 2000
)

// limitOptions are the flags that say who may connect, and bound what clients can take.
type limitOptions struct {
	session.Limits
	gate.Policy
	queryMemory, messageSize string
}

func defaultLimits() limitOptions {
	o := limitOptions{Limits: session.DefaultLimits, Policy: gate.DefaultPolicy}
	o.Connections = min(o.Connections, affordableConnections())
	o.queryMemory, o.messageSize = spellSize(o.QueryMemory), spellSize(int64(o.MaxMessage))
	return o
}

func spellSize(bytes int64) string {
	return strings.NewReplacer(".0 ", "", " ", "").Replace(humanize.IBytes(uint64(bytes)))
}

// affordableConnections leaves the store its files: without one, it stops the server.
func affordableConnections() int {
	var files syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) != nil {
		return math.MaxInt32
	}
	return int(min(files.Cur-min(files.Cur/2, ownFiles), math.MaxInt32))
}

func (o *limitOptions) register(cmd *cobra.Command) {
	flags, d := cmd.Flags(), defaultLimits()
	flags.BoolVar(&o.AllowPlaintext, "allow-plaintext", false, "let other machines connect without TLS")
	flags.IntVar(&o.Connections, "max-connections", d.Connections, "the `number` of clients that may be logged in")
	flags.StringVar(&o.messageSize, "max-message-size", d.messageSize, "the `size` of the largest message from a client")
	flags.StringVar(&o.queryMemory, "max-query-memory", d.queryMemory, "the `size` of the server's heap at which queries are cancelled")
	flags.DurationVar(&o.LoginTimeout, "max-login-time", d.LoginTimeout, "the `time` that a client has to log in")
	flags.DurationVar(&o.LoginDelay, "max-login-delay", d.LoginDelay, "the `time` to which the wait after a failed login grows; 0 is no wait")
	flags.DurationVar(&o.Stall, "max-stall-time", d.Stall, "the `time` that a client may leave results unread or a transaction idle; 0 is no limit")
	flags.DurationVar(&o.Transaction, "max-transaction-time", d.Transaction, "the `time` that a query, cursor or transaction may stay open; 0 is no limit")
}

func (o limitOptions) parse() (_ session.Limits, _ gate.Policy, err error) {
	message, err := parseSize("--max-message-size", o.messageSize)
	if err == nil {
		o.QueryMemory, err = parseSize("--max-query-memory", o.queryMemory)
	}
	switch refuse := change.InvalidArgument.Errorf; {
	case err != nil:
	case message < minMessage || message > maxMessage:
		err = refuse("--max-message-size cannot be %q", o.messageSize).Hintf("Give %s to %s.", spellSize(minMessage), spellSize(maxMessage))
	case o.QueryMemory < minQueryMemory:
		err = refuse("--max-query-memory cannot be %q", o.queryMemory).Hintf("Give %s or more.", spellSize(minQueryMemory))
	case o.Connections < 1 || o.Connections > affordableConnections():
		err = refuse("--max-connections cannot be %d", o.Connections).
			Hintf("Give 1 to %d, which leaves the store the files that it needs; ulimit -n raises that.", affordableConnections())
	case o.LoginTimeout <= 0:
		err = refuse("--max-login-time cannot be %v", o.LoginTimeout).Hintf("Give a time such as 30s.")
	case min(o.Stall, o.Transaction, o.LoginDelay) < 0:
		err = refuse("--max-stall-time, --max-transaction-time and --max-login-delay cannot be negative").Hintf("Give a time such as 90s or 2h, or 0 to do without.")
	}
	o.MaxMessage = int(message)
	return o.Limits, o.Policy, err
}
