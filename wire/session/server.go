// Package session runs a client's statements, whichever protocol carried them.
//
// Procedures, variables and settings are handled here. A query of the postgres dialect goes to package pgsql, and
// any other to the SQL engine, which is given only trees that package dialect has admitted. Every statement
// becomes a cursor that is read a row at a time, so no query's result is held whole on its way to a client.
// Every error that leaves the package holds a *change.Error, which change.Explain gets out.
package session

import (
	"strings"
	"time"

	gms "github.com/dolthub/go-mysql-server"
	"github.com/dolthub/go-mysql-server/sql"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/procs"
	"millrace/wire/dialect"
	"millrace/wire/sqlengine"
)

const defaultDatabase = "master"

// Server is what all sessions share. It is safe for concurrent use.
type Server struct {
	// Limits may be changed until the first client comes.
	Limits Limits

	catalog  *catalog.Catalog
	registry *procs.Registry
	engine   *gms.Engine
	memory   memoryWatch
}

// NewServer makes the server for one instance.
func NewServer(cat *catalog.Catalog, registry *procs.Registry) *Server {
	engine := sqlengine.New(provider{}, viewParser{sql.NewMysqlParser()})
	s := &Server{Limits: DefaultLimits, catalog: cat, registry: registry, engine: engine}
	s.memory.limit, s.memory.sessions = &s.Limits.QueryMemory, map[*tenure]*witness{}
	return s
}

// Login finds the verifiers against which a protocol checks a password.
func (s *Server) Login(name string) (catalog.Login, bool) { return s.catalog.State().Login(name) }

// Open starts a session for a login whose password has been checked.
// An empty database means master; an unknown one is error 911, and one that does not admit the login 916.
func (s *Server) Open(login catalog.Login, database string, d dialect.Dialect) (*Session, error) {
	if database == "" {
		database = defaultDatabase
	}
	session := &Session{
		server:        s,
		state:         newState(login.Name, d, s.Limits),
		login:         login,
		configuration: configuration{}.clone(),
		zone:          time.UTC,
		cursors:       map[string]*namedCursor{},
		tx:            transaction{status: Idle},
		portals:       map[*Portal]struct{}{},
		tenure:        tenure{drop: func(*change.Error) {}}, // until there is a connection
	}
	if err := session.Use(database); err != nil {
		return nil, err
	}
	return session, nil
}

// database finds a database by name. A system database has only that.
func (s *Server) database(name string) (catalog.Datastore, error) {
	if database, err := s.catalog.State().Datastore(name); err == nil {
		return database, nil
	}
	canonical, ok := s.registry.Database(name)
	switch {
	case ok:
		return catalog.Datastore{Name: canonical}, nil
	case isBuiltIn(name), strings.EqualFold(name, sql.InformationSchemaDatabaseName):
		return catalog.Datastore{}, noSuchDatabase.Errorf("%s is a schema, not a database", name).
			Hintf("From any database, write %s. before a view's name.", name)
	}
	return catalog.Datastore{}, noSuchDatabase.Errorf("database %.128s does not exist", name).
		Hintf("SHOW DATABASES lists them. CREATE DATABASE makes one, and sp_cdc_add_datastore attaches one.")
}
