// Package change is the vocabulary that every other package shares: table definitions,
// values, changes, positions and errors. It does no I/O.
//
// A value is present, NULL or absent, and is never parsed here. Neither a Table nor the bytes of
// a Value are changed by those who are given them.
package change
