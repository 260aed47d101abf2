package main

import (
	"regexp"
	"strings"
	"unsafe"
)

// mayHoldPassword finds a URL with a password before its host, and the word itself, as in CREATE LOGIN or a URL's parameters.
var mayHoldPassword = regexp.MustCompile(`(?is)://.*:.*@|password`)

// conceal blanks out, in the list of processes, the flags' values that may hold a password, and leaves copies in their place.
// args must be the process's own, whose bytes are the ones that the system shows.
func conceal(args []string) {
	for i := 1; i < len(args); i++ {
		shown := args[i]
		if isValue := strings.HasPrefix(shown, "-") || strings.HasPrefix(args[i-1], "-"); !isValue || !mayHoldPassword.MatchString(shown) {
			continue
		}
		args[i] = strings.Clone(shown)
		copy(unsafe.Slice(unsafe.StringData(shown), len(shown)), strings.Repeat("*", len(shown))) //nolint:gosec // there is no other way to them
	}
}
