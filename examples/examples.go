// Package examples holds the script that the binary itself runs, a systemd unit, and alert rules for Prometheus.
package examples

import _ "embed" // for the scripts

// Demo is the T-SQL that millrace demo shows.
//
//go:embed demo.sql
var Demo string
