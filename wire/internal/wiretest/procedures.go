package wiretest

import (
	"context"
	"errors"
	"time"

	"millrace/engine/change"
	"millrace/procs"
)

type sample struct {
	text  string
	whole int64
	real  float64
	flag  bool
	at    time.Time
	lsn   [10]byte
}

var sampleColumns = procs.Columns[sample]{
	procs.TextColumn("text", "", func(s sample) string { return s.text }),
	procs.BigIntColumn("whole", "", func(s sample) int64 { return s.whole }),
	procs.FloatColumn("real", "", func(s sample) float64 { return s.real }),
	procs.BitColumn("flag", "", func(s sample) bool { return s.flag }),
	procs.TimeColumn("at", "", func(s sample) time.Time { return s.at }).NullIfZero(),
	procs.LSNColumn("lsn", "", func(s sample) change.LSN { return change.LSNFromBytes(s.lsn) }).NullIfZero(),
}

var samples = procs.NewView("samples", "", procs.Anyone, sampleColumns, func(context.Context, procs.Caller) ([]sample, error) {
	return []sample{{text: "a", whole: 1}, {text: "b", whole: 2, lsn: [10]byte{9: 1}}, {text: "c", whole: 3}}, nil
})

func (s *Server) procedures() []procs.Proc {
	null := procs.Default(procs.Null)
	return []procs.Proc{{
		Name: "sp_echo", Columns: sampleColumns.Schema(),
		Params: []procs.Param{
			{Name: "text", Type: procs.NVarCharMax}, {Name: "whole", Type: procs.BigInt, Default: null},
			{Name: "real", Type: procs.Float, Default: null}, {Name: "flag", Type: procs.Bit, Default: null},
			{Name: "at", Type: procs.DateTime, Default: null}, {Name: "lsn", Type: procs.Binary10, Default: null},
		},
		Run: func(_ context.Context, call *procs.Call) error {
			row := sample{text: call.Text("text"), whole: call.Int("whole"), real: call.Float("real"), flag: call.Bit("flag"), at: call.Time("at")}
			copy(row.lsn[:], call.Bytes("lsn"))
			return call.Rows(sampleColumns.Rows([]sample{row}))
		},
	}, {
		Name: "sp_fail_late", Columns: sampleColumns[:1].Schema(),
		Run: func(_ context.Context, call *procs.Call) error {
			return errors.Join(call.Rows(sampleColumns[:1].Rows([]sample{{text: "first"}})), change.Gap.Errorf("it broke").Hintf("Mend it."))
		},
	}, {
		Name: "sp_block", Needs: procs.Anyone,
		Run: func(ctx context.Context, call *procs.Call) error {
			call.Noticef("waiting")
			s.Blocked <- struct{}{}
			<-ctx.Done()
			s.Released <- struct{}{}
			return ctx.Err()
		},
	}}
}
