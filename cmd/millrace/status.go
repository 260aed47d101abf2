package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rivo/uniseg"
	"github.com/spf13/cobra"

	"millrace/catalog"
)

const (
	watchInterval = time.Second
	eraseScreen   = "\x1b[H\x1b[J"

	noSubscriptions = "No subscriptions yet. To mirror tables, run sys.sp_cdc_add_subscription, then sys.sp_cdc_map_table."
	noJobs          = "No capture or cleanup jobs yet. To fill change tables, run sys.sp_cdc_enable_db, then sys.sp_cdc_enable_table."
)

func statusCommand() *cobra.Command {
	var url string
	var watch bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show jobs, subscriptions, lag and refresh progress",
		Long: `Shows each subscription with its state, its lag and its refresh or error, and then the jobs.
It is for reading. For scripts, query sys.cdc_subscriptions and sys.cdc_job_states.`,
		Args: noArgs("Name the instance with -I, or a server with --url."),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withClient(cmd, url, func(ctx context.Context, c *client) error {
				if !watch {
					report, err := c.status(ctx)
					return cmp.Or(err, c.print(report))
				}
				if err := c.watch(ctx); !errors.Is(err, errInterrupted) {
					return err
				}
				return nil // an interrupt is how watching ends
			})
		},
	}
	cmd.Flags().BoolVar(&watch, "watch", false, "update every second, until Ctrl-C")
	cmd.Flags().StringVar(&url, "url", "", urlDoc)
	return cmd
}

// watch redraws a terminal. Anything else gets a report whenever it differs from the last.
func (c *client) watch(ctx context.Context) error {
	_, redraws := terminal(c.stdout)
	for last := ""; ; {
		report, err := c.status(ctx)
		switch now := time.Now().UTC().Format(time.DateTime + " UTC"); {
		case err != nil:
		case redraws:
			err = c.print(eraseScreen + now + "; Ctrl-C ends this.\n\n" + report)
		case report != last:
			err = c.print(now + "\n" + report + "\n")
		}
		if last = report; err != nil {
			return err
		}
		if err := pause(ctx, watchInterval); err != nil {
			return err
		}
	}
}

func (c *client) status(ctx context.Context) (string, error) {
	subs, err := c.subscriptions(ctx, nil)
	if err != nil {
		return "", err
	}
	tables, err := c.mappedTables(ctx)
	if err != nil {
		return "", err
	}
	jobs, err := c.query(ctx, `SELECT j.job_name, d.name, CASE j.is_started WHEN 1 THEN 'RUNNING' ELSE 'STOPPED' END
		FROM sys.cdc_job_states j JOIN sys.databases d ON d.database_id = j.database_id ORDER BY d.name, j.job_type`)
	if err != nil {
		return "", err
	}
	report := subscriptionsReport(subs, tables) + "\n"
	if len(jobs) == 0 {
		return report + noJobs + "\n", nil
	}
	return report + strings.Join(aligned(append([][]string{{"JOB", "DATABASE", "STATE"}}, jobs...)), ""), nil
}

func subscriptionsReport(subs []subscription, tables []mappedTable) string {
	if len(subs) == 0 {
		return noSubscriptions + "\n"
	}
	rows := [][]string{{"SUBSCRIPTION", "SOURCE", "TARGET", "STATE", "LAG", "TABLES"}}
	for _, s := range subs {
		rows = append(rows, []string{s.name, s.source, s.target, string(s.state), lagText(s.lag), tablesText(s.name, tables)})
	}
	lines := aligned(rows)
	for i, s := range subs {
		doing := s.activity
		if s.refreshPercent != nil {
			doing = bar(*s.refreshPercent, barCells) + " " + doing
		}
		for _, detail := range []string{doing, s.lastError} {
			if detail != "" {
				lines[i+1] += "  " + visible(detail) + "\n"
			}
		}
	}
	return strings.Join(lines, "")
}

func lagText(lag *time.Duration) string {
	switch {
	case lag == nil:
		return "-"
	case *lag < time.Minute:
		return fmt.Sprintf("%.1fs", lag.Seconds())
	}
	return lag.Round(time.Second).String()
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

// aligned returns a line for each row. text/tabwriter would take a wide letter for one column.
func aligned(rows [][]string) []string {
	lines := make([]string, len(rows))
	for column := 0; len(rows) > 0 && column < len(rows[0]); column++ {
		start := 0
		for _, line := range lines {
			start = max(start, uniseg.StringWidth(line))
		}
		for i, row := range rows {
			if column > 0 {
				lines[i] += strings.Repeat(" ", start-uniseg.StringWidth(lines[i])+2)
			}
			lines[i] += visible(row[column])
		}
	}
	for i := range lines {
		lines[i] += "\n"
	}
	return lines
}
