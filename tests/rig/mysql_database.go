package rig

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
)

// MySQLDatabase is a fresh database with two logins: one each with the least that a source and a target need.
// Its own Exec and Query run as root, in UTC.
type MySQLDatabase struct {
	*Session
	Server *MySQLServer
	Name   string
}

// NewDatabase creates a database that lasts as long as the server.
func (s *MySQLServer) NewDatabase(t testing.TB) *MySQLDatabase {
	t.Helper()
	d := &MySQLDatabase{Server: s, Name: fmt.Sprintf("db%d", databases.Add(1))}
	global := map[Flavor]string{MariaDB: "", MySQL: ", RELOAD"}[s.Flavor]
	admin := s.Root(t, "")
	defer admin.Close()
	admin.Exec(fmt.Sprintf(`CREATE DATABASE %s;
		CREATE USER %[1]s_source IDENTIFIED BY '%s', %[1]s_target IDENTIFIED BY '%[2]s';
		GRANT REPLICATION SLAVE, REPLICATION CLIENT%s ON *.* TO %[1]s_source;
		GRANT SELECT ON %[1]s.* TO %[1]s_source;
		GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP, TRIGGER ON %[1]s.* TO %[1]s_target`, d.Name, Password, global))
	d.Session = newSession(t, d.RootURL())
	return d
}

// SourceURL logs in with the right to read the binary log and the database's tables.
func (d *MySQLDatabase) SourceURL() string { return d.Server.url(d.Name+"_source", d.Name) }

// TargetURL logs in with the right to define and write the database's tables.
func (d *MySQLDatabase) TargetURL() string { return d.Server.url(d.Name+"_target", d.Name) }

// RootURL logs in as root.
func (d *MySQLDatabase) RootURL() string { return d.Server.url("root", d.Name) }

// Connect opens another session as root.
func (d *MySQLDatabase) Connect() *Session { return newSession(d.t, d.RootURL()) }

// Root opens a session as root in a database, or in none.
func (s *MySQLServer) Root(t testing.TB, database string) *Session {
	return newSession(t, s.url("root", database))
}

func (s *MySQLServer) url(user, database string) string {
	u := url.URL{Scheme: "mysql", User: url.UserPassword(user, Password), Host: s.Addr(), Path: database}
	if user == "root" {
		u.User = url.User(user)
	}
	return u.String()
}

func dialMySQLServer(ctx context.Context, address string) (*mysqlDriver, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	config := mysql.NewConfig()
	config.User, config.Addr, config.DBName = u.User.Username(), u.Host, strings.TrimPrefix(u.Path, "/")
	config.Passwd, _ = u.User.Password()
	config.Params = map[string]string{"time_zone": "'+00:00'"}
	return openMySQL(ctx, config)
}

func (s *Session) queryMySQL(ctx context.Context, sql string) (_ Result, err error) {
	if s.mysql != nil && s.mysql.conn.PingContext(ctx) != nil {
		s.mysql.close()
		s.mysql = nil
	}
	if s.mysql == nil {
		if s.mysql, err = dialMySQLServer(ctx, s.url); err != nil {
			return Result{}, err
		}
	}
	return s.mysql.query(ctx, sql)
}
