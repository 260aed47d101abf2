// Package examples holds the scripts that the binary itself runs.
package examples

import _ "embed" // for the scripts

// Demo is the T-SQL that millrace demo shows.
//
//go:embed demo.sql
var Demo string
