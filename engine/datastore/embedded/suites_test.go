package embedded_test

import (
	"testing"

	"github.com/dolthub/go-mysql-server/enginetest"
)

func TestEngineSuites(t *testing.T) {
	runSuites(t, map[string]func(*testing.T, enginetest.Harness){
		"Queries":                   enginetest.TestQueries,
		"JoinQueries":               enginetest.TestJoinQueries,
		"OrderByGroupBy":            enginetest.TestOrderByGroupBy,
		"NullRanges":                enginetest.TestNullRanges,
		"InsertInto":                enginetest.TestInsertInto,
		"InsertIgnoreInto":          enginetest.TestInsertIgnoreInto,
		"InsertIntoErrors":          enginetest.TestInsertIntoErrors,
		"InsertDuplicateKeyKeyless": enginetest.TestInsertDuplicateKeyKeyless,
		"IgnoreIntoWithDuplicateUniqueKeyKeyless": enginetest.TestIgnoreIntoWithDuplicateUniqueKeyKeyless,
		"ReplaceInto":       enginetest.TestReplaceInto,
		"ReplaceIntoErrors": enginetest.TestReplaceIntoErrors,
		"Update":            enginetest.TestUpdate,
		"UpdateIgnore":      enginetest.TestUpdateIgnore,
		"UpdateErrors":      enginetest.TestUpdateErrors,
		"Delete":            enginetest.TestDelete,
		"DeleteErrors":      enginetest.TestDeleteErrors,
		"ForeignKeys":       enginetest.TestForeignKeys,
	})
}
