package main

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/replicate"
)

// subscription is a row of sys.cdc_subscriptions.
type subscription struct {
	name                string
	state               replicate.State
	lastError, activity string
	refreshPercent      *int
}

func (s subscription) stopped() bool {
	return s.state == replicate.Inactive || s.state == replicate.Failed
}

// subscriptions returns those with the given names, each once, or all that the login may see if there are no names.
func (c *client) subscriptions(ctx context.Context, names []string) ([]subscription, error) {
	rows, err := c.query(ctx, "SELECT name, state, last_error, activity, refresh_percent FROM sys.cdc_subscriptions")
	if err != nil {
		return nil, err
	}
	var all, chosen []subscription
	for _, row := range rows {
		s := subscription{name: row[0], state: replicate.State(row[1]), lastError: row[2], activity: row[3]}
		if percent, err := strconv.Atoi(row[4]); err == nil {
			s.refreshPercent = &percent
		}
		all = append(all, s)
	}
	if len(names) == 0 {
		return all, nil
	}
	for _, name := range names {
		named := func(s subscription) bool { return strings.EqualFold(s.name, name) }
		switch at := slices.IndexFunc(all, named); {
		case at < 0:
			return nil, change.NotFound.Errorf("there is no subscription named %s", name).
				Hintf("millrace status lists those that this login may use, and sp_cdc_add_subscription adds one.")
		case !slices.ContainsFunc(chosen, named):
			chosen = append(chosen, all[at])
		}
	}
	return chosen, nil
}

// mappedTable is a row of sys.cdc_table_mappings.
type mappedTable struct {
	subscription, source string
	status               catalog.TableStatus
}

func (c *client) mappedTables(ctx context.Context) (tables []mappedTable, err error) {
	rows, err := c.query(ctx, "SELECT subscription, source_table, status FROM sys.cdc_table_mappings")
	for _, row := range rows {
		tables = append(tables, mappedTable{row[0], row[1], catalog.TableStatus(row[2])})
	}
	return tables, err
}
