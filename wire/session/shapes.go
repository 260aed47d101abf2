package session

import (
	"encoding/binary"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/change"
)

// The engine reads a geometry by recursion, and makes room for as many parts as the bytes claim.
const maxShapeDepth = 64

var errShapeTooDeep = change.LimitExceeded.Errorf("the geometry is nested more than %d deep", maxShapeDepth).Hintf("Flatten its collections.")

// shapeCheck is nil unless the function reads a geometry.
func shapeCheck(name string) func(operands) error {
	switch {
	case !strings.HasPrefix(name, "st_"):
	case strings.HasSuffix(name, "fromwkb"):
		return func(a operands) error {
			if a.size(0) == 0 {
				return nil
			}
			r := shapeReader{rest: []byte(a.text(0)), function: name}
			r.shape(0)
			return r.err
		}
	case strings.HasSuffix(name, "fromtext"), strings.HasSuffix(name, "fromtxt"):
		return func(a operands) error {
			depth := 0
			for _, c := range a.text(0) {
				switch c {
				case ')':
					depth = max(depth-1, 0)
				case '(':
					if depth++; depth > maxShapeDepth {
						return errShapeTooDeep
					}
				}
			}
			return nil
		}
	}
	return nil
}

// shapeReader passes over well-known binary, to see that every part that it counts is there.
type shapeReader struct {
	rest     []byte
	function string
	err      error
}

// take returns nil once there is an error.
func (r *shapeReader) take(n uint64) (taken []byte) {
	if r.err == nil && n > uint64(len(r.rest)) {
		r.err = sql.ErrInvalidGISData.New(r.function)
	}
	if r.err == nil {
		taken, r.rest = r.rest[:n], r.rest[n:]
	}
	return taken
}

func (r *shapeReader) shape(depth int) {
	if depth > maxShapeDepth {
		r.err = errShapeTooDeep
	}
	var order binary.ByteOrder = binary.LittleEndian
	if mark := r.take(1); mark != nil && mark[0] == 0 {
		order = binary.BigEndian
	}
	number := func() uint64 {
		if word := r.take(4); word != nil {
			return uint64(order.Uint32(word))
		}
		return 0
	}
	switch kind := number(); kind {
	case types.WKBPointID:
		r.take(types.PointSize)
	case types.WKBLineID:
		r.take(number() * types.PointSize)
	default:
		for parts := number(); parts > 0 && r.err == nil; parts-- {
			if kind == types.WKBPolyID {
				r.take(number() * types.PointSize)
			} else {
				r.shape(depth + 1)
			}
		}
	}
}
