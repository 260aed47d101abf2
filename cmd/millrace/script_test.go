package main

import (
	"fmt"
	"testing"

	"millrace/wire/dialect"
)

func TestSplit(t *testing.T) {
	for script, want := range map[string][]message{
		"-- nothing\nGO\n":                   nil,
		"USE a USE b;\n go -- end\nUSE c":    {{"USE a", 1}, {"USE b", 1}, {"USE c", 3}},
		"USE a\nGO\nUSE\nGO\nUSE c\nGO\nUSE": {{"USE a", 1}, {"USE\nGO\n", 3}, {"USE c", 5}, {"USE", 7}},
		// The fault's batch starts at the last GO that is not quoted.
		"USE a\nGO\nPRINT '\nGO\n'; USE ,": {{"USE a", 1}, {"PRINT '\nGO\n'; USE ,", 3}},
		// Nor does it end at one that is.
		"USE ,; PRINT '\nGO\nUSE text\nGO\n'\nGO\nUSE b": {{"USE ,; PRINT '\nGO\nUSE text\nGO\n'\nGO\n", 1}, {"USE b", 7}},
		"PRINT 'unclosed\nGO\nUSE text":                  {{"PRINT 'unclosed\nGO\nUSE text", 1}},
		"SELECT 1x);\nGO\nUSE b":                         {{"SELECT 1x);\nGO\n", 1}, {"USE b", 3}},
		// The dialect holds past a fault.
		"SET dialect = 'mysql'\nGO\nUSE ,\nGO\nPRINT '\\';'": {{"SET dialect = 'mysql'", 1}, {"USE ,\nGO\n", 3}, {`PRINT '\';'`, 5}},
	} {
		equal(t, fmt.Sprintf("%#v", split(script, dialect.TSQL)), fmt.Sprintf("%#v", want))
	}
}
