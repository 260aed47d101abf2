// Package session runs a client's statements, whichever protocol carried them.
//
// Procedures, variables and settings are handled here; queries go to go-mysql-server, which
// is given only trees that package dialect has admitted. Every statement becomes a cursor
// that is read a row at a time, so no result is ever held whole on its way to a client.
// Every error that leaves the package holds a *change.Error, which change.Explain gets out.
package session

import (
	"io"
	"os"
	"strings"
	"sync"

	gms "github.com/dolthub/go-mysql-server"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/sirupsen/logrus"

	"millrace/catalog"
	"millrace/procs"
	"millrace/wire/dialect"
)

const defaultDatabase = "master"

// Server is what all sessions share. It is safe for concurrent use.
type Server struct {
	catalog  *catalog.Catalog
	registry *procs.Registry
	engine   *gms.Engine
}

// NewServer makes the server for one instance.
func NewServer(cat *catalog.Catalog, registry *procs.Registry) *Server {
	configureEngine()
	return &Server{cat, registry, gms.NewDefault(provider{registry})}
}

// configureEngine sets what go-mysql-server keeps for the whole process.
var configureEngine = sync.OnceFunc(func() {
	logrus.SetOutput(io.Discard)
	err := sql.SystemVariables.AssignValues(map[string]any{
		// Statements that touch files are refused before they reach the engine. Should one
		// ever slip by, it is confined to a directory that cannot exist.
		"secure_file_priv":     os.DevNull + "/none",
		"max_allowed_packet":   defaultMaxMessage,
		"collation_connection": sql.Collation_utf8mb4_0900_ai_ci.Name(),
		"time_zone":            "+00:00",
		"version":              dialect.MySQLVersion,
		"version_comment":      "Millrace",
	})
	if err != nil {
		panic(err)
	}
})

// Login finds the verifiers against which a protocol checks a password.
func (s *Server) Login(name string) (catalog.Login, bool) { return s.catalog.State().Login(name) }

// Open starts a session for a login whose password has been checked.
// An empty database means master; an unknown one is error 911.
func (s *Server) Open(login, database string, d dialect.Dialect) (*Session, error) {
	if database == "" {
		database = defaultDatabase
	}
	session := &Session{
		server:   s,
		state:    newState(login, d),
		settings: map[string]string{},
		tx:       transaction{status: Idle},
		portals:  map[*Portal]struct{}{},
	}
	if err := session.Use(database); err != nil {
		return nil, err
	}
	return session, nil
}

// database returns a database's name as it was created.
func (s *Server) database(name string) (string, error) {
	canonical, ok := s.registry.Database(name)
	if !ok && (strings.EqualFold(name, dialect.SysSchema) || strings.EqualFold(name, sql.InformationSchemaDatabaseName)) {
		return "", noSuchDatabase.Errorf("%s is a schema, not a database", name).Hintf("From any database, write %s. before a view's name.", name)
	}
	if !ok {
		return "", noSuchDatabase.Errorf("database %.128s does not exist", name).
			Hintf("SHOW DATABASES lists them, and sp_cdc_add_datastore attaches one.")
	}
	return canonical, nil
}
