package conform

import (
	"encoding/binary"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/change"
	"millrace/wire/dialect"
)

// MaxShapeDepth bounds a geometry. The engine reads one by recursion, and makes room for as many parts as the bytes claim.
const MaxShapeDepth = 64

// ErrShapeTooDeep refuses a geometry beyond MaxShapeDepth.
var ErrShapeTooDeep = change.LimitExceeded.Errorf("the geometry is nested more than %d deep", MaxShapeDepth).Hintf("Flatten its collections.")

// CheckShape reports whether well-known binary is safe to give to the function.
func CheckShape(data []byte, function string) error {
	r := shapeReader{rest: data, function: function}
	r.shape(0)
	return r.err
}

func isShape(t sql.Type) bool {
	_, ok := t.(sql.SpatialColumnType)
	return ok
}

// shape checks the bytes that are stored straight into a geometry column.
func (b binder) shape(e sql.Expression) sql.Expression {
	if _, isDefault := e.(*expression.Wrapper); isDefault {
		return e
	}
	return passed(e, "geometry", func(_ *sql.Context, value any) (any, error) {
		data, isBytes := value.([]byte)
		if text, ok := value.(string); ok {
			data, isBytes = []byte(text), true
		}
		if !isBytes {
			return value, nil
		}
		return value, CheckShape(data[min(len(data), types.SRIDSize):], "a geometry column")
	})
}

// checkShapeColumns refuses the definitions by which unchecked bytes would become a geometry.
func (b binder) checkShapeColumns(node sql.Node) error {
	var columns sql.Schema
	switch n := node.(type) {
	case *plan.CreateTable:
		columns = n.PkSchema().Schema
	case *plan.AddColumn:
		columns = sql.Schema{n.Column()}
	case *plan.AlterDefaultSet:
		if at := n.Table.Schema(b.ctx).IndexOfColName(n.ColumnName); at >= 0 {
			columns = sql.Schema{{Name: n.ColumnName, Type: n.Table.Schema(b.ctx)[at].Type, Default: n.Default}}
		}
	case *plan.ModifyColumn:
		columns = sql.Schema{n.NewColumn()}
		if before := n.Table.Schema(b.ctx); isShape(n.NewColumn().Type) {
			if at := before.IndexOfColName(n.Column()); at >= 0 && !isShape(before[at].Type) {
				return dialect.MySQL.Unsupported("changing a column's type to a geometry").Hintf("Add a new column, and fill it with UPDATE.")
			}
		}
	}
	for _, column := range columns {
		for _, filler := range []*sql.ColumnDefaultValue{column.Default, column.Generated} {
			if isShape(column.Type) && filler != nil && filler.Expr != nil && !isShape(filler.Expr.Type(b.ctx)) && filler.Expr.Type(b.ctx) != types.Null {
				return dialect.MySQL.Unsupported("filling the geometry column " + column.Name + " from another type").Hintf("Put the value in ST_GeomFromWKB.")
			}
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
	if depth > MaxShapeDepth {
		r.err = ErrShapeTooDeep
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
