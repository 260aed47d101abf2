package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"millrace/engine/change"
	"millrace/engine/replicate"
)

const endPollInterval = 200 * time.Millisecond

var positionFlag = dmFlag{name: "-p", doc: "an end at a log position", instead: "Give -t a time, or leave both out to end with what the source has committed now."}

func endTimeFlag(needs string) dmFlag {
	return dmFlag{name: "-t", takes: phrase, value: "time", needs: needs, doc: "the time of that end, as 2030-01-31 18:00, in UTC unless it has an offset (default now)"}
}

// scheduledEnd is empty unless the flag that asks for one was given.
func scheduledEnd(args dmArgs, flag string) argument {
	if !args.has(flag) {
		return argument{}
	}
	return argument{"scheduled_end", cmp.Or(args.text("-t"), "now")}
}

var startMirror = dmCommand{
	name: "dmstartmirror", usage: "[-c | -n [-t time] [-w | -nw]] " + subscriptionsUsage,
	short: "Start subscriptions",
	long:  "Starts subscriptions, which copy their flagged tables and then follow the source.",
	flags: []dmFlag{
		allSubscriptionsFlag, subscriptionsFlag,
		{name: "-c", group: mode, doc: "mirror until ended (the default)"},
		{name: "-n", group: mode, doc: "mirror until a scheduled end"},
		endTimeFlag("-n"), positionFlag,
		{name: "-w", group: waiting, needs: "-n", doc: "wait for that end, and fail if a subscription does (the default)"},
		{name: "-nw", group: waiting, needs: "-n", doc: "return once started"},
	},
	run: func(ctx context.Context, c *client, args dmArgs) error {
		subs, err := c.chosen(ctx, args)
		if err != nil {
			return err
		}
		var started []subscription
		failed := c.each(ctx, subs, func(s subscription) error {
			err := c.call(ctx, "sp_cdc_start_mirror", argument{"subscription", s.name}, scheduledEnd(args, "-n"))
			if err == nil {
				started = append(started, s)
			}
			return err
		})
		if !args.has("-n") || args.has("-nw") || failed != nil && !errors.Is(failed, errReported) {
			return failed
		}
		err = c.each(ctx, started, func(s subscription) error { return c.awaitEnd(ctx, s.name) })
		if errors.Is(err, errInterrupted) {
			return errInterrupted.Hintf("Replication goes on to its scheduled end. dmendreplication ends it sooner.")
		}
		return cmp.Or(err, failed)
	},
}

// awaitEnd polls, since no procedure waits for an end at a given time.
func (c *client) awaitEnd(ctx context.Context, name string) error {
	for last := (subscription{}); ; {
		subs, err := c.subscriptions(ctx, []string{name})
		if err != nil {
			return err
		}
		s := subs[0]
		switch {
		case s.state == replicate.Failed:
			return change.NotRunning.Errorf("subscription %s has failed: %s", name, s.lastError)
		case s.stopped():
			return nil
		case s.lastError != "" && s.lastError != last.lastError:
			c.stderr.notice(name + " is held up: " + s.lastError)
		case s.refreshPercent == nil:
			c.stderr.erase()
		case last.refreshPercent == nil || *s.refreshPercent != *last.refreshPercent || s.activity != last.activity:
			c.stderr.progress(name+": "+cmp.Or(s.activity, "refreshing"), *s.refreshPercent)
		}
		last = s
		if err := pause(ctx, endPollInterval); err != nil {
			return err
		}
	}
}

var endReplication = dmCommand{
	name: "dmendreplication", usage: "[-c | -i | -a | -se [-t time]] " + subscriptionsUsage,
	short: "Stop subscriptions",
	long:  "Stops subscriptions, which keep their place. It returns once they have stopped, or at once with -t.",
	flags: []dmFlag{
		allSubscriptionsFlag, subscriptionsFlag,
		{name: "-c", group: mode, doc: "finish the transaction and the table copy in hand (the default)"},
		{name: "-i", group: mode, doc: "roll them back"},
		{name: "-a", group: mode, doc: "the same as -i"},
		{name: "-se", group: mode, doc: "go on until a scheduled end"},
		endTimeFlag("-se"), positionFlag,
	},
	run: func(ctx context.Context, c *client, args dmArgs) error {
		subs, err := c.chosen(ctx, args)
		if err != nil {
			return err
		}
		if args.has("-A") && args.has("-se") {
			subs = slices.DeleteFunc(subs, subscription.stopped) // the server refuses to schedule their end
		}
		how := scheduledEnd(args, "-se")
		if args.has("-i") || args.has("-a") {
			how = argument{"mode", "immediate"}
		}
		return c.each(ctx, subs, func(s subscription) error {
			return c.call(ctx, "sp_cdc_end_replication", argument{"subscription", s.name}, how)
		})
	},
}

var refresh = dmCommand{
	name: "dmrefresh", usage: "[-a | -f] " + subscriptionsUsage,
	short: "Copy tables, and wait until that is done",
	long:  "Copies tables, and returns when that is done. A subscription that was stopped stays so, and an\ninterrupt cancels its refresh. One that is mirroring goes on with the copy.",
	flags: []dmFlag{
		allSubscriptionsFlag, subscriptionsFlag,
		{name: "-a", group: mode, doc: "all tables but those that were parked"},
		{name: "-f", group: mode, doc: "the tables that are flagged (the default)"},
	},
	run: func(ctx context.Context, c *client, args dmArgs) error {
		subs, err := c.chosen(ctx, args)
		if err != nil {
			return err
		}
		var all argument
		if args.has("-a") {
			all = argument{"all", "1"}
		}
		return c.each(ctx, subs, func(s subscription) error {
			return c.call(ctx, "sp_cdc_refresh", argument{"subscription", s.name}, all)
		})
	},
}
