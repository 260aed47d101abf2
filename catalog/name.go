package catalog

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"millrace/engine/change"
)

// maxNameLength is the length of SQL Server's sysname, in characters.
const maxNameLength = 128

// checkName keeps names usable in lists, which are split at spaces and commas. It does not
// repeat a bad name, which may be a URL with a password that was put in the wrong place.
func checkName(kind, name string) error {
	odd := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) || r == ',' || r == '/' }
	if name == "" || utf8.RuneCountInString(name) > maxNameLength || strings.ContainsFunc(name, odd) {
		return change.InvalidArgument.Errorf("that is not a valid name for a %s", kind).
			Hintf("Use 1 to %d characters, without spaces, commas or slashes.", maxNameLength)
	}
	return nil
}

// checkPrincipalName does not repeat a bad name, which may be a password in the wrong place.
func checkPrincipalName(kind, name string) error {
	if name == "" || name != strings.TrimSpace(name) || !utf8.ValidString(name) ||
		utf8.RuneCountInString(name) > maxNameLength || strings.ContainsFunc(name, unicode.IsControl) {
		return badPrincipalName.Errorf("that is not a valid name for a %s", kind).
			Hintf("Use 1 to %d characters, without control characters or a space at either end.", maxNameLength)
	}
	if slices.Contains(specialPrincipals, fold(name)) {
		return specialPrincipal.Errorf("the name %s is reserved", name).Hintf("Choose another name for the %s.", kind)
	}
	return nil
}

// fold gives the form in which names are compared.
func fold(name string) string { return strings.ToLower(name) }
