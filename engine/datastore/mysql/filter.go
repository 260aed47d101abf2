package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

const removeFilters = "remove both from the option file, and restart the server"

// filter is a server's two lists of databases, which say whose changes it logs. They are set when it starts.
type filter struct{ logged, ignored string }

func (c *conn) filter(ctx context.Context) (filter, error) {
	status, err := c.logStatus(ctx)
	if status == nil {
		return filter{}, err
	}
	return filter{status[2], status[3]}, nil
}

// passes follows the server, which looks at the second list only if the first is empty.
func (f filter) passes(database string) bool {
	if f.logged != "" {
		return slices.Contains(strings.Split(f.logged, ","), database)
	}
	return !slices.Contains(strings.Split(f.ignored, ","), database)
}

func (f filter) String() string {
	return fmt.Sprintf("binlog_do_db is '%s' and binlog_ignore_db is '%s'", f.logged, f.ignored)
}
