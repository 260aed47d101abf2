package mysql

import (
	"context"
	"time"

	protocol "github.com/go-mysql-org/go-mysql/mysql"
)

// server is what a stream needs to know of the server that it is about to read.
type server struct {
	maria bool
	// name tells it from one that has taken its place.
	name string
	end  place
	// caseless is set if it takes table names that differ in case for one.
	caseless     bool
	logsCascades bool
	// ahead is how far its clock is ahead of ours.
	ahead      time.Duration
	collations map[uint64]string
}

func (c *conn) server(ctx context.Context) (s server, err error) {
	rows, err := c.ask(ctx, "SELECT "+either(c.maria, "CONCAT_WS('/', @@server_id, @@hostname)", "@@server_uuid")+
		", @@lower_case_table_names, CAST(UNIX_TIMESTAMP(NOW(6)) * 1000000 AS SIGNED)")
	if err != nil {
		return s, err
	}
	s = server{maria: c.maria, name: rows[0][0], caseless: rows[0][1] != "0", ahead: time.Until(time.UnixMicro(number(rows[0][2])))}
	if s.collations, err = c.collations(ctx); err != nil {
		return s, err
	}
	if s.logsCascades, err = c.logsCascades(ctx); err != nil {
		return s, err
	}
	s.end, err = c.now(ctx)
	return s, err
}

// collations returns their names by their numbers.
func (c *conn) collations(ctx context.Context) (map[uint64]string, error) {
	rows, err := c.ask(ctx, "SELECT ID, FULL_COLLATION_NAME FROM information_schema.COLLATION_CHARACTER_SET_APPLICABILITY")
	if is(err, protocol.ER_BAD_FIELD_ERROR) { // only MariaDB from 10.10 on has collations that serve several character sets
		rows, err = c.ask(ctx, "SELECT ID, COLLATION_NAME FROM information_schema.COLLATIONS")
	}
	names := map[uint64]string{}
	for _, row := range rows {
		names[uint64(number(row[0]))] = row[1]
	}
	return names, err
}
