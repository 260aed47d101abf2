package main

import (
	"math"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"millrace/engine/change"
	"millrace/wire/session"
)

// minQueryMemory is more than an idle server takes.
const minQueryMemory = 64 << 20

// limitOptions are the flags that bound what clients can take.
type limitOptions struct {
	session.Limits
	queryMemory string
}

func defaultLimits() limitOptions {
	o := limitOptions{Limits: session.DefaultLimits}
	o.Connections = min(o.Connections, affordableConnections())
	o.queryMemory = strings.Replace(humanize.IBytes(uint64(o.QueryMemory)), ".0 ", "", 1)
	return o
}

// affordableConnections leaves the store half of the process's files: without one, it stops the server.
// The other half is for those that have logged in, and as many again that have yet to.
func affordableConnections() int {
	var files syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) != nil {
		return math.MaxInt32
	}
	return int(min(files.Cur/4, math.MaxInt32))
}

func (o *limitOptions) register(cmd *cobra.Command) {
	flags, d := cmd.Flags(), defaultLimits()
	flags.IntVar(&o.Connections, "max-connections", d.Connections, "the `number` of clients that may be logged in")
	flags.StringVar(&o.queryMemory, "max-query-memory", d.queryMemory, "the `size` of the server's heap at which queries are cancelled")
	flags.DurationVar(&o.Stall, "max-stall-time", d.Stall, "the `time` that a client may leave results unread or a transaction idle; 0 is no limit")
	flags.DurationVar(&o.Transaction, "max-transaction-time", d.Transaction, "the `time` that a query, cursor or transaction may stay open; 0 is no limit")
}

func (o limitOptions) parse() (_ session.Limits, err error) {
	switch o.QueryMemory, err = parseSize("--max-query-memory", o.queryMemory); {
	case err != nil:
	case o.QueryMemory < minQueryMemory:
		err = change.InvalidArgument.Errorf("--max-query-memory cannot be %q", o.queryMemory).Hintf("Give %dMiB or more.", minQueryMemory>>20)
	case o.Connections < 1 || o.Connections > affordableConnections():
		err = change.InvalidArgument.Errorf("--max-connections cannot be %d", o.Connections).
			Hintf("Give 1 to %d, a quarter of the files that the process may open; ulimit -n raises that.", affordableConnections())
	case o.Stall < 0 || o.Transaction < 0:
		err = change.InvalidArgument.Errorf("--max-stall-time and --max-transaction-time cannot be negative").Hintf("Give a time such as 90s or 2h, or 0 for no limit.")
	}
	return o.Limits, err
}
