package cdc_test

import (
	"fmt"
	"testing"

	"millrace/tests/rig"
)

const (
	changeJob = `EXEC sys.sp_cdc_change_job `
	busyScans = `SELECT tran_count FROM sys.dm_cdc_log_scan_sessions WHERE session_id > 0 AND tran_count > 0 ORDER BY session_id`
)

func TestChangeJob(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *shop) {
		s.track(ordersTable, "orders")
		for _, step := range [][2]string{
			{`@maxtrans = 7`, "capture|7|10|1|5|0|0"},
			{`' CAPTURE ', NULL, 3`, "capture|7|3|1|5|0|0"},
			{`@continuous = 0`, "capture|7|3|0|0|0|0"},
			{`@pollinginterval = 9`, "capture|7|3|1|9|0|0"},
			{`@continuous = 0, @pollinginterval = 4`, "capture|7|3|0|0|0|0"},
			{``, "capture|7|3|0|0|0|0"},
		} {
			s.succeeds(changeJob + step[0])
			s.Expect(jobSettings, step[1], defaultCleanup)
		}
		s.succeeds(changeJob + `'cleanup', @retention = 52494800`)
		s.succeeds(changeJob + `'cleanup', @threshold = 1`)
		s.Expect(jobSettings, "capture|7|3|0|0|0|0", "cleanup|0|0|0|0|52494800|1")

		same := s.unchanged(helpJobs)
		for arguments, number := range map[string]int{
			`'both'`: 22992, `@maxtrans = 0`: 22991, `@maxtrans = 9, @maxscans = 0`: 22970, `@pollinginterval = 86400`: 22990,
			`@retention = 1`: 22995, `@threshold = 1`: 22995, `'cleanup', @maxtrans = 1`: 22996,
			`'cleanup', @retention = 52494801`: 22994, `'cleanup', @retention = 5, @threshold = 0`: 22850,
		} {
			s.fails(changeJob+arguments, number)
		}
		for _, procedure := range []string{"drop", "start", "stop"} {
			s.fails(`EXEC sys.sp_cdc_`+procedure+`_job 'both'`, 22992)
			s.fails(`EXEC sys.sp_cdc_`+procedure+`_job NULL`, 22992)
		}
		s.fails(dropJob, 201)
		same()

		s.Exec(dropJob + `'capture'`)
		for _, procedure := range []string{"change", "start", "stop", "drop"} {
			s.fails(`EXEC sys.sp_cdc_`+procedure+`_job 'capture'`, 22997, "sp_cdc_add_job")
		}
	})
}

func TestScanKeepsToItsLimits(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *shop) {
		s.track(ordersTable+`; CREATE TABLE other (id int PRIMARY KEY)`, "orders")
		s.Exec(stopJob)
		for id := 1; id <= 10; id++ {
			s.write(fmt.Sprintf(`INSERT INTO other VALUES (%d)`, id), fmt.Sprintf(`INSERT INTO orders (id) VALUES (%d), (-%[1]d)`, id))
		}
		for arguments, number := range map[string]int{
			`@maxtrans = 0`: 22991, `@maxtrans = NULL`: 22991, `@maxscans = 0`: 22970, `@maxscans = NULL`: 22970,
			`@continuous = 2`: 22998, `@continuous = NULL`: 22998, `@pollinginterval = 1`: 22999, `0, 0, 0, 1`: 22999,
			`@continuous = 1, @pollinginterval = -1`: 22990, `@continuous = 1, @pollinginterval = NULL`: 22990,
			`@continuous = 1, @pollinginterval = 86401`: 22990,
		} {
			s.fails(`EXEC sys.sp_cdc_scan `+arguments, number)
		}
		s.Expect(countOrders, "0")

		for _, step := range [][2]string{{"1, 1", "2"}, {"2, 3", "14"}, {"2, 10", "20"}, {"2, 10", "20"}} {
			s.succeeds(`EXEC sys.sp_cdc_scan ` + step[0])
			s.Expect(countOrders, step[1])
			s.Expect(`SELECT count(*)`+everything("all", "orders", "all"), step[1])
		}
		s.Expect(busyScans, "1", "2", "2", "2", "2", "1")
		s.Expect(`SELECT scan_phase, tran_count, command_count, error_count FROM sys.dm_cdc_log_scan_sessions WHERE session_id = 0`, "Aggregate|10|20|0")
		s.Expect(`SELECT DISTINCT scan_phase FROM sys.dm_cdc_log_scan_sessions WHERE session_id > 0`, "Done")
		s.Expect(`SELECT * FROM sys.dm_cdc_errors`)
	})
}

func TestScanViewKeepsTheLast32AndFoldsEmptyScans(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		s.track(ordersTable, "orders")
		s.Exec(stopJob)
		s.insertOrders(1, 40)
		s.Exec(`EXEC sys.sp_cdc_scan 1, 100;` + scan)
		s.Expect(`SELECT count(*) FROM sys.dm_cdc_log_scan_sessions WHERE session_id > 0`, "32")
		s.Expect(`SELECT tran_count FROM sys.dm_cdc_log_scan_sessions WHERE session_id = 0`, "40")

		const newest = ` FROM sys.dm_cdc_log_scan_sessions ORDER BY session_id DESC LIMIT 1`
		want, ended := s.value(`session_id, tran_count, empty_scan_count + 2`+newest), s.value(`end_time`+newest)
		s.Exec(scan + scan)
		s.Expect(`SELECT session_id, tran_count, empty_scan_count`+newest, want)
		if now := s.value(`end_time` + newest); now <= ended {
			t.Errorf("empty scans took end_time from %s to %s", ended, now)
		}

		s.Stop()
		s.resume()
		s.Expect(busyScans)
	})
}

func TestOneShotJobRunsOneRoundAndExits(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		s.track(ordersTable, "orders")
		s.Exec(dropJob + `'capture'`)
		s.insertOrders(1, 15)
		s.Exec(addJob + `'capture', @maxtrans = 2, @maxscans = 3, @continuous = 0`)
		s.Await(countOrders, "6")

		// Only a job that has exited can be started.
		rig.Await(t, func() error { _, err := s.Try(startJob); return err })
		s.Await(countOrders, "12")
		s.Exec(`EXEC sys.sp_cdc_scan 1, 1`)
		s.Expect(busyScans, "2", "2", "2", "2", "2", "2", "1")
	})
}

func TestContinuousJobWaitsBetweenRounds(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *shop) {
		s.track(ordersTable, "orders")
		s.Exec(dropJob + `'capture'`)
		s.insertOrders(1, 15)
		s.Exec(addJob + `'capture', @start_job = 0, @maxtrans = 2, @maxscans = 2, @pollinginterval = 86399`)
		s.fails(stopJob, jobState)
		s.Expect(countOrders, "0")
		s.Exec(startJob)
		s.Await(countOrders, "4")

		// A running job keeps its old settings, and lets a scan have its turn.
		s.Exec(changeJob + `@maxtrans = 3, @pollinginterval = 0; EXEC sys.sp_cdc_scan 1, 1`)
		s.Expect(countOrders, "5")
		s.Exec(stopJob + startJob)
		s.Await(busyScans, "2", "2", "1", "3", "3", "3", "1")
		s.insertOrders(16, 16)
		s.Await(countOrders, "16")
	})
}

func TestJobsAndChangesOutliveTheProcess(t *testing.T) {
	onBoth(t, func(_ *testing.T, s *shop) {
		s.track(ordersTable, "orders")
		s.Exec(changeJob + `@maxtrans = 3, @pollinginterval = 0;` + changeJob + `'cleanup', @retention = 99; EXEC sys.sp_cdc_stop_job 'cleanup'`)
		for round, end := range []func(){s.Stop, s.Kill} {
			id := 3 * round
			s.Exec(stopJob)
			s.insertOrders(id+1, id+1)
			last := s.capture()
			same := s.unchanged(helpJobs, `SELECT * FROM cdc.orders_CT`, `SELECT * FROM cdc.change_tables`, `SELECT `+maxLSN,
				`SELECT * FROM cdc.lsn_time_mapping`, `SELECT *`+changes("net", "orders", minLSN("orders"), last, "all")+` ORDER BY id`)

			// A stopped job stays stopped, and what it had not scanned is neither shown nor lost.
			s.insertOrders(id+2, id+2)
			end()
			s.resume()
			same()
			s.fails(stopJob, jobState)
			s.fails(`EXEC sys.sp_cdc_stop_job 'cleanup'`, jobState)

			// A running job goes on by itself.
			s.Exec(startJob)
			end()
			s.resume()
			s.insertOrders(id+3, id+3)
			s.Await(countOrders, fmt.Sprint(id+3))
		}
		s.Expect(`SELECT id`+everything("all", "orders", "all"), "1", "2", "3", "4", "5", "6")
	})
}

func TestKillsRepeatAndLoseNoChange(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		s.track(ordersTable, "orders")
		s.Exec(changeJob + `@maxtrans = 2, @pollinginterval = 0;` + stopJob + startJob)
		var want []string
		for range rig.Size(3, 30) {
			first := len(want) + 1
			s.insertOrders(first, first+19)
			s.Kill()
			if s.pg != nil {
				s.write(`UPDATE orders SET qty = qty`)
			}
			s.resume()
			for id := first; id < first+20; id++ {
				want = append(want, fmt.Sprint(id))
			}
		}
		s.Exec(scan)
		expectRows(t, s.Query(`SELECT id`+everything("all", "orders", "all")), want...)
		s.Expect(`SELECT count(DISTINCT __$start_lsn) FROM cdc.orders_CT`, fmt.Sprint(len(want)))
	})
}
