package mysql

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"millrace/engine/datastore"
)

// grants is what a login may do.
type grants struct {
	account string
	// lines are those of SHOW GRANTS.
	lines []string
}

func (c *conn) grants(ctx context.Context) (g grants, _ error) {
	rows, err := c.ask(ctx, "SHOW GRANTS")
	if err != nil {
		return g, err
	}
	for _, row := range rows {
		g.lines = append(g.lines, row[0])
	}
	g.account, err = c.account(ctx)
	return g, err
}

// account returns the login as GRANT names it.
func (c *conn) account(ctx context.Context) (string, error) {
	rows, err := c.ask(ctx, "SELECT CURRENT_USER()")
	if err != nil {
		return "", err
	}
	at := strings.LastIndexByte(rows[0][0], '@')
	return quote(rows[0][0][:at]) + "@" + quote(rows[0][0][at+1:]), nil
}

var grantLine = regexp.MustCompile("^GRANT (.+?) ON (\\*|`(?:[^`]|``)+`)\\.\\* TO ")

// check looks for privileges on a database, or without one on the server.
func (g grants) check(database string, wanted ...string) datastore.Prerequisite {
	missing, scope := slices.Clone(wanted), either(database == "", "*", quote(database))+".*"
	for _, line := range g.lines {
		if m := grantLine.FindStringSubmatch(line); m != nil && (m[2] == "*" || database != "" && covers(m[2], database)) {
			held := strings.Split(m[1], ", ")
			missing = slices.DeleteFunc(missing, func(p string) bool { return m[1] == "ALL PRIVILEGES" || slices.Contains(held, p) })
		}
	}
	detail := fmt.Sprintf("%s has %s on %s", g.account, strings.Join(wanted, ", "), scope)
	if len(missing) > 0 {
		detail, wanted = fmt.Sprintf("%s lacks %s on %s", g.account, strings.Join(missing, ", "), scope), missing
	}
	cure := fmt.Sprintf("GRANT %s ON %s TO %s", strings.Join(wanted, ", "), scope, g.account)
	return datastore.Prerequisite{Name: "privileges on " + scope, Met: len(missing) == 0, Detail: detail, Cure: cure}
}

// covers reports whether a grant's quoted database, which is a LIKE pattern, matches a name.
func covers(quoted, database string) bool {
	pattern := strings.NewReplacer("``", "`", `\\_`, "_", `\\%`, "%", "_", ".", "%", ".*").Replace(regexp.QuoteMeta(quoted[1 : len(quoted)-1]))
	matches, _ := regexp.MatchString("^"+pattern+"$", database)
	return matches
}
