// Package rig starts real servers for tests and talks to them as a user would.
//
// Everything it starts listens on loopback, lives in a temporary folder and ends with the
// test process, however that ends. It imports nothing of the product, so any package's
// tests may use it. A helper that fails ends its test, and so belongs on the test's goroutine;
// those named Try return the error instead.
package rig
