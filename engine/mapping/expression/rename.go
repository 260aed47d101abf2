package expression

import (
	"maps"
	"slices"
	"strings"
)

// Rename returns text as it reads after its columns were renamed all at once, from each key of names to its value.
//
// A name in text may differ from its column's in case. So that it is never taken for a column that differs only
// in case, names should also map the columns that keep their names to themselves.
func Rename(text string, names map[string]string) (_ string, err error) {
	defer locate(text, &err)
	_, columns := parse(text)
	before := slices.Sorted(maps.Keys(names))
	after := make([]string, len(before))
	for i, name := range before {
		after[i] = names[name]
	}
	var out strings.Builder
	done := 0
	for _, t := range columns {
		found := matching(before, t.text)
		if len(found) > 1 {
			panic(ambiguous(t.text, t.at, before, found))
		}
		if len(found) == 0 || before[found[0]] == after[found[0]] && slices.Equal(matching(after, t.text), found) {
			continue
		}
		out.WriteString(text[done:t.at])
		out.WriteString(spell(after[found[0]], text[t.at]))
		done = t.end
	}
	return out.String() + text[done:], nil
}

// matching returns the indexes of the names that written may mean: itself, or else all that differ only in case.
func matching(names []string, written string) (found []int) {
	if i := slices.Index(names, written); i >= 0 {
		return []int{i}
	}
	for i, name := range names {
		if strings.EqualFold(name, written) {
			found = append(found, i)
		}
	}
	return found
}

func ambiguous(written string, at int, names []string, found []int) mistake {
	return invalid(at, "%s could be column %s or %s", written, names[found[0]], names[found[1]]).hint("Write the name in its exact case.")
}

// spell writes a column's name in place of one that began with first, and keeps its kind of quotes.
func spell(name string, first byte) string {
	key := strings.ToUpper(name)
	_, isUnit := unitNamed(key)
	keyword := reserved[key] || bareWords[key] || levels[key] > 0 || typeWords[key] || isUnit || trimWords[key]
	switch {
	case first == '`':
		return "`" + strings.ReplaceAll(name, "`", "``") + "`"
	case first == '[', keyword, strings.IndexFunc(name, startsWord) != 0, strings.TrimFunc(name, continuesWord) != "":
		return "[" + strings.ReplaceAll(name, "]", "]]") + "]"
	}
	return name
}

var trimWords = set("LEADING TRAILING BOTH")
