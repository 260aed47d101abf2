package change

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate that name is likely a slip for.
func Nearest(name string, candidates []string) (best string, ok bool) {
	const longest = 512
	if len(name) > longest {
		return "", false
	}
	// Names share long prefixes, so a generous limit would offer an unrelated one.
	least := min(len(name)/3+1, 2+len(name)/12, 3) + 1
	for _, c := range candidates {
		if d := levenshtein.ComputeDistance(strings.ToUpper(name), strings.ToUpper(c)); d < least && d < len(name) {
			best, least, ok = c, d, true
		}
	}
	return best, ok
}
