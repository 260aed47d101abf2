package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"millrace/catalog"
)

func statusCommand() *cobra.Command {
	var url string
	var watch bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show jobs, subscriptions, lag and refresh progress",
		Long: `Shows each subscription and job: its state, its lag, its rows a second over the last 10 seconds,
a plot of the last minute, and its refresh or its error.
It is for reading. For scripts, query sys.cdc_subscriptions, sys.cdc_job_states and sys.cdc_throughput.`,
		Args: noArgs("Name the instance with -I, or a server with --url."),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withClient(cmd, url, func(ctx context.Context, c *client) error {
				r, err := c.status(ctx)
				switch {
				case err == nil && watch:
					err = c.watch(ctx, r)
				case err == nil:
					l := layoutFor(c.stdout)
					err = c.print(l.text(l.report(r)))
				}
				if watch && errors.Is(err, errInterrupted) {
					return nil // an interrupt is how watching ends
				}
				return err
			})
		},
	}
	cmd.Flags().BoolVar(&watch, "watch", false, "update every second, until Ctrl-C")
	cmd.Flags().StringVar(&url, "url", "", urlDoc)
	return cmd
}

// report is what the views said at one time.
type report struct {
	subscriptions, jobs []worker
	jobsFirst           bool
}

// worker is a subscription or a job.
type worker struct {
	name string
	// databases has a source and a target, or a job's database.
	databases []string
	state     string
	lag       *time.Duration
	// tables is a subscription's, in words.
	tables string
	// rows has those moved in each of the last seconds, oldest first.
	rows           []int64
	activity       string
	refreshPercent *int
	cause, cure    string
}

// workerColumns are in both views, and come first in both queries.
const workerColumns = "state, lag_seconds, last_error, error_number, error_hint"

func newWorker(row []string) worker {
	w := worker{state: row[0], cure: row[4], name: row[5]}
	if seconds, err := strconv.ParseFloat(row[1], 64); err == nil {
		w.lag = new(time.Duration(seconds * float64(time.Second)))
	}
	if w.cause = row[2]; w.cure != "" {
		w.cause = strings.TrimSuffix(w.cause, ". "+w.cure)
	}
	if w.cause != "" {
		w.cause = "Msg " + row[3] + ": " + w.cause
	}
	return w
}

func (c *client) status(ctx context.Context) (r report, err error) {
	query := func(sql string) (rows [][]string) {
		if err == nil {
			rows, err = c.query(ctx, sql)
		}
		return rows
	}
	tables, err := c.mappedTables(ctx)
	type owner struct{ subscription, job string }
	moved := map[owner][]int64{}
	for _, row := range query("SELECT subscription, job_name, changes + rows_copied FROM sys.cdc_throughput ORDER BY start_time") {
		rows, _ := strconv.ParseInt(row[2], 10, 64) // the column is a bigint
		moved[owner{row[0], row[1]}] = append(moved[owner{row[0], row[1]}], rows)
	}
	for _, row := range query("SELECT " + workerColumns + ", name, source, target, activity, refresh_percent FROM sys.cdc_subscriptions") {
		w := newWorker(row)
		w.databases, w.activity, w.tables, w.rows = row[6:8], row[8], tablesText(w.name, tables), moved[owner{subscription: w.name}]
		if percent, err := strconv.Atoi(row[9]); err == nil {
			w.refreshPercent = &percent
		}
		r.subscriptions = append(r.subscriptions, w)
	}
	for _, row := range query("SELECT " + workerColumns + `, job_name, d.name FROM sys.cdc_job_states j
		JOIN (SELECT database_id, name FROM sys.databases) d ON d.database_id = j.database_id ORDER BY d.name, job_type`) {
		w := newWorker(row)
		w.databases, w.rows = row[6:], moved[owner{job: w.name}]
		r.jobs = append(r.jobs, w)
	}
	return r, err
}

func tablesText(subscription string, tables []mappedTable) string {
	counts := map[catalog.TableStatus]int{}
	for _, t := range tables {
		if t.subscription == subscription {
			counts[t.status]++
		}
	}
	var parts []string
	count := func(status catalog.TableStatus, word string) {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprint(counts[status], " ", word))
		}
	}
	count(catalog.Active, "active")
	count(catalog.Refresh, "to refresh")
	count(catalog.Parked, "parked")
	return cmp.Or(strings.Join(parts, ", "), "none mapped")
}
