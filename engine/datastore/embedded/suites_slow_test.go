//go:build slow

package embedded_test

import (
	"testing"

	"github.com/dolthub/go-mysql-server/enginetest"
	"github.com/dolthub/go-mysql-server/enginetest/queries"
	"github.com/dolthub/go-mysql-server/enginetest/scriptgen/setup"
)

// Two suites are left out. Truncate expects an unfiltered DELETE to truncate, which would hide its rows
// from the log, and DropTable keeps a database from one statement to the next.
func TestSlowEngineSuites(t *testing.T) {
	runSuites(t, map[string]func(*testing.T, enginetest.Harness){
		"Scripts":                 enginetest.TestScripts,
		"ComplexIndexQueries":     enginetest.TestComplexIndexQueries,
		"QueryErrors":             enginetest.TestQueryErrors,
		"SpatialQueries":          enginetest.TestSpatialQueries,
		"SpatialInsertInto":       enginetest.TestSpatialInsertInto,
		"SpatialUpdate":           enginetest.TestSpatialUpdate,
		"SpatialDelete":           enginetest.TestSpatialDelete,
		"Blobs":                   enginetest.TestBlobs,
		"Indexes":                 enginetest.TestIndexes,
		"IndexPrefix":             enginetest.TestIndexPrefix,
		"GeneratedColumns":        enginetest.TestGeneratedColumns,
		"ColumnDefaults":          enginetest.TestColumnDefaults,
		"AlterTable":              enginetest.TestAlterTable,
		"AddDropPks":              enginetest.TestAddDropPks,
		"PkOrdinalsDDL":           enginetest.TestPkOrdinalsDDL,
		"PkOrdinalsDML":           enginetest.TestPkOrdinalsDML,
		"AddColumn":               enginetest.TestAddColumn,
		"ModifyColumn":            enginetest.TestModifyColumn,
		"DropColumn":              enginetest.TestDropColumn,
		"DropColumnKeylessTables": enginetest.TestDropColumnKeylessTables,
		"RenameColumn":            enginetest.TestRenameColumn,
		"RenameTable":             enginetest.TestRenameTable,
		"Views":                   testViewScripts,
		"CreateForeignKeys":       enginetest.TestCreateForeignKeys,
		"DropForeignKeys":         enginetest.TestDropForeignKeys,
		"CreateCheckConstraints":  enginetest.TestCreateCheckConstraints,
		"ChecksOnInsert":          enginetest.TestChecksOnInsert,
		"ChecksOnUpdate":          enginetest.TestChecksOnUpdate,
		"DropCheckConstraints":    enginetest.TestDropCheckConstraints,
		"OnUpdateExprScripts":     enginetest.TestOnUpdateExprScripts,
		"CharsetCollationEngine":  enginetest.TestCharsetCollationEngine,
		"TimeQueries":             enginetest.TestTimeQueries,
		"TupleQueries":            enginetest.TestTupleQueries,
		"CreateTable":             enginetest.TestCreateTable,
	})
}

// testViewScripts stands in for TestViews, which needs the engine's account tables.
func testViewScripts(t *testing.T, h enginetest.Harness) {
	h.Setup(setup.MydbData)
	for _, script := range queries.ViewScripts {
		enginetest.TestScript(t, h, script)
	}
}
