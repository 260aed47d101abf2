package datastore

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"millrace/engine/change"
)

// Unlogged says what a source's log misses of a table with a cascade. It completes a sentence that begins with the table's name.
func Unlogged(c change.Cascade) string {
	return "has the foreign key " + c.Name + ", by which a change to " + c.Parent.String() + " changes its rows without the source logging them"
}

// Search asks a target for the rows that refer to some keys.
type Search struct {
	Table *change.Table
	// A row is found if its columns By have the values of one of the Keys, which are distinct rows of Table. Text must be identical.
	By   []int
	Keys []change.Row
	// Read lists the columns to return. The others are absent.
	Read  []int
	Limit int
}

// Searched returns the columns that a table is searched by for its Cascades, where its key does not begin with them.
func Searched(t *change.Table) (indexes [][]int) {
	for _, c := range t.Cascades {
		begins := func(index []int) bool { return slices.Equal(index[:min(len(index), len(c.Columns))], c.Columns) }
		if !begins(t.Key) && !begins(t.Identity) && !slices.ContainsFunc(indexes, begins) {
			indexes = append(indexes, c.Columns)
		}
	}
	return indexes
}

// Collator is a Source whose foreign keys compare text by a collation, so that 'abc' can refer to 'ABC '.
type Collator interface {
	// Match returns, for each text, the index of the first of the keys that equals it, or -1.
	Match(ctx context.Context, collation string, texts, keys []string) ([]int, error)
}

// Spelling asks a target how a column spells some texts, under a collation of the source.
type Spelling struct {
	Table     *change.Table
	Column    int
	Collation string
	Texts     []string
}

// PlainText matches printable ASCII, in Go and in PostgreSQL.
const PlainText = `^[ -~]*$`

var (
	plainText = regexp.MustCompile(PlainText)
	// untailored matches the collations to which plain texts are equal only if their folds are. To a Lithuanian one, y is i.
	untailored = regexp.MustCompile(`^[a-z0-9]+_(bin|swedish_ci|(general|unicode|unicode_520)(_nopad)?_c[is]|(0900|uca1400)(_nopad)?_a[is]_c[is])$`)
)

// Fold returns a plain text in lower case without its trailing spaces, and nothing for any other.
func Fold(text string) string {
	if !plainText.MatchString(text) {
		return ""
	}
	return strings.ToLower(strings.TrimRight(text, " "))
}

// Folds returns the folds of all the values that may be equal to the texts, or nil if any value may be.
func (s Spelling) Folds() []string {
	if !untailored.MatchString(s.Collation) {
		return nil
	}
	folds := []string{""}
	for _, text := range s.Texts {
		if !plainText.MatchString(text) {
			return nil
		}
		folds = append(folds, Fold(text))
	}
	slices.Sort(folds)
	return folds
}
