package sqlengine

import (
	"encoding/json"
	"math"

	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/wire/dialect/conform"
)

// Documents and geometries share their parts, so one that takes little memory can be far too long to write out.

const (
	// maxDocumentDepth is what Go's reader of JSON takes. Anything deeper counts as too long, since the engine recurses over it.
	maxDocumentDepth = 10_000
	// scalarBytes stands for a number, or for what comes between two values.
	scalarBytes = 8
)

// sizeOf estimates a value's length when written out, if its kind has no fixed one.
func sizeOf(value any) (bytes float64, known bool) {
	switch v := value.(type) {
	case string:
		return float64(len(v)), true
	case []byte:
		return float64(len(v)), true
	case types.JSONDocument:
		return documentSize(v.Val, 0, 0, 0), true
	case types.GeometryValue:
		return shapeSize(v, 0), true
	}
	return 0, false
}

// documentSize adds to each value the length of the path to it, times perPath.
func documentSize(node any, depth int, path, perPath float64) float64 {
	if depth > maxDocumentDepth {
		return math.Inf(1)
	}
	bytes := scalarBytes + path*perPath
	switch node := node.(type) {
	case string:
		bytes += float64(len(node))
	case []any:
		for _, element := range node {
			bytes += documentSize(element, depth+1, path+scalarBytes, perPath)
		}
	case map[string]any:
		for key, member := range node {
			bytes += float64(len(key)) + documentSize(member, depth+1, path+scalarBytes+float64(len(key)), perPath)
		}
	}
	return bytes
}

// spelledOut bounds the first argument, a document, with each value indented or given its path.
func (a operands) spelledOut() float64 {
	document, ok := a.values[0].value.(types.JSONDocument)
	if !ok && json.Unmarshal([]byte(a.text(0)), &document.Val) != nil {
		return 0
	}
	return documentSize(document.Val, 0, 0, 1)
}

func shapeSize(shape types.GeometryValue, depth int) float64 {
	switch s := shape.(type) {
	case types.LineString:
		return float64(len(s.Points) * types.PointSize)
	case types.MultiPoint:
		return float64(len(s.Points) * types.PointSize)
	case types.Polygon:
		return partsSize(s.Lines, depth)
	case types.MultiLineString:
		return partsSize(s.Lines, depth)
	case types.MultiPolygon:
		return partsSize(s.Polygons, depth)
	case types.GeomColl:
		return partsSize(s.Geoms, depth)
	}
	return types.PointSize
}

func partsSize[T types.GeometryValue](parts []T, depth int) (bytes float64) {
	if depth > conform.MaxShapeDepth {
		return math.Inf(1)
	}
	for _, part := range parts {
		bytes += scalarBytes + shapeSize(part, depth+1)
	}
	return bytes
}
