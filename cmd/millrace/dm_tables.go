package main

import (
	"context"
	"slices"
	"strings"

	"millrace/engine"
	"millrace/engine/change"
)

const tablesUsage = "-s subscription ... (-A | -t schema.table ...)"

// tableFlags returns the flags that choose tables, and more. With needs empty, -s may be left out.
func tableFlags(needs string, more ...dmFlag) []dmFlag {
	return append([]dmFlag{
		{name: "-s", takes: subscriptionList, value: "subscription ...", doc: "the subscriptions that map the tables"},
		{name: "-A", group: scope, needs: needs, doc: "all their tables"},
		{name: "-t", takes: tableList, value: "schema.table ...", group: scope, needs: needs, doc: "these source tables, each mapped by at least one of them"},
	}, more...)
}

var reassignTable = dmCommand{
	name: "dmreassigntable", usage: tablesUsage + " [-ma] [-ms]",
	short: "Reread the definitions of target tables",
	long:  "Rereads the definitions of target tables that were altered. It changes all the mappings or none.",
	flags: tableFlags("-s",
		dmFlag{name: "-ma", overrides: "-ms", doc: "change the mapping type from Standard to Adaptive Apply"},
		dmFlag{name: "-ms", overrides: "-ma", doc: "change it back to Standard; of -ma and -ms, the last counts"},
	),
	run: func(ctx context.Context, c *client, args dmArgs) error {
		arguments := []argument{{"subscription", args.text("-s")}, {"source_table", args.text("-t")}}
		if args.has("-A") {
			arguments = append(arguments, argument{"all", "1"})
		}
		if args.has("-ma") {
			arguments = append(arguments, argument{"mapping_type", "adaptive_apply"})
		} else if args.has("-ms") {
			arguments = append(arguments, argument{"mapping_type", "standard"})
		}
		return c.call(ctx, "sp_cdc_reassign_table", arguments...)
	},
}

var readdTable = dmCommand{
	name: "dmreaddtable", usage: "[-s subscription ...] (-A | -t schema.table ...) [-a]",
	short: "Accept changes to the definitions of source tables",
	long:  "Accepts what has changed about source tables, in every subscription unless -s names some.\nA subscription that such a change stopped goes on.",
	flags: tableFlags("", dmFlag{name: "-a", doc: "changes nothing, as the tables are never parked"}),
	run:   onTables("sp_cdc_readd_table"),
}

const wholeRefresh = "Leave it out, to copy the whole table."

var flagForRefresh = dmCommand{
	name: "dmflagforrefresh", usage: tablesUsage,
	short: "Have tables copied again",
	long:  "Has tables copied again: at once if the subscription is running, or else when it starts.",
	flags: tableFlags("-s",
		dmFlag{name: "-dr", doc: "a differential refresh", instead: wholeRefresh},
		dmFlag{name: "-dw", doc: "a differential refresh", instead: wholeRefresh},
		dmFlag{name: "-dl", doc: "a differential refresh", instead: wholeRefresh},
		dmFlag{name: "-em", doc: "an external refresh during mirroring", instead: "Load the target while the source is quiet, then run dmmarktablecapturepoint."},
	),
	run: onTables("sp_cdc_flag_for_refresh"),
}

var markCapturePoint = dmCommand{
	name: "dmmarktablecapturepoint", usage: tablesUsage,
	short: "Mirror tables from now on, without a copy",
	long:  "Declares that tables equal their targets now. They become active with no copy, and only later changes are sent.",
	flags: tableFlags("-s"),
	run:   onTables("sp_cdc_mark_capture_point"),
}

var park = dmCommand{
	name: "dmpark", usage: tablesUsage,
	short: "Leave tables out of replication",
	long:  "Leaves tables out until they are flagged or have a capture point marked. Their changes are missed meanwhile.",
	flags: tableFlags("-s"),
	run:   onTables("sp_cdc_park_table"),
}

// onTables calls a procedure once for each subscription, with the named tables that it maps. All names are checked first.
func onTables(procedure string) func(context.Context, *client, dmArgs) error {
	return func(ctx context.Context, c *client, args dmArgs) error {
		subs, err := c.chosen(ctx, args)
		if err != nil {
			return err
		}
		tables, err := c.mappedTables(ctx)
		if err != nil {
			return err
		}
		tables = slices.DeleteFunc(tables, func(t mappedTable) bool {
			return !slices.ContainsFunc(subs, func(s subscription) bool { return s.name == t.subscription })
		})
		names := args["-t"]
		if args.has("-A") {
			names = []string{engine.AllTables}
		}
		lists, err := shareOut(names, tables)
		if err != nil {
			return err
		}
		return c.each(ctx, subs, func(s subscription) error {
			if len(lists[s.name]) == 0 {
				return nil
			}
			return c.call(ctx, procedure, argument{"subscription", s.name}, argument{"source_table", strings.Join(lists[s.name], " ")})
		})
	}
}

// shareOut returns, for each subscription, those of the names that it maps.
func shareOut(names []string, tables []mappedTable) (map[string][]string, error) {
	whole := strings.Join(names, " ")
	if found, _ := meantBy(whole, tables); len(found) > 0 {
		names = []string{whole} // one name with spaces in it, as the procedures allow
	}
	lists := map[string][]string{}
	for _, name := range names {
		found, err := meantBy(name, tables)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 && name != engine.AllTables {
			return nil, change.NotFound.Errorf("no chosen subscription maps the table %s", name).
				Hintf("Give -t source tables, as schema.table. sys.cdc_table_mappings lists them.")
		}
		for _, t := range found {
			if !slices.Contains(lists[t.subscription], name) {
				lists[t.subscription] = append(lists[t.subscription], name)
			}
		}
	}
	return lists, nil
}

// meantBy returns the mappings that a name means, by the server's own rules for quotes and case.
func meantBy(name string, tables []mappedTable) (found []mappedTable, err error) {
	if name == engine.AllTables {
		return tables, nil
	}
	// FindTable takes no star, so for schema.* every table goes by one name.
	const anyTable = "t"
	sought, star := name, name == "*" || strings.HasSuffix(name, ".*")
	if star {
		sought = strings.TrimSuffix(name, "*") + anyTable
	}
	var alike []change.TableName
	mappings := map[change.TableName][]mappedTable{}
	for _, t := range tables {
		for _, reading := range readings(t.source) {
			if star {
				reading.Name = anyTable
			}
			if engine.FindTable(sought, reading.Schema, []change.TableName{reading}) == 0 {
				if mappings[reading] == nil {
					alike = append(alike, reading)
				}
				mappings[reading] = append(mappings[reading], t)
			}
		}
	}
	if len(alike) == 0 {
		return nil, nil
	}
	// A name is certain if it means the same table whichever schema is the default.
	at := engine.FindTable(sought, alike[0].Schema, alike)
	if at < 0 || slices.ContainsFunc(alike, func(t change.TableName) bool { return engine.FindTable(sought, t.Schema, alike) != at }) {
		return nil, change.InvalidArgument.Errorf("%s could mean %s or %s", name, mappings[alike[0]][0].source, mappings[alike[1]][0].source).
			Hintf("Write its schema and its name exactly.")
	}
	return mappings[alike[at]], nil
}

// readings returns the names that a view's schema.table can stand for, since either part may hold a period.
func readings(shown string) (names []change.TableName) {
	for i, r := range shown {
		if r == '.' {
			names = append(names, change.TableName{Schema: shown[:i], Name: shown[i+1:]})
		}
	}
	return names
}
