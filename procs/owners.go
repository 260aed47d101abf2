package procs

import (
	"context"
	"slices"
	"strings"

	"millrace/catalog"
	"millrace/engine"
)

// owns reports whether the caller may see and operate a subscription.
func (c Caller) owns(state *catalog.State, sub catalog.Subscription) bool {
	return c.accessTo(state, sub.Source).Owner() && c.accessTo(state, sub.Target).Owner()
}

// forOwners restricts procedures on a subscription to those who are db_owner in both its databases.
func forOwners(cat *catalog.Catalog, procs []Proc) []Proc {
	for i, proc := range procs {
		procs[i].Needs = subscriptionOwner
		procs[i].Run = func(ctx context.Context, call *Call) error {
			state := cat.State()
			if slices.ContainsFunc(call.subscriptions(state), func(sub catalog.Subscription) bool { return !call.owns(state, sub) }) {
				return needsOwnersRole.Errorf("the EXECUTE permission on sys.%s is denied to %s for subscription %s", proc.Name, call.Login, call.Text("subscription")).
					Hintf("It needs the role db_owner in both the source and the target. sys.cdc_subscriptions lists those where it has that.")
			}
			return proc.Run(ctx, call)
		}
	}
	return procs
}

// subscriptions returns those that the call is about, or would make. A name that matches nothing leaves
// an id zero, which only sysadmin owns: others cannot tell what is missing from what is not theirs.
func (c *Call) subscriptions(state *catalog.State) (subs []catalog.Subscription) {
	if c.proc.ParamIndex(0, "source") < 0 {
		for _, name := range c.subscriptionNames() {
			sub, _ := state.Subscription(name)
			subs = append(subs, sub)
		}
		return subs
	}
	source, _ := state.Datastore(c.Text("source"))
	target, _ := state.Datastore(c.Text("target"))
	return []catalog.Subscription{{Source: source.ID, Target: target.ID}}
}

// subscriptionNames reads @subscription as a list. It is never empty.
func (c *Call) subscriptionNames() []string {
	if names := strings.Fields(strings.ReplaceAll(c.Text("subscription"), ",", " ")); len(names) > 0 {
		return names
	}
	return []string{c.Text("subscription")}
}

// owned keeps the rows of the subscriptions that the caller owns. Rows of none are for sysadmin.
func owned[R any](state *catalog.State, caller Caller, rows []R, subscription func(R) string) []R {
	if caller.access(state).Sysadmin() {
		return rows
	}
	names := map[string]bool{}
	for _, sub := range state.Subscriptions.All() {
		names[sub.Name] = caller.owns(state, sub)
	}
	return slices.DeleteFunc(rows, func(r R) bool { return !names[subscription(r)] })
}

func ownedSubscriptions(eng *engine.Engine, caller Caller) []engine.SubscriptionStatus {
	name := func(s engine.SubscriptionStatus) string { return s.Name }
	return sortedBy(owned(eng.Catalog.State(), caller, eng.Subscriptions(), name), name)
}

func ownedMappings(eng *engine.Engine, caller Caller) []engine.MappingStatus {
	name := func(m engine.MappingStatus) string { return m.SubscriptionName }
	return sortedBy(owned(eng.Catalog.State(), caller, eng.Mappings(), name), name)
}
