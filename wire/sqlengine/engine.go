// Package sqlengine is go-mysql-server, set up to serve clients that cannot be trusted.
//
// One query must not take the process down, or keep a core for good: planning stops between its steps and leaves out
// those that would run away, and a function's result is sized before it is built. The nodes that the engine would run
// wrongly are mended. The package knows nothing of logins or names; its caller's provider does.
package sqlengine

import (
	"io"
	"os"
	"sync"

	gms "github.com/dolthub/go-mysql-server"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/sirupsen/logrus"

	"millrace/wire/dialect"
)

// Session is what the sql.Session of every context must be.
type Session interface {
	// Planning is the dialect of the query at hand.
	Planning() dialect.Dialect
}

// New makes an engine. parser reads the text of views.
func New(provider sql.DatabaseProvider, parser sql.Parser) *gms.Engine {
	configure()
	engine := gms.New(newAnalyzer(provider, parser), nil)
	engine.Analyzer.ExecBuilder.PriorityBuilder = mender{engine.Analyzer.ExecBuilder, provider}
	return engine
}

// configure sets what go-mysql-server keeps for the whole process.
var configure = sync.OnceFunc(func() {
	logrus.SetOutput(io.Discard)
	err := sql.SystemVariables.AssignValues(map[string]any{
		// Statements that touch files are refused before they reach the engine. Should one
		// ever slip by, it is confined to a directory that cannot exist.
		"secure_file_priv":      os.DevNull + "/none",
		"max_allowed_packet":    DefaultMaxMessage,
		"collation_connection":  sql.Collation_utf8mb4_0900_ai_ci.Name(),
		"time_zone":             "+00:00",
		"transaction_isolation": "READ-COMMITTED",
		"tx_isolation":          "READ-COMMITTED",
		"version":               dialect.MySQLVersion,
		"version_comment":       "Millrace",
	})
	if err != nil {
		panic(err)
	}
})

// DefaultMaxMessage is the bound on a client's message that drivers are shown, until another is announced.
const DefaultMaxMessage = 16 << 20

// AnnounceMaxMessage answers the drivers that ask for @@max_allowed_packet. That holds for the whole process.
func AnnounceMaxMessage(bytes int) error {
	configure()
	return sql.SystemVariables.AssignValues(map[string]any{"max_allowed_packet": bytes})
}
