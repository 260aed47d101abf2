// Package expression compiles the expressions of derived columns, column mappings and row filters.
//
// A result is exact or it is an error: nothing is clamped, cut short or made NULL, and digits are
// dropped only by a function that exists to drop them, or from a quotient that never ends.
//
// Text is read into a tree that remembers positions (lexer.go, parser.go), and the tree is compiled
// into terms, each of which has a shape known before any row is seen (compile.go). A function is
// go-mysql-server's wherever that is exact, and is given only arguments that are already of the right
// kind, so its lenient casts never run (engine.go). Operators, conversions and the functions that the
// engine gets wrong, such as its LOCATE, which ignores case, are evaluated here on the same values.
//
// A Scope is for one goroutine while it compiles. After that, its expressions may be evaluated by
// many, each with a Frame of its own.
package expression
