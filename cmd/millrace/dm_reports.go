package main

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"millrace/engine/change"
)

var getSubscriptionStatus = dmCommand{
	name: "dmgetsubscriptionstatus", usage: "[-p] " + subscriptionsUsage,
	short: "Print the state of subscriptions",
	long:  "Prints each subscription's name and state: INACTIVE, REFRESHING, MIRRORING, RECONNECTING or FAILED.",
	flags: []dmFlag{allSubscriptionsFlag, subscriptionsFlag, {name: "-p", doc: "changes nothing, as the state is always printed"}},
	run: func(ctx context.Context, c *client, args dmArgs) error {
		subs, err := c.chosen(ctx, args)
		if err != nil {
			return err
		}
		var rows [][]string
		for _, s := range subs {
			rows = append(rows, []string{s.name, string(s.state)})
		}
		return c.print(strings.Join(append(aligned(rows), ""), "\n"))
	},
}

const eventsHeader = "TIME|AGENTTYPE|SUBSCRIPTION|EVENTID|SEVERITY|EVENTPROGRAM|EVENTTEXT\n"

// eventEscapes keeps an event to seven fields, and to one line even for readers that know Unicode's separators.
var eventEscapes = strings.NewReplacer("|", `\x7c`, "\u2028", `\u2028`, "\u2029", `\u2029`)

var showEvents = dmCommand{
	name: "dmshowevents", usage: "(-a | -s subscription ...) [-h] [-c max]",
	short: "Print events, newest first",
	long:  "Prints a line for each event, newest first, with times in UTC:\n" + strings.TrimSpace(eventsHeader),
	flags: []dmFlag{
		{name: "-a", group: scope, doc: "all events, even those of no subscription"},
		subscriptionsFlag,
		{name: "-t", doc: "the target's events by source ID", instead: "Give -s the subscription: its events cover both ends."},
		{name: "-h", doc: "print a header first"},
		{name: "-c", takes: oneValue, value: "max", doc: "at most so many events", check: checkCount},
	},
	run: func(ctx context.Context, c *client, args dmArgs) error {
		subs, err := c.subscriptions(ctx, args["-s"])
		if err != nil {
			return err
		}
		events, err := c.query(ctx, "SELECT event_time, subscription, event_id, severity, source_table, message FROM sys.cdc_events ORDER BY event_id DESC")
		if err != nil {
			return err
		}
		if args.has("-s") {
			events = slices.DeleteFunc(events, func(e []string) bool {
				return !slices.ContainsFunc(subs, func(s subscription) bool { return s.name == e[1] })
			})
		}
		if most, err := strconv.Atoi(args.text("-c")); err == nil {
			events = events[:min(most, len(events))]
		}
		var out strings.Builder
		if args.has("-h") {
			out.WriteString(eventsHeader)
		}
		for _, e := range events {
			out.WriteString(eventLine(e[0], e[1], e[2], e[3], e[4], e[5]))
		}
		return c.print(out.String())
	},
}

func checkCount(text string) error {
	if n, err := strconv.Atoi(text); err != nil || n < 0 {
		return change.InvalidArgument.Errorf("-c cannot be %q", text).Hintf("Give the largest number of events to print, such as 20.")
	}
	return nil
}

// eventLine gives every event to the source's agent, S, since one server is both agents.
func eventLine(time, subscription, id, severity, table, message string) string {
	if table != "" {
		message = table + ": " + message
	}
	fields := []string{time, "S", subscription, id, severity, "millrace", message}
	for i, field := range fields {
		fields[i] = eventEscapes.Replace(visible(field))
	}
	return strings.Join(fields, "|") + "\n"
}
