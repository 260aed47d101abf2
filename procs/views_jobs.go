package procs

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"millrace/catalog"
	"millrace/engine"
	"millrace/engine/capture"
	"millrace/engine/change"
)

var (
	jobIDColumn   = TextColumn("job_id", "A GUID.", func(j catalog.Job) string { return strings.ToUpper(j.ID.String()) })
	jobTypeColumn = TextColumn("job_type", "`capture` or `cleanup`.", func(j catalog.Job) string { return string(j.Type) })

	jobSettingColumns = Columns[catalog.Job]{
		IntColumn("maxtrans", "The most transactions in one cycle; 0 for a cleanup job.", func(j catalog.Job) int { return int(j.Settings.MaxTrans) }),
		IntColumn("maxscans", "The most cycles in one scan; 0 for a cleanup job.", func(j catalog.Job) int { return int(j.Settings.MaxScans) }),
		BitColumn("continuous", "Whether it scans again and again; 0 for a cleanup job.", func(j catalog.Job) bool { return j.Settings.Continuous }),
		BigIntColumn("pollinginterval", "The seconds between scans; 0 for a cleanup job.", func(j catalog.Job) int64 { return j.Settings.PollingInterval }),
		BigIntColumn("retention", "The minutes for which changes are kept; 0 for a capture job.", func(j catalog.Job) int64 { return j.Settings.Retention }),
		BigIntColumn("threshold", "The most changes freed in one step; 0 for a capture job.", func(j catalog.Job) int64 { return j.Settings.Threshold }),
	}
	jobNameColumn  = TextColumn("job_name", "As in `cdc.shop_capture`, with a GUID after it if that was taken.", func(j catalog.Job) string { return j.Name })
	helpJobColumns = slices.Concat(Columns[catalog.Job]{jobIDColumn, jobTypeColumn, jobNameColumn}, jobSettingColumns)
)

func jobViews(eng *engine.Engine) []View {
	databaseID := IntColumn("database_id", "As in `sys.databases`.", func(j catalog.Job) int {
		return int(eng.Catalog.State().DatastoreWithID(j.Database).Number)
	})
	ownedJobs := func(_ context.Context, caller Caller) (jobs []catalog.Job, _ error) {
		state := eng.Catalog.State()
		for _, d := range datastoresByNumber(state) {
			if caller.accessTo(state, d.ID).Owner() {
				jobs = append(jobs, state.JobsOf(d.ID)...)
			}
		}
		return jobs, nil
	}
	scans := func(caller Caller) (capture.Session, []capture.Session) {
		return eng.Scans(caller.database(eng.Catalog.State()).ID)
	}
	return []View{
		NewView("msdb.dbo.cdc_jobs", "The jobs of each database that the caller owns.", Anyone,
			slices.Concat(Columns[catalog.Job]{databaseID, jobTypeColumn, jobIDColumn}, jobSettingColumns), ownedJobs),
		jobStatesView(eng, databaseID),
		NewView("dm_cdc_log_scan_sessions", "The current database's last 32 scan cycles since the server started. Row 0 has the totals.", DatabaseOwner, sessionColumns,
			func(_ context.Context, caller Caller) ([]capture.Session, error) {
				total, latest := scans(caller)
				if len(latest) == 0 {
					return nil, nil
				}
				return append([]capture.Session{total}, latest...), nil
			}),
		NewView("dm_cdc_errors", "The errors of the cycles in `dm_cdc_log_scan_sessions`.", DatabaseOwner, scanErrorColumns,
			func(_ context.Context, caller Caller) ([]capture.Session, error) {
				_, latest := scans(caller)
				return slices.DeleteFunc(latest, func(s capture.Session) bool { return s.Err == nil }), nil
			}),
	}
}

// lsnTextColumn has an LSN as the dm views print it.
func lsnTextColumn(name, doc string, get func(capture.Session) change.LSN) Column[capture.Session] {
	return TextColumn(name, doc, func(s capture.Session) string {
		b := get(s).Append(nil)
		return fmt.Sprintf("%X:%X:%X", b[:4], b[4:8], b[8:])
	})
}

func sessionID(s capture.Session) int           { return int(s.ID) }
func sessionEnd(s capture.Session) time.Time    { return s.End }
func sessionFrom(s capture.Session) change.LSN  { return s.From }
func sessionTo(s capture.Session) change.LSN    { return s.To }
func lastCommit(s capture.Session) change.LSN   { return s.Last.LSN }
func lastCommitted(s capture.Session) time.Time { return s.Last.Time }

var sessionColumns = Columns[capture.Session]{
	IntColumn("session_id", "0 for the totals.", sessionID),
	TimeColumn("start_time", "In UTC.", func(s capture.Session) time.Time { return s.Start }),
	TimeColumn("end_time", "Each further empty scan moves it on.", sessionEnd),
	IntColumn("duration", "In seconds.", func(s capture.Session) int { return int(s.End.Sub(s.Start).Seconds()) }),
	TextColumn("scan_phase", "`Done`, `Failed`, or `Aggregate` for the totals.", func(s capture.Session) string {
		switch {
		case s.ID == 0:
			return "Aggregate"
		case s.Err != nil:
			return "Failed"
		}
		return "Done"
	}),
	IntColumn("error_count", "See `dm_cdc_errors`.", func(s capture.Session) int { return int(s.Failed) }),
	lsnTextColumn("start_lsn", "Where it went on from.", sessionFrom),
	lsnTextColumn("current_lsn", "Where it got to.", sessionTo),
	lsnTextColumn("end_lsn", "As `current_lsn`.", sessionTo),
	BigIntColumn("tran_count", "Transactions on captured tables.", func(s capture.Session) int64 { return s.Transactions }),
	lsnTextColumn("last_commit_lsn", "The last of those.", lastCommit),
	TimeColumn("last_commit_time", "When that committed.", lastCommitted).NullIfZero(),
	BigIntColumn("log_record_count", "Records read.", func(s capture.Session) int64 { return s.Records }),
	IntColumn("schema_change_count", "DDL on captured tables.", func(s capture.Session) int { return int(s.SchemaChanges) }),
	BigIntColumn("command_count", "Changes to their rows.", func(s capture.Session) int64 { return s.Commands }),
	lsnTextColumn("first_begin_cdc_lsn", "The first transaction on a captured table.", func(s capture.Session) change.LSN { return s.First.LSN }),
	lsnTextColumn("last_commit_cdc_lsn", "As `last_commit_lsn`.", lastCommit),
	TimeColumn("last_commit_cdc_time", "As `last_commit_time`.", lastCommitted).NullIfZero(),
	IntColumn("latency", "The seconds from that commit to the end of its scan.", func(s capture.Session) int { return int(s.Latency.Seconds()) }),
	IntColumn("empty_scan_count", "A run of empty scans shares one row.", func(s capture.Session) int { return int(s.Empty) }),
	IntColumn("failed_sessions_count", "Scans that failed.", func(s capture.Session) int { return int(s.Failed) }),
}

var scanErrorColumns = Columns[capture.Session]{
	IntColumn("session_id", "As in `dm_cdc_log_scan_sessions`.", sessionID),
	IntColumn("phase_number", "Always 1.", func(capture.Session) int { return 1 }),
	TimeColumn("entry_time", "In UTC.", sessionEnd),
	IntColumn("error_number", "The error's number.", func(s capture.Session) int { return int(s.Err.Code.Number) }),
	IntColumn("error_severity", "Always 16.", func(capture.Session) int { return 16 }),
	IntColumn("error_state", "Always 1.", func(capture.Session) int { return 1 }),
	TextColumn("error_message", "Its cause and cure.", func(s capture.Session) string { return s.Err.Error() }),
	lsnTextColumn("start_lsn", "Where the scan went on from.", sessionFrom),
	nullColumn[capture.Session]("begin_lsn", NVarChar(23)),
	nullColumn[capture.Session]("sequence_value", NVarChar(23)),
}
