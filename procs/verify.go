package procs

import (
	"context"

	"millrace/engine"
)

func verdictCount(name, doc string, get func(engine.Verdict) int64) Column[engine.Verdict] {
	return BigIntColumn(name, doc, get).NullIf(func(v engine.Verdict) bool { return v.Tally == nil })
}

var verdictColumns = Columns[engine.Verdict]{
	TextColumn("source_table", "The table. Its counts are NULL if it was not compared, and a notice says why.", func(v engine.Verdict) string { return v.Mapping.Source.Name.String() }),
	verdictCount("rows_compared", "The source's rows that pass the filter.", func(v engine.Verdict) int64 { return v.Tally.Compared }),
	verdictCount("missing", "Those that the target lacks.", func(v engine.Verdict) int64 { return v.Tally.Missing.Rows }),
	verdictCount("extra", "The target's rows that it should not have.", func(v engine.Verdict) int64 { return v.Tally.Extra.Rows }),
	verdictCount("different", "The rows that have their key, and other values.", func(v engine.Verdict) int64 { return v.Tally.Different.Rows }),
	verdictCount("repaired", "How many of all those were mended.", func(v engine.Verdict) int64 { return v.Repaired }),
}

func verifyProc(eng *engine.Engine) Proc {
	return Proc{
		Name: "sp_cdc_verify",
		Doc:  "Compares targets with their sources at one place in the log, while both stay in use. Notices name rows that differ. Returns 1, without an error, if any remain.",
		Params: []Param{
			subscriptionParam,
			optional("source_table", NVarCharMax, "A table, or a list of them. NULL means all."),
			{Name: "repair", Type: Bit, Default: Default(BitValue(false)), Doc: "1 mends the rows that differ, and no others."},
		},
		Columns: verdictColumns.Schema(),
		Example: "EXEC sys.sp_cdc_verify 'FINANCE', @repair = 1",
		Run: func(ctx context.Context, call *Call) error {
			verdicts, err := eng.Verify(ctx, call.Text("subscription"), call.Text("source_table"), call.Bit("repair"), call.notify)
			if err != nil {
				return err
			}
			for _, v := range verdicts {
				if v.InDoubt() {
					call.SetReturnCode(1)
				}
			}
			return call.Rows(verdictColumns.Rows(verdicts))
		},
	}
}
