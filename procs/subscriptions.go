package procs

import (
	"context"
	"slices"
	"time"

	"millrace/catalog"
	"millrace/engine"
	"millrace/engine/change"
)

var subscriptionParam = Param{Name: "subscription", Type: Sysname, Doc: "The subscription's name."}

func subscriptionProcs(eng *engine.Engine) []Proc {
	return slices.Concat(loginProcs(eng.Catalog), principalProcs(eng.Catalog), replicationProcs(eng))
}

// forOwners restricts procedures on a subscription to those who are db_owner in both its databases.
func forOwners(cat *catalog.Catalog, procs []Proc) []Proc {
	for i, proc := range procs {
		procs[i].Needs = subscriptionOwner
		procs[i].Run = func(ctx context.Context, call *Call) error {
			state := cat.State()
			if !call.owns(state, call.subscription(state)) {
				return needsOwnersRole.Errorf("the EXECUTE permission on sys.%s is denied to %s for subscription %s", proc.Name, call.Login, call.Text("subscription")).
					Hintf("It needs the role db_owner in both the source and the target. sys.cdc_subscriptions lists those where it has that.")
			}
			return proc.Run(ctx, call)
		}
	}
	return procs
}

// subscription returns the one that the call is about, or would make. A name that matches nothing leaves
// an id zero, which only sysadmin owns: others cannot tell what is missing from what is not theirs.
func (c *Call) subscription(state *catalog.State) catalog.Subscription {
	if c.proc.ParamIndex(0, "source") < 0 {
		sub, _ := state.Subscription(c.Text("subscription"))
		return sub
	}
	source, _ := state.Datastore(c.Text("source"))
	target, _ := state.Datastore(c.Text("target"))
	return catalog.Subscription{Source: source.ID, Target: target.ID}
}

func replicationProcs(eng *engine.Engine) []Proc {
	return forOwners(eng.Catalog, []Proc{{
		Name: "sp_cdc_add_subscription",
		Doc:  "Defines a subscription, which keeps tables of one datastore equal to those of another.",
		Params: []Param{
			subscriptionParam,
			{Name: "source", Type: Sysname, Doc: "The datastore to read."},
			{Name: "target", Type: Sysname, Doc: "The datastore to write."},
			{
				Name: "on_ddl", Type: Sysname, Default: Default(TextValue(string(catalog.Follow))),
				Doc: "When a table's rows change without being logged, as by a dropped partition, `follow` copies it again and `stop` stops.",
			},
		},
		Example: "EXEC sys.sp_cdc_add_subscription 'FINANCE', 'shop', 'reports'",
		Run: func(ctx context.Context, call *Call) error {
			onDDL, err := call.choice("on_ddl", string(catalog.Follow), string(catalog.Stop))
			if err != nil {
				return err
			}
			return eng.AddSubscription(ctx, call.Text("subscription"), call.Text("source"), call.Text("target"), catalog.OnDDL(onDDL))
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
		Params:  []Param{subscriptionParam, reserved("scheduled_end", Sysname, Null)},
		Example: "EXEC sys.sp_cdc_start_mirror 'FINANCE'",
		Run: func(ctx context.Context, call *Call) error {
			if err := call.checkReserved(); err != nil {
				return err
			}
			return eng.StartMirror(ctx, call.Text("subscription"), call.notify)
		},
	}, {
		Name: "sp_cdc_end_replication",
		Doc:  "Stops a subscription and keeps its place. Returns once stopped.",
		Params: []Param{subscriptionParam, {
			Name: "mode", Type: Sysname, Default: Default(TextValue("normal")),
			Doc: "`normal` finishes the transaction and the table copy in hand; `immediate` rolls them back.",
		}},
		Example: "EXEC sys.sp_cdc_end_replication 'FINANCE'",
		Run: func(ctx context.Context, call *Call) error {
			mode, err := call.choice("mode", "normal", "immediate")
			if err != nil {
				return err
			}
			return eng.EndReplication(ctx, call.Text("subscription"), mode == "immediate", call.notify)
		},
	}, {
		Name:    "sp_cdc_wait",
		Doc:     "Returns once the target has all that the source had committed at the call, copies included. Fails at once if the subscription does.",
		Params:  []Param{subscriptionParam, {Name: "timeout", Type: Int, Default: Default(IntValue(60)), Doc: "The longest wait, in seconds; at least 1."}},
		Example: "EXEC sys.sp_cdc_wait 'FINANCE', @timeout = 600",
		Run: func(ctx context.Context, call *Call) error {
			if call.Int("timeout") < 1 {
				return change.InvalidArgument.Errorf("@timeout must be at least 1").Hintf("Give the longest wait in seconds.")
			}
			return eng.Wait(ctx, call.Text("subscription"), time.Duration(call.Int("timeout"))*time.Second)
		},
	}})
}
