// Package change is the vocabulary that every other package shares: table definitions,
// values, changes, positions and errors. It does no I/O.
package change
