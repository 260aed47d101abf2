package procs

import (
	"context"
	"slices"

	"millrace/engine"
)

var leftoverColumns = Columns[engine.Leftover]{
	TextColumn("kind", "What was not carried, such as `view`, `trigger`, `routine`, `index` or `default`.", func(l engine.Leftover) string { return string(l.Kind) }),
	TextColumn("name", "Its name on the source.", func(l engine.Leftover) string { return l.Name }),
	TextColumn("reason", "Why not, or what to do.", func(l engine.Leftover) string { return l.Reason }),
}

func cutoverProc(eng *engine.Engine) Proc {
	return Proc{
		Name:    "sp_cdc_cutover",
		Doc:     "Waits, ends replication, and readies the target to be the application's database. Lists what it could not carry over. Returns 1 if the source was still being written to.",
		Params:  []Param{subscriptionParam, timeoutParam},
		Columns: leftoverColumns.Schema(),
		Example: "EXEC sys.sp_cdc_cutover 'FINANCE'",
		Run: func(ctx context.Context, call *Call) error {
			timeout, err := call.timeout()
			if err != nil {
				return err
			}
			leftovers, err := eng.Cutover(ctx, call.Text("subscription"), timeout, call.notify)
			if err != nil {
				return err
			}
			if slices.ContainsFunc(leftovers, func(l engine.Leftover) bool { return l.Kind == engine.LateChanges }) {
				call.SetReturnCode(1)
			}
			return call.Rows(leftoverColumns.Rows(leftovers))
		},
	}
}
