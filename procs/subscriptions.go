package procs

import (
	"context"
	"strings"
	"time"

	"millrace/catalog"
	"millrace/engine"
	"millrace/engine/change"
)

var subscriptionParam = Param{Name: "subscription", Type: Sysname, Doc: "The subscription's name."}

const onDDLDoc = "When a source table changes, `follow` alters its target or copies it again, and `stop` stops until `sp_cdc_readd_table`."

func (c *Call) onDDL() (catalog.OnDDL, error) {
	word, err := c.choice("on_ddl", string(catalog.Follow), string(catalog.Stop))
	return catalog.OnDDL(word), err
}

var scheduledEndParam = optional("scheduled_end", Sysname,
	"`now` or a time, in UTC unless it has an offset. The subscription stops by itself once the target has what the source had committed by then.")

// scheduledEnd returns nil for none, and the zero time for now.
func (c *Call) scheduledEnd() (*time.Time, error) {
	given := c.trimmed("scheduled_end")
	if c.IsNull("scheduled_end") {
		return nil, nil
	} else if strings.EqualFold(given, "now") {
		return new(time.Time), nil
	}
	if end, ok := TextValue(given).toTime(); ok && end.Year() > 1 {
		return &end, nil
	}
	return nil, change.InvalidArgument.Errorf("@scheduled_end cannot be '%s'", given).Hintf("Give 'now', or a time such as '2030-01-31 18:00:00'.")
}

var timeoutParam = Param{Name: "timeout", Type: Int, Default: Default(IntValue(60)), Doc: "The longest wait, in seconds; at least 1."}

func (c *Call) timeout() (time.Duration, error) {
	if c.Int("timeout") < 1 {
		return 0, change.InvalidArgument.Errorf("@timeout must be at least 1").Hintf("Give the longest wait in seconds.")
	}
	return time.Duration(c.Int("timeout")) * time.Second, nil
}

func subscriptionProcs(eng *engine.Engine) []Proc {
	return forOwners(eng.Catalog, []Proc{{
		Name: "sp_cdc_add_subscription",
		Doc:  "Defines a subscription, which keeps tables of one datastore equal to those of another.",
		Params: []Param{
			subscriptionParam,
			{Name: "source", Type: Sysname, Doc: "The datastore to read."},
			{Name: "target", Type: Sysname, Doc: "The datastore to write."},
			{Name: "on_ddl", Type: Sysname, Default: Default(TextValue(string(catalog.Follow))), Doc: onDDLDoc},
		},
		Example: "EXEC sys.sp_cdc_add_subscription 'FINANCE', 'shop', 'reports'",
		Run: func(ctx context.Context, call *Call) error {
			onDDL, err := call.onDDL()
			if err != nil {
				return err
			}
			return eng.AddSubscription(ctx, call.Text("subscription"), call.Text("source"), call.Text("target"), onDDL)
		},
	}, {
		Name:    "sp_cdc_change_subscription",
		Doc:     "Changes what a subscription does when a source table changes. It may be running.",
		Params:  []Param{subscriptionParam, {Name: "on_ddl", Type: Sysname, Doc: onDDLDoc}},
		Example: "EXEC sys.sp_cdc_change_subscription 'FINANCE', @on_ddl = 'stop'",
		Run: func(ctx context.Context, call *Call) error {
			onDDL, err := call.onDDL()
			if err != nil {
				return err
			}
			return eng.ChangeSubscription(ctx, call.Text("subscription"), onDDL)
		},
	}, {
		Name:    "sp_cdc_drop_subscription",
		Doc:     "Removes a stopped subscription, its bookmark, and what only it needed on the source. The target's tables stay.",
		Params:  []Param{subscriptionParam},
		Example: "EXEC sys.sp_cdc_drop_subscription 'FINANCE'",
		Run: func(ctx context.Context, call *Call) error {
			return eng.DropSubscription(ctx, call.Text("subscription"), call.notify)
		},
	}, {
		Name:    "sp_cdc_start_mirror",
		Doc:     "Copies the flagged tables and then follows the source, through restarts, until ended. Returns once started.",
		Params:  []Param{subscriptionParam, scheduledEndParam},
		Example: "EXEC sys.sp_cdc_start_mirror 'FINANCE'",
		Run: func(ctx context.Context, call *Call) error {
			end, err := call.scheduledEnd()
			if err != nil {
				return err
			}
			return eng.StartMirror(ctx, call.Text("subscription"), end, call.notify)
		},
	}, {
		Name: "sp_cdc_refresh",
		Doc:  "Copies the flagged tables, reporting progress, and returns when done. A subscription that was stopped stays so.",
		Params: []Param{subscriptionParam, {
			Name: "all", Type: Bit, Default: Default(IntValue(0)), Doc: "1 first flags every table, except those parked with `sp_cdc_park_table`.",
		}},
		Example: "EXEC sys.sp_cdc_refresh 'FINANCE', @all = 1",
		Run: func(ctx context.Context, call *Call) error {
			return eng.Refresh(ctx, call.Text("subscription"), call.Bit("all"), call.notify)
		},
	}, {
		Name: "sp_cdc_set_refresh_order",
		Doc:  "Sets one group of a stopped subscription's refresh order. The order is deleted when the refresh completes.",
		Params: []Param{
			subscriptionParam,
			{Name: "group", Type: Int, Doc: "Groups are copied in numerical order, before the ungrouped tables."},
			{Name: "source_tables", Type: NVarCharMax, Doc: "All of the group's tables, in order. NULL removes the group."},
		},
		Example: "EXEC sys.sp_cdc_set_refresh_order 'FINANCE', 1, 'public.customers public.orders'",
		Run: func(ctx context.Context, call *Call) error {
			if call.IsNull("group") || call.Int("group") < 0 {
				return change.InvalidArgument.Errorf("@group must be a number from 0 up").Hintf("Groups are copied in numerical order.")
			}
			return eng.SetRefreshOrder(ctx, call.Text("subscription"), int(call.Int("group")), call.Text("source_tables"), call.notify)
		},
	}, {
		Name: "sp_cdc_end_replication",
		Doc:  "Stops a subscription and keeps its place. Returns once stopped; if `@scheduled_end` is a time, at once.",
		Params: []Param{subscriptionParam, {
			Name: "mode", Type: Sysname, Default: Default(TextValue("normal")),
			Doc: "`normal` finishes the transaction and the table copy in hand; `immediate` rolls them back.",
		}, scheduledEndParam},
		Example: "EXEC sys.sp_cdc_end_replication 'FINANCE'",
		Run: func(ctx context.Context, call *Call) error {
			mode, err := call.choice("mode", "normal", "immediate")
			if err != nil {
				return err
			}
			switch end, err := call.scheduledEnd(); {
			case err != nil:
				return err
			case end != nil && mode == "immediate":
				return change.InvalidArgument.Errorf("an immediate end cannot be scheduled").Hintf("Leave out @mode or @scheduled_end.")
			case end != nil:
				return eng.EndReplicationAt(ctx, call.Text("subscription"), *end, call.notify)
			}
			return eng.EndReplication(ctx, call.Text("subscription"), mode == "immediate", call.notify)
		},
	}, {
		Name:    "sp_cdc_wait",
		Doc:     "Returns once the target has all that the source had committed at the call, copies included. Fails at once if the subscription fails.",
		Params:  []Param{subscriptionParam, timeoutParam},
		Example: "EXEC sys.sp_cdc_wait 'FINANCE', @timeout = 600",
		Run: func(ctx context.Context, call *Call) error {
			timeout, err := call.timeout()
			if err != nil {
				return err
			}
			return eng.Wait(ctx, call.Text("subscription"), timeout, call.notify)
		},
	}, verifyProc(eng), cutoverProc(eng)})
}
