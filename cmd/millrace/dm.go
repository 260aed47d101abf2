package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"millrace/engine/change"
)

// dmCommand is a command that has the name and the syntax of one of IBM CDC Replication's.
type dmCommand struct {
	name, usage string
	short, long string
	flags       []dmFlag
	run         func(context.Context, *client, dmArgs) error
}

// dmCommands are also named in scripts/link-commands, which links to them.
var dmCommands = []dmCommand{
	reassignTable, readdTable, flagForRefresh, markCapturePoint, park,
	startMirror, endReplication, refresh, getSubscriptionStatus, showEvents,
}

const subscriptionsUsage = "(-A | -s subscription ...)"

var (
	allSubscriptionsFlag = dmFlag{name: "-A", group: scope, doc: "all subscriptions"}
	subscriptionsFlag    = dmFlag{name: "-s", takes: subscriptionList, value: "subscription ...", group: scope, doc: "these subscriptions"}
)

// commandLine returns the arguments, led by the program's name if it was called as a dm command.
func commandLine(argv []string) []string {
	name := filepath.Base(argv[0])
	if slices.ContainsFunc(dmCommands, func(d dmCommand) bool { return d.name == name }) {
		return append([]string{name}, argv[1:]...)
	}
	return argv[1:]
}

func (d dmCommand) command() *cobra.Command {
	cmd := &cobra.Command{
		Use:                d.name,
		Short:              d.short,
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, words []string) error {
			if slices.ContainsFunc(words, d.asksForHelp) {
				return cmd.Help()
			}
			args, err := d.parse(words)
			if err != nil {
				return err
			}
			if args.has("-I") {
				if err := cmd.Root().PersistentFlags().Set(instanceFlag, args.text("-I")); err != nil {
					return err
				}
			}
			return withClient(cmd, args.text("--url"), func(ctx context.Context, c *client) error { return d.run(ctx, c, args) })
		},
	}
	cmd.SetHelpFunc(func(cmd *cobra.Command, _ []string) { d.help(cmd.OutOrStdout()) })
	return cmd
}

func (d dmCommand) help(w io.Writer) {
	fmt.Fprintf(w, "%s\n\nUsage:\n  %s [-I name] %s [-L locale]\n\nOptions:\n", d.long, d.name, d.usage)
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, f := range d.allFlags() {
		if f.instead == "" {
			fmt.Fprintf(columns, "  %s %s\t%s\n", f.name, f.value, f.doc)
		}
	}
	fmt.Fprint(columns, "  -?, --help\tthis help\n")
	columns.Flush()
}

// chosen returns the subscriptions of -s, or else all. It fails if one is unknown, before any is acted on.
func (c *client) chosen(ctx context.Context, args dmArgs) ([]subscription, error) {
	subs, err := c.subscriptions(ctx, args["-s"])
	if err == nil && len(subs) == 0 {
		c.stderr.notice(noSubscriptions)
	}
	return subs, err
}

// each works on every subscription even if one fails, so that one that is broken does not keep the rest from stopping, say.
func (c *client) each(ctx context.Context, subs []subscription, work func(subscription) error) (failed error) {
	for _, sub := range subs {
		err := work(sub)
		switch {
		case err == nil:
		case len(subs) == 1 || ctx.Err() != nil || c.conn.IsClosed():
			return err
		default:
			e := change.Explain(err)
			printError(c.stderr, "millrace: "+sub.name+": "+e.Message, e.Hint)
			failed = errReported
		}
	}
	return failed
}
