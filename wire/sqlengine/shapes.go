package sqlengine

import (
	"strings"

	"millrace/wire/dialect/conform"
)

// shapeCheck is nil unless the function reads a geometry.
func shapeCheck(name string) check {
	switch {
	case !strings.HasPrefix(name, "st_"):
	case strings.HasSuffix(name, "fromwkb"):
		return func(a operands) error {
			if a.size(0) == 0 {
				return nil
			}
			return conform.CheckShape([]byte(a.text(0)), name)
		}
	case strings.HasSuffix(name, "fromtext"), strings.HasSuffix(name, "fromtxt"):
		return func(a operands) error {
			depth := 0
			for _, c := range a.text(0) {
				switch c {
				case ')':
					depth = max(depth-1, 0)
				case '(':
					if depth++; depth > conform.MaxShapeDepth {
						return conform.ErrShapeTooDeep
					}
				}
			}
			return nil
		}
	}
	return nil
}
