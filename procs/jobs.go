package procs

import (
	"cmp"
	"context"
	"math"
	"strings"

	"millrace/catalog"
	"millrace/engine"
)

// SQL Server's numbers.
var (
	badJobType          = cdcCode(22992)
	cleanupSettingGiven = cdcCode(22995)
	captureSettingGiven = cdcCode(22996)
	badContinuous       = cdcCode(22998)
	intervalForOneShot  = cdcCode(22999)
)

var defaultCapture, defaultCleanup = catalog.DefaultSettings(catalog.CaptureJob), catalog.DefaultSettings(catalog.CleanupJob)

var (
	intervalBounds  = bounds{"pollinginterval", 0, 86399, cdcCode(22990), "Give 0 to 86399 seconds."}
	retentionBounds = bounds{"retention", 1, 52494800, cdcCode(22994), "Give 1 to 52494800 minutes."}
	thresholdBounds = bounds{"threshold", 1, math.MaxInt64, cdcCode(22850), "Give 1 or more."}
	maxTransBounds  = bounds{"maxtrans", 1, math.MaxInt32, cdcCode(22991), "Give 1 or more."}
	maxScansBounds  = bounds{"maxscans", 1, math.MaxInt32, cdcCode(22970), "Give 1 or more."}
)

func (c *Call) jobType() (catalog.JobType, error) {
	t := catalog.JobType(strings.ToLower(c.trimmed("job_type")))
	if t != catalog.CaptureJob && t != catalog.CleanupJob {
		return t, badJobType.Errorf("@job_type cannot be %s", c.literal("job_type")).Hintf("Give 'capture' or 'cleanup'.")
	}
	return t, nil
}

// checkSettings makes SQL Server's checks, in its order.
func (c *Call) checkSettings(t catalog.JobType) error {
	code, others := cleanupSettingGiven, []string{"retention", "threshold"}
	if t == catalog.CleanupJob {
		code, others = captureSettingGiven, []string{"maxtrans", "maxscans", "continuous", "pollinginterval"}
	}
	for _, param := range others {
		if !c.IsNull(param) {
			return code.Errorf("@%s is not a setting of a %s job", param, t).Hintf("Leave it out, or pass NULL.")
		}
	}
	return c.checkBounds(intervalBounds, retentionBounds, thresholdBounds, maxTransBounds, maxScansBounds)
}

// adjust applies the settings that the call gives. A job that runs once has no interval.
func (c *Call) adjust(s *catalog.JobSettings) {
	for param, setting := range map[string]*int64{
		"maxtrans": &s.MaxTrans, "maxscans": &s.MaxScans, "pollinginterval": &s.PollingInterval, "retention": &s.Retention, "threshold": &s.Threshold,
	} {
		if !c.IsNull(param) {
			*setting = c.Int(param)
		}
	}
	if c.IsNull("continuous") {
		s.Continuous = s.Continuous || c.Int("pollinginterval") > 0
	} else if s.Continuous = c.Bit("continuous"); !s.Continuous {
		s.PollingInterval = 0
	}
}

var errOneShotInterval = intervalForOneShot.Errorf("@pollinginterval is only for a scan that is continuous").Hintf("Leave it out, or pass @continuous = 1.")

var jobSettingParams = []Param{
	optional("maxtrans", Int, "Capture: the most transactions on captured tables in one cycle. A new job has 500."),
	optional("maxscans", Int, "Capture: the most cycles in one scan. A new job has 10."),
	optional("continuous", Bit, "Capture: 1 scans again and again, and 0 once. A new job has 1."),
	optional("pollinginterval", BigInt, "Capture, if continuous: the seconds between scans, 0 to 86399. A new job has 5."),
	optional("retention", BigInt, "Cleanup: the minutes for which changes are kept, 1 to 52494800. A new job has 4320."),
	optional("threshold", BigInt, "Cleanup: the most changes freed in one step, rounded up to a block. A new job has 5000."),
}

func jobProcs(eng *engine.Engine) []Proc {
	jobType := Param{Name: "job_type", Type: NVarChar(20), Doc: "`capture` or `cleanup`."}
	optionalType := jobType
	optionalType.Default = Default(TextValue(string(catalog.CaptureJob)))
	onJob := func(run func(context.Context, *Call, catalog.JobType) error) func(context.Context, *Call) error {
		return whenEnabled(eng, func(ctx context.Context, call *Call, _ catalog.Datastore) error {
			t, err := call.jobType()
			if err != nil {
				return err
			}
			return run(ctx, call, t)
		})
	}
	addParams := append([]Param{jobType, {Name: "start_job", Type: Bit, Default: Default(BitValue(true)), Doc: "Whether to start it at once."}}, jobSettingParams...)
	return []Proc{{
		Name: "sp_cdc_add_job",
		Doc:  "Adds a capture or a cleanup job to the current database. A job that it already has stays as it is.",
		Params: append(addParams, Param{
			Name: "check_for_logreader", Type: Bit, Default: Default(BitValue(false)), Doc: "With 1, adding a capture job to the source of a subscription does nothing, and is not error 22911.",
		}),
		Needs:   DatabaseOwner,
		Example: "EXEC sys.sp_cdc_add_job N'cleanup', @start_job = 0, @retention = 5760",
		Run:     onJob(func(ctx context.Context, call *Call, t catalog.JobType) error { return runAddJob(ctx, eng, call, t) }),
	}, {
		Name:    "sp_cdc_change_job",
		Doc:     "Changes the settings that are not NULL. A running capture job keeps its old ones until it is stopped and started.",
		Params:  append([]Param{optionalType}, jobSettingParams...),
		Needs:   DatabaseOwner,
		Example: "EXEC sys.sp_cdc_change_job N'capture', @pollinginterval = 1",
		Run: onJob(func(ctx context.Context, call *Call, t catalog.JobType) error {
			if err := call.checkSettings(t); err != nil {
				return err
			}
			return eng.ChangeJob(ctx, call.Database, t, call.adjust)
		}),
	}, {
		Name:    "sp_cdc_drop_job",
		Doc:     "Stops and removes a job. A job that is missing is error 22997.",
		Params:  []Param{jobType},
		Needs:   DatabaseOwner,
		Example: "EXEC sys.sp_cdc_drop_job N'cleanup'",
		Run: func(ctx context.Context, call *Call) error {
			t, err := call.jobType()
			if err != nil {
				return err
			}
			return eng.DropJob(ctx, call.Database, t)
		},
	}, {
		Name:    "sp_cdc_start_job",
		Doc:     "Starts a job. The cleanup job runs at once, and then every five minutes. After a gap, the capture job goes on from the present.",
		Params:  []Param{optionalType},
		Needs:   DatabaseOwner,
		Example: "EXEC sys.sp_cdc_start_job N'capture'",
		Run: onJob(func(ctx context.Context, call *Call, t catalog.JobType) error {
			return eng.StartJob(ctx, call.Database, t, call.notify)
		}),
	}, {
		Name:    "sp_cdc_stop_job",
		Doc:     "Stops a job. No change is lost meanwhile.",
		Params:  []Param{optionalType},
		Needs:   DatabaseOwner,
		Example: "EXEC sys.sp_cdc_stop_job N'capture'",
		Run: onJob(func(ctx context.Context, call *Call, t catalog.JobType) error {
			return eng.StopJob(ctx, call.Database, t, call.notify)
		}),
	}, {
		Name:    "sp_cdc_help_jobs",
		Doc:     "Lists the current database's jobs and their settings.",
		Needs:   DatabaseOwner,
		Columns: helpJobColumns.Schema(),
		Example: "EXEC sys.sp_cdc_help_jobs",
		Run: whenEnabled(eng, func(_ context.Context, call *Call, d catalog.Datastore) error {
			return call.Rows(helpJobColumns.Rows(eng.Catalog.State().JobsOf(d.ID)))
		}),
	}, {
		Name: "sp_cdc_scan",
		Doc:  "Brings the change tables up to what the source had committed at the call, within its limits. Beside a running job it takes its turn.",
		Params: []Param{
			{Name: "maxtrans", Type: Int, Default: Default(IntValue(defaultCapture.MaxTrans)), Doc: "The most transactions on captured tables in one cycle."},
			{Name: "maxscans", Type: Int, Default: Default(IntValue(defaultCapture.MaxScans)), Doc: "The most cycles."},
			{Name: "continuous", Type: TinyInt, Default: Default(IntValue(0)), Doc: "1 scans again and again, until the call is cancelled."},
			{Name: "pollinginterval", Type: BigInt, Default: Default(IntValue(0)), Doc: "If continuous, the seconds between scans."},
		},
		Needs:   DatabaseOwner,
		Example: "EXEC sys.sp_cdc_scan",
		Run:     whenEnabled(eng, func(ctx context.Context, call *Call, d catalog.Datastore) error { return scan(ctx, eng, call, d) }),
	}}
}

func runAddJob(ctx context.Context, eng *engine.Engine, call *Call, t catalog.JobType) error {
	state := eng.Catalog.State()
	if err := engine.CheckJobAllowed(state, call.database(state), t); err != nil && call.Bit("check_for_logreader") {
		return nil
	} else if err := cmp.Or(err, call.checkSettings(t)); err != nil {
		return err
	}
	if !call.IsNull("continuous") && !call.Bit("continuous") && call.Int("pollinginterval") > 0 {
		return errOneShotInterval
	}
	return eng.AddJob(ctx, call.Database, t, call.adjust, call.Bit("start_job"), call.notify)
}

func scan(ctx context.Context, eng *engine.Engine, call *Call, d catalog.Datastore) error {
	settings := catalog.JobSettings{
		MaxTrans: call.Int("maxtrans"), MaxScans: call.Int("maxscans"), Continuous: call.Int("continuous") == 1, PollingInterval: call.Int("pollinginterval"),
	}
	err := call.requireBounds(bounds{"continuous", 0, 1, badContinuous, "Give 0 or 1."})
	if settings.Continuous {
		err = cmp.Or(err, call.requireBounds(intervalBounds))
	} else if err == nil && settings.PollingInterval != 0 {
		err = errOneShotInterval
	}
	if err := cmp.Or(err, call.requireBounds(maxTransBounds), call.requireBounds(maxScansBounds)); err != nil {
		return err
	}
	return eng.Scan(ctx, d, settings)
}
