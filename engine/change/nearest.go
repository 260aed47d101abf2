package change

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate that name is likely a slip for.
func Nearest(name string, candidates []string) (best string, ok bool) {
	least := min(len(name)/3+1, 2) + 1
	for _, c := range candidates {
		if d := levenshtein.ComputeDistance(strings.ToUpper(name), strings.ToUpper(c)); d < least && d < len(name) {
			best, least, ok = c, d, true
		}
	}
	return best, ok
}
