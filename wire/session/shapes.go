package session

import (
	"strings"

	"millrace/wire/dialect"
)

// shapeCheck is nil unless the function reads a geometry.
func shapeCheck(name string) func(operands) error {
	switch {
	case !strings.HasPrefix(name, "st_"):
	case strings.HasSuffix(name, "fromwkb"):
		return func(a operands) error {
			if a.size(0) == 0 {
				return nil
			}
			return dialect.CheckShape([]byte(a.text(0)), name)
		}
	case strings.HasSuffix(name, "fromtext"), strings.HasSuffix(name, "fromtxt"):
		return func(a operands) error {
			depth := 0
			for _, c := range a.text(0) {
				switch c {
				case ')':
					depth = max(depth-1, 0)
				case '(':
					if depth++; depth > dialect.MaxShapeDepth {
						return dialect.ErrShapeTooDeep
					}
				}
			}
			return nil
		}
	}
	return nil
}
