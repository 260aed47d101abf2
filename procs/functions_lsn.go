package procs

import (
	"context"
	"slices"
	"strings"
	"time"

	"millrace/catalog"
	"millrace/engine"
	"millrace/engine/change"
	"millrace/engine/changelog"
	"millrace/engine/changetable"
)

func lsnFunctions(eng *engine.Engine) []Function {
	instance, lsn := Param{Name: "capture_instance", Type: Sysname}, Param{Name: "lsn", Type: Binary10}
	column, mask := Param{Name: "column_name", Type: Sysname}, Param{Name: "update_mask", Type: maskType}

	// fromCommits answers from the time mapping of the caller's database.
	fromCommits := func(find func(*changelog.Log, []Value) (changelog.Commit, bool, error), pick func(changelog.Commit) Value) func(context.Context, Caller, []Value) (Value, error) {
		return func(_ context.Context, caller Caller, args []Value) (Value, error) {
			log, err := timeMappingOf(eng, caller)
			if err != nil {
				return Null, err
			}
			commit, found, err := find(log, args)
			if !found {
				return Null, err
			}
			return pick(commit), nil
		}
	}
	itsLSN := func(c changelog.Commit) Value { return lsnValue(c.LSN) }
	ordinal := func(caller Caller, args []Value) Value {
		i, ok := caller.instance(eng.Catalog.State(), args[0].text)
		if at := slices.IndexFunc(i.Columns, func(c change.Column) bool { return strings.EqualFold(c.Name, args[1].text) }); ok && at >= 0 {
			return IntValue(int64(at + 1))
		}
		return Null
	}

	return []Function{{
		Name: "fn_cdc_get_min_lsn", Params: []Param{instance}, Result: Binary10, TakesNull: true,
		Doc: "Where a capture instance starts; ten zero bytes if there is none that the caller may read.",
		Eval: func(_ context.Context, caller Caller, args []Value) (Value, error) {
			if i, ok := caller.instance(eng.Catalog.State(), args[0].text); ok {
				return lsnValue(i.Start), nil
			}
			return lsnValue(change.LSN{}), nil
		},
	}, {
		Name: "fn_cdc_get_max_lsn", Result: Binary10,
		Doc:  "The last LSN that the database's change tables show; NULL while it has none.",
		Eval: fromCommits(func(log *changelog.Log, _ []Value) (changelog.Commit, bool, error) { return log.LastCommit() }, itsLSN),
	}, {
		Name: "fn_cdc_increment_lsn", Params: []Param{lsn}, Result: Binary10, Doc: "An LSN plus one.",
		Eval: func(_ context.Context, _ Caller, args []Value) (Value, error) { return addToLSN(args[0], 1), nil },
	}, {
		Name: "fn_cdc_decrement_lsn", Params: []Param{lsn}, Result: Binary10, Doc: "An LSN minus one.",
		Eval: func(_ context.Context, _ Caller, args []Value) (Value, error) { return addToLSN(args[0], -1), nil },
	}, {
		Name: "fn_cdc_map_lsn_to_time", Params: []Param{lsn}, Result: DateTime,
		Doc: "When the transaction at an LSN committed, in UTC; NULL if it is not in `cdc.lsn_time_mapping`.",
		Eval: fromCommits(func(log *changelog.Log, args []Value) (changelog.Commit, bool, error) {
			at := args[0].lsn()
			return log.FirstCommit(changelog.Range{From: at, To: at}, false)
		}, func(c changelog.Commit) Value { return TimeValue(c.Time) }),
	}, {
		Name: "fn_cdc_map_time_to_lsn", Params: []Param{{Name: "relational_operator", Type: NVarCharMax}, {Name: "tracking_time", Type: DateTime}}, Result: Binary10,
		Doc:  "The LSN of the commit that is the `largest less than` or the `smallest greater than` a time, each also with `or equal`; NULL if there is none.",
		Eval: fromCommits(commitByTime, itsLSN),
	}, {
		Name: "fn_cdc_get_column_ordinal", Params: []Param{instance, column}, Result: Int,
		Doc:  "A column's place in the mask, from 1; NULL if it is not captured, or the caller may not read it.",
		Eval: func(_ context.Context, caller Caller, args []Value) (Value, error) { return ordinal(caller, args), nil },
	}, {
		Name: "fn_cdc_is_bit_set", Params: []Param{{Name: "position", Type: Int}, mask}, Result: Bit, Doc: "Whether a mask has the bit of an ordinal.",
		Eval: func(_ context.Context, _ Caller, args []Value) (Value, error) {
			return BitValue(changetable.Mask(args[1].text).Has(args[0].integer)), nil
		},
	}, {
		Name: "fn_cdc_has_column_changed", Params: []Param{instance, column, mask}, Result: Bit, Doc: "Whether a mask has the bit of a named column; NULL if it is not captured, or the caller may not read it.",
		Eval: func(_ context.Context, caller Caller, args []Value) (Value, error) {
			if at := ordinal(caller, args); !at.IsNull() {
				return BitValue(changetable.Mask(args[2].text).Has(at.integer)), nil
			}
			return Null, nil
		},
	}}
}

func timeMappingOf(eng *engine.Engine, caller Caller) (*changelog.Log, error) {
	d, err := eng.Enabled(caller.Database)
	if err != nil {
		cause := change.Explain(err)
		return nil, noSuchTableFunction.Errorf("there is no cdc.%s: %s", timeMappingName, cause.Message).Hintf("%s", cause.Hint)
	}
	if state := eng.Catalog.State(); !caller.accessTo(state, d.ID).Admitted() {
		return nil, caller.refuse(state, permissionDenied, "SELECT", "cdc."+timeMappingName, catalog.ReaderRole)
	}
	return eng.Log(d.ID)
}

// addToLSN adds 1 or -1, carrying across all ten bytes.
func addToLSN(v Value, step int64) Value {
	was := v.lsn()
	lsn := change.LSN{Epoch: was.Epoch, Counter: was.Counter + uint64(step)}
	if (lsn.Counter < was.Counter) != (step < 0) {
		lsn.Epoch += uint16(step)
	}
	return lsnValue(lsn)
}

func commitByTime(log *changelog.Log, args []Value) (changelog.Commit, bool, error) {
	at, next := args[1].time, args[1].time.Add(time.Microsecond)
	switch strings.ToLower(strings.TrimSpace(args[0].text)) {
	case "largest less than":
		return log.CommitBefore(at)
	case "largest less than or equal":
		return log.CommitBefore(next)
	case "smallest greater than":
		return log.CommitFrom(next)
	case "smallest greater than or equal":
		return log.CommitFrom(at)
	}
	return changelog.Commit{}, false, nil
}
