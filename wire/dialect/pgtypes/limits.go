package pgtypes

import (
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"

	"millrace/engine/change"
)

// Limits on what one call may build.
const (
	MaxBytes = 64 << 20
	MaxItems = 4 << 20
)

// CheckBytes refuses a value of more than MaxBytes.
func CheckBytes(size int64) error {
	if size > MaxBytes {
		return change.LimitExceeded.Errorf("the value would be longer than %d MiB", MaxBytes>>20).Hintf("Build it in parts.")
	}
	return nil
}

// maxSpelledBytes bounds an array or a row written out. Its items may all be one value, and nested rows double their quotes.
const maxSpelledBytes = 256 << 20

// spelled counts the bytes of an array or a row as it is written out.
type spelled int

// Add refuses more than there may be.
func (s *spelled) Add(bytes int) error {
	if *s += spelled(bytes); *s > maxSpelledBytes {
		return change.LimitExceeded.Errorf("the array or row would be longer than %d MiB when written out", maxSpelledBytes>>20).Hintf("Return its items as rows.")
	}
	return nil
}

// CheckItems refuses an array of more than MaxItems.
func CheckItems(count int64) error {
	if count > MaxItems {
		return change.LimitExceeded.Errorf("the array would have more than %d items", MaxItems).Hintf("Return them as rows.")
	}
	return nil
}

// maxSearchSteps bounds one search of one value, in every dialect, since nothing can cancel it.
const maxSearchSteps = 1 << 31

// CheckSearch refuses to try a pattern of so many steps at each byte of a text.
func CheckSearch(textBytes, patternSteps int) error {
	if int64(textBytes)*int64(patternSteps) > maxSearchSteps {
		return change.LimitExceeded.Errorf("a text of %d bytes is too long to search for a pattern of this size", textBytes).
			Hintf("Shorten the text or the pattern: their lengths, multiplied, may be about 2 billion.")
	}
	return nil
}

// LiteralSteps is how many attempts to match a text can be under way at one place: each began at a character
// like the text's first. Beyond ASCII a collation may take any two characters for alike.
func LiteralSteps(sought string) (steps int) {
	first, _ := utf8.DecodeRuneInString(sought)
	for _, r := range sought {
		if first >= utf8.RuneSelf || r >= utf8.RuneSelf || unicode.ToLower(r) == unicode.ToLower(first) {
			steps++
		}
	}
	return steps
}

// LikeSteps leaves out what comes before the first %, which is tried only once.
func LikeSteps(pattern string) int {
	_, sought, _ := strings.Cut(strings.TrimRight(pattern, "%"), "%")
	if strings.ContainsAny(sought, `%_[\`) {
		return len(sought)
	}
	return LiteralSteps(sought)
}

// CheckRegexp is CheckSearch for a pattern in Go's syntax, in which a count such as {1000} makes many steps of few bytes.
func CheckRegexp(textBytes int, pattern string) error {
	const mostRepeats = 1000
	if CheckSearch(textBytes, mostRepeats*len(pattern)) == nil || CheckSearch(textBytes, len(pattern)) == nil && !strings.Contains(pattern, "{") {
		return nil
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil // whoever compiles it says what is wrong
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return err
	}
	return CheckSearch(textBytes, len(program.Inst))
}
